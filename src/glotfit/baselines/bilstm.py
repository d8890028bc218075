"""A BiLSTM over words and their characters, after Stanza's tagger. It trains in the one loop."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto
from tokenizers import Tokenizer, models, normalizers
from torch import Tensor, nn

from glotfit.baselines import BaselineOptions
from glotfit.encoders.body import Batch, Body
from glotfit.export.bodies import Grid
from glotfit.export.graph import Graph, array, ints
from glotfit.export.int8 import Precision
from glotfit.export.network import export
from glotfit.text.preprocess import Preprocessing
from glotfit.text.subwords import Framing, Subwords
from glotfit.text.windows import ALPHABET
from glotfit.training.fitting import train_network
from glotfit.training.job import Fitted, Job
from glotfit.training.recipes import Recipe

SPELLING, CHARACTER_WIDTH, SPELLING_WIDTH, WORD_WIDTH, HIDDEN = 15, 32, 96, 96, 192
DROPOUT, WORD_DROPOUT = 0.33, 0.2
LEARNING_RATE = 4e-3


class BothWays(nn.Module):
    """Two one-way LSTMs: packed sequences, torch's way to skip padding, are slow on a CPU."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.ways = nn.ModuleList(nn.LSTM(inputs, hidden, batch_first=True) for _ in range(2))

    def forward(self, rows: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        order = (
            lengths[:, None] - 1 - torch.arange(rows.shape[1], device=rows.device)
        ) % rows.shape[1]
        backward = self.ways[1](rows.take_along_dim(order[..., None], 1))[0]
        return self.ways[0](rows)[0], backward.take_along_dim(order[..., None], 1)

    def write(self, graph: Graph, rows: str, lengths: str = "") -> list[str]:
        """All states as (step, way, row, unit), and the last as (way, row, unit)."""

        def gates(*names: str) -> np.ndarray:  # ONNX orders the gates i, o, f, c
            parts = [
                [np.split(array(getattr(way, name)), 4) for name in names] for way in self.ways
            ]
            return np.array(
                [np.concatenate([p[i] for p in way for i in (0, 3, 1, 2)]) for way in parts]
            )

        weights = gates("weight_ih_l0"), gates("weight_hh_l0"), gates("bias_ih_l0", "bias_hh_l0")
        steps = graph("Transpose", rows, perm=[1, 0, 2])
        hidden = weights[1].shape[2]
        return graph.several(
            "LSTM", 2, steps, *weights, lengths, direction="bidirectional", hidden_size=hidden
        )


class Bilstm(Body):
    width = 2 * HIDDEN

    def __init__(self) -> None:
        super().__init__()
        self.characters = nn.Embedding(ALPHABET + 1, CHARACTER_WIDTH, padding_idx=0)
        self.speller = BothWays(CHARACTER_WIDTH, SPELLING_WIDTH)
        inputs = (WORD_WIDTH + 2 * SPELLING_WIDTH, self.width)
        self.layers = nn.ModuleList(BothWays(size, HIDDEN) for size in inputs)
        self.dropout, self.word_dropout = nn.Dropout(DROPOUT), nn.Dropout1d(WORD_DROPOUT)

    def upper(self, hidden: Tensor, batch: Batch) -> Tensor:
        with torch.autocast(hidden.device.type, enabled=False):
            spellings, places = batch.features[:, -SPELLING:].unique(dim=0, return_inverse=True)
            lengths = torch.full_like(spellings[:, 0], SPELLING)
            forward, backward = self.speller(self.characters(spellings), lengths)
            spelled = torch.cat([forward[:, -1], backward[:, 0]], 1).index_select(0, places)
            rows = batch.spread(torch.cat([self.word_dropout(hidden), spelled], 1))
            for layer in self.layers:
                rows = torch.cat(layer(self.dropout(rows), batch.mask.sum(1)), 2)
            return self.dropout(batch.pack(rows))


def _write(body: Bilstm, graph: Graph, grid: Grid, vectors: str, precision: Precision) -> str:
    features = graph.input("features", "subwords", "columns")
    characters = graph("Gather", features, np.arange(-SPELLING, 0), axis=1)
    last = body.speller.write(graph, graph("Gather", body.characters.weight, characters))[1]
    spelled = graph("Reshape", graph("Transpose", last, perm=[1, 0, 2]), ints(0, -1))
    rows = grid.spread(graph("Concat", vectors, spelled, axis=1))
    lengths = graph(
        "Cast", graph("ReduceSum", grid.mask, ints(1), keepdims=0), to=TensorProto.INT32
    )
    layer: Any
    for layer in body.layers:
        states = graph("Transpose", layer.write(graph, rows, lengths)[0], perm=[2, 0, 1, 3])
        rows = graph("Reshape", states, ints(0, 0, -1))
    return grid.pack(rows, body.width)


def fit(job: Job, folder: Path, options: BaselineOptions) -> Fitted:
    counts = Counter(
        Preprocessing().word(word).lower() for one in job.corpus.train for word in one.words
    )
    # Words seen once stay unknown, which teaches the model to read spelling.
    words = [" ", *sorted(word for word, count in counts.items() if count > 1 and word.strip())]
    tokenizer = Tokenizer(
        models.WordLevel({word: i for i, word in enumerate(words)}, unk_token=" ")
    )
    tokenizer.normalizer = normalizers.Lowercase()
    subwords = Subwords(tokenizer, Framing(512, (), (), 0, len(words), spelling=SPELLING))
    recipe = Recipe(
        embeddings=True,
        head="first",
        learning_rate=LEARNING_RATE,
        batch_size=32 if len(job.corpus.train) > 1000 else 8,
        epochs=options.epochs or (15 if counts.total() > 200_000 else 25),
        feature_mode="pre",
    )
    torch.manual_seed(job.seed)
    body = Bilstm()
    trained = train_network(job, subwords, 0.1 * torch.randn(len(words), WORD_WIDTH), body, recipe)
    return export(trained, job, folder, partial(_write, body))
