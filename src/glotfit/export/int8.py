"""Int8 with a scale for each subword, so that no text's scores depend on its batch."""

from typing import NamedTuple

import numpy as np
import torch
from onnx import TensorProto

from glotfit.export.graph import Graph, ints

TABLE, TABLE_SCALES = "embeddings", "embedding_scales"
_LEVELS = 127
# Without VNNI, the kernel adds two products in 16 bits. Weights this small can't overflow them.
WEIGHT_LEVELS = 64


class Precision(NamedTuple):
    name: str
    embeddings: bool  # each says whether that part is int8
    products: bool
    sensitive_products: bool


PRECISIONS = (
    Precision("int8", True, True, True),
    Precision("int8, sensitive layers float", True, True, False),
    Precision("float, embeddings int8", True, False, False),
    Precision("float", False, False, False),
)


def _by_row(matrix: np.ndarray, largest: int) -> tuple[np.ndarray, np.ndarray]:
    levels = np.empty(matrix.shape, np.int8)
    scales = np.empty((len(matrix), 1), np.float32)
    for start in range(0, len(matrix), 4096):  # in parts: a float copy of a table is a gigabyte
        part = slice(start, start + 4096)
        rows = torch.from_numpy(matrix[part])
        scale = rows.abs().amax(1, keepdim=True).clamp_min(1e-12) / largest
        levels[part], scales[part] = (rows / scale).round_().to(torch.int8).numpy(), scale.numpy()
    return levels, scales


def look_up(graph: Graph, table: np.ndarray, ids: str, int8: bool) -> str:
    if not int8:
        graph.weights[TABLE] = table
        return graph("Gather", TABLE, ids)
    graph.weights[TABLE], graph.weights[TABLE_SCALES] = _by_row(table, _LEVELS)
    rows = graph("Cast", graph("Gather", TABLE, ids), to=TensorProto.FLOAT)
    return graph("Mul", rows, graph("Gather", TABLE_SCALES, ids))


def products(
    graph: Graph, rows: str, weights: list[np.ndarray], int8: bool, peaks: np.ndarray | None = None
) -> list[str]:
    """`rows` times each (output, input) matrix. `peaks` are the inputs' usual largest values."""
    if not int8:
        return [graph("MatMul", rows, weight.T) for weight in weights]
    if peaks is not None:
        # A few inputs are many times the rest, and would leave those few levels. Share the range
        # with the weights, as SmoothQuant does.
        reach = np.max([np.abs(weight).max(axis=0) for weight in weights], axis=0)
        balance = np.sqrt(np.maximum(peaks, 1e-3) / np.maximum(reach, 1e-3)).astype(np.float32)
        rows, weights = graph("Mul", rows, 1 / balance), [weight * balance for weight in weights]
    lowest = graph("Neg", graph("ReduceMin", rows, ints(1)))
    peak = graph("Max", graph("ReduceMax", rows, ints(1)), lowest, np.array(1e-6, np.float32))
    step = graph("Mul", peak, np.array(1 / _LEVELS, np.float32))
    steps, zero = graph("Reshape", step, ints(-1)), np.array(128, np.uint8)
    zeros = graph("Expand", zero, graph("Shape", steps))
    levels = graph("QuantizeLinear", rows, steps, zeros, axis=0)
    results = []
    for weight in weights:
        columns, scales = _by_row(weight, WEIGHT_LEVELS)
        one = np.array(1, np.float32)
        product = graph("MatMulIntegerToFloat", levels, columns.T, one, scales.ravel(), zero)
        results.append(graph("Mul", product, step))
    return results
