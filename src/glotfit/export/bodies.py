"""Encoder bodies as ONNX. Like their torch forms, they take and give packed subwords."""

import contextlib
import io
import logging
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, numpy_helper
from torch import Tensor

from glotfit.encoders.body import Batch, WholeModel
from glotfit.encoders.stack import Stack
from glotfit.errors import TrainingFailed
from glotfit.export.graph import OPSET, Graph, array, ints
from glotfit.export.int8 import Precision, products
from glotfit.text.windows import Window, collate, like_lengths
from glotfit.training.device import device, precision
from glotfit.training.network import Network

_CALIBRATION_SUBWORDS = 1500


class Grid:
    """Moves between the padded inputs and packed rows."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.mask = graph.input("attention_mask", "batch", "length")
        flat = graph("Reshape", self.mask, ints(-1))
        self.real = graph("Reshape", graph("NonZero", flat), ints(-1))
        places = graph("Sub", graph("CumSum", flat, np.array(0)), ints(1))
        self.places = graph("Reshape", places, graph("Shape", self.mask))

    def spread(self, packed: str) -> str:
        return self.graph("Gather", packed, self.places)

    def pack(self, padded: str, *row_shape: int) -> str:
        return self.graph("Gather", self.graph("Reshape", padded, ints(-1, *row_shape)), self.real)


BodyWriter = Callable[[Graph, Grid, str, Precision], str]


def body_writer(network: Network, windows: Sequence[Window]) -> BodyWriter:
    if isinstance(network.body, Stack):
        return partial(_write_stack, network.body, _input_peaks(network, network.body, windows))
    assert isinstance(network.body, WholeModel)
    return partial(
        _write_traced, _trace(network.body, network.words.rows.embedding_dim), network.body.width
    )


@torch.no_grad()
def _input_peaks(network: Network, stack: Stack, windows: Sequence[Window]) -> dict[Any, Tensor]:
    """The largest input that each product meets, channel by channel, on some training text."""
    peaks: dict[Any, Tensor] = {}

    def note(module: Any, inputs: tuple[Tensor, ...]) -> None:
        peak = inputs[0].abs().amax(0).float()
        peaks[module] = torch.maximum(peaks.get(module, peak), peak)

    parts = [part for part in stack.modules() if isinstance(part, torch.nn.Linear)]
    hooks = [part.register_forward_pre_hook(note) for part in parts]
    total = sum(len(window.ids) for window in windows)
    sample = windows[:: max(1, total // _CALIBRATION_SUBWORDS)]
    for indices in like_lengths(sample, 512):
        batch = Batch(collate([sample[index] for index in indices]), device())
        with precision():
            network.upper(network.lower(batch), batch)
    for hook in hooks:
        hook.remove()
    return peaks


def _write_stack(
    stack: Stack,
    peaks: dict[Any, Tensor],
    graph: Graph,
    grid: Grid,
    vectors: str,
    precision: Precision,
) -> str:
    def add_and_norm(change: str, hidden: str, norm: Any, *bias: Tensor) -> str:
        # Not SkipLayerNormalization: on a CPU, that fusion is six times slower than its parts.
        total = graph("Add", graph("Add", change, *bias) if bias else change, hidden)
        return graph("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)

    def multiply(
        rows: str, layer: Any, parts: int = 1, balanced: bool = True, int8: bool = True
    ) -> list[str]:
        weights = np.split(array(layer.weight), parts)
        usual = array(peaks[layer]) if balanced else None
        return products(graph, rows, weights, int8 and precision.products, usual)

    positions = graph("Mod", grid.real, graph("Shape", grid.mask, start=1))
    hidden = add_and_norm(vectors, graph("Gather", stack.positions.weight, positions), stack.norm)
    mask = graph("Cast", grid.mask, to=TensorProto.INT32)
    layer: Any
    for layer in stack.layers:
        qkv = map(grid.spread, multiply(hidden, layer.qkv, parts=3))
        attended = graph("MultiHeadAttention", *qkv, layer.qkv.bias, mask, num_heads=layer.heads)
        (change,) = multiply(grid.pack(attended, stack.width), layer.output, balanced=False)
        hidden = add_and_norm(change, hidden, layer.attention_norm, layer.output.bias)
        inner = graph("BiasGelu", *multiply(hidden, layer.expand), layer.expand.bias)
        (change,) = multiply(
            inner, layer.contract, balanced=False, int8=precision.sensitive_products
        )
        hidden = add_and_norm(change, hidden, layer.norm, layer.contract.bias)
    return hidden


def _trace(body: WholeModel, width: int) -> Any:
    body = body.cpu().float().eval()
    mask = torch.ones(2, 7, dtype=torch.long)
    mask[1, 4:] = 0
    shape = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            program = torch.onnx.export(
                body,
                (torch.randn(2, 7, width), mask),
                input_names=["vectors", "mask"],
                dynamic_shapes=(shape, shape),
                opset_version=OPSET,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).splitlines()[0]
        raise TrainingFailed(f"This architecture can't be exported to ONNX: {cause}") from error
    assert program is not None
    return program.model_proto.graph


def _write_traced(
    traced: Any, width: int, graph: Graph, grid: Grid, vectors: str, precision: Precision
) -> str:
    """Copy a traced graph in, with its products by constant matrices redone in int8."""
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in traced.initializer}

    def alias(name: str, value: str) -> None:
        graph("Identity", value)
        graph.nodes[-1].output[0] = name

    alias("vectors", grid.spread(vectors))
    alias("mask", grid.mask)
    for node in traced.node:
        weight = constants.get(node.input[1]) if node.op_type == "MatMul" else None
        if weight is None or weight.ndim != 2:
            graph.nodes.append(node)
            graph.weights |= {name: constants[name] for name in node.input if name in constants}
            continue
        inputs, outputs = weight.shape
        int8 = precision.sensitive_products if inputs > outputs else precision.products
        (rows,) = products(
            graph, graph("Reshape", node.input[0], ints(-1, inputs)), [weight.T.copy()], int8
        )
        shape = graph("Concat", graph("Shape", node.input[0], end=-1), ints(outputs), axis=0)
        alias(node.output[0], graph("Reshape", rows, shape))
    return grid.pack(traced.output[0].name, width)
