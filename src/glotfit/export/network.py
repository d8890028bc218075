"""A whole network as ONNX, in the lowest precision that keeps its dev score."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto

from glotfit.console import log
from glotfit.export.bodies import BodyWriter, Grid, body_writer
from glotfit.export.graph import Graph, array, ints
from glotfit.export.int8 import PRECISIONS, Precision, look_up, products
from glotfit.runtime.onnx_scorer import OnnxScorer
from glotfit.tasks.base import GOLD
from glotfit.training.fitting import Trained
from glotfit.training.heads import FirstSubword, WordEdges
from glotfit.training.job import Fitted, Job
from glotfit.training.network import Network

TOLERANCE = 0.3  # points of the dev score that int8 may cost
# Int8 flips an answer or two in a hundred, either way. On a small dev split that alone moves the
# score, by about this many points over the root of its number of answers.
CHANCE = 12


def export(
    trained: Trained, job: Job, folder: Path, write_body: BodyWriter | None = None
) -> Fitted:
    write_body = write_body or body_writer(trained.network, trained.windows)
    system = {"kind": "onnx", "features": job.features} | trained.subwords.save(folder)
    wanted = trained.standing.best_epoch["dev"]
    answers = job.measure.tally(job.corpus.dev, job.corpus.dev).counts[..., GOLD].sum()
    tolerance = max(TOLERANCE, CHANCE / math.sqrt(max(answers, 1)))
    for precision in PRECISIONS:
        build(trained.network, write_body, precision).save(folder)
        scorer = OnnxScorer(folder, system, job.task, trained.subwords)
        scores = scorer(job.corpus.dev)
        system |= {"precision": precision.name}
        probe = scorer.stored_probe()
        del scorer  # it maps the file that the next round writes
        score = job.judge(scores)
        log.info(
            f"Exported as {precision.name}: dev {score:.2f}, against {wanted:.2f} in training."
        )
        if score >= wanted - tolerance or job.is_overdue:
            break
    return Fitted(
        system | {"probe": probe}, scores, trained.standing.curve, trained.standing.hurried
    )


def feature_column(graph: Graph, column: int) -> str:
    return graph("Gather", graph.input("features", "subwords", "columns"), np.array(column), axis=1)


def build(network: Network, write_body: BodyWriter, precision: Precision) -> Graph:
    graph = Graph()
    ids = graph.input("input_ids", "batch", "length")
    grid = Grid(graph)
    vectors = look_up(graph, network.words.whole(), grid.pack(ids), precision.embeddings)
    table: Any
    for column, table in enumerate(network.summed):
        vectors = graph(
            "Add", vectors, graph("Gather", table.weight, feature_column(graph, column))
        )
    hidden = write_body(graph, grid, vectors, precision)

    head = network.head
    weight = array(head.weight())
    if isinstance(head, WordEdges):
        first, last = graph.input("first_subwords", "words"), graph.input("last_subwords", "words")
        parts = [graph("Gather", hidden, edge) for edge in (first, last)[: 1 + head.with_last]]
        for column, table in enumerate(head.features):
            parts.append(
                graph("Gather", table.weight, graph("Gather", feature_column(graph, column), first))
            )
        (logits,) = products(graph, graph("Concat", *parts, axis=1), [weight], int8=False)
        graph.output("logits", graph("Add", logits, head.bias), "words", "labels")
        return graph
    if isinstance(head, FirstSubword):
        opening = graph("Gather", hidden, graph("Gather", grid.places, np.array(0), axis=1))
        logits = weights = graph("Add", *products(graph, opening, [weight], int8=False), head.bias)
    else:
        attention, values = map(
            grid.spread, products(graph, hidden, np.split(weight, 2), int8=False)
        )
        real = graph("Unsqueeze", graph("Cast", grid.mask, to=TensorProto.BOOL), ints(2))
        attention = graph("Where", real, attention, np.array(-1e9, np.float32))
        pooled = graph("Mul", graph("Softmax", attention, axis=1), values)
        logits = graph("Add", graph("ReduceSum", pooled, ints(1), keepdims=0), head.bias)
        weights = graph("ReduceLogSumExp", attention, ints(1), keepdims=0)
    graph.output("logits", logits, "batch", "labels")
    graph.output("window_weights", weights, "batch", "labels")
    return graph
