"""Building an ONNX graph whose weights lie in a safetensors file."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from glotfit.runtime.folder import save_arrays
from glotfit.runtime.onnx_scorer import GRAPH_FILE

WEIGHTS_FILE = "model.safetensors"
OPSET = 20
_INLINE_SIZE = 64
# ONNX Runtime's own operators, among them its transformer fusions.
_FUSED = {"MultiHeadAttention", "BiasGelu", "MatMulIntegerToFloat"}
Value = str | np.ndarray | Tensor


def array(value: np.ndarray | Tensor) -> np.ndarray:
    return value.detach().float().cpu().numpy() if isinstance(value, Tensor) else value


def ints(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: dict[str, np.ndarray] = {}
        self.inputs: dict[str, onnx.ValueInfoProto] = {}
        self.outputs: list[onnx.ValueInfoProto] = []

    @classmethod
    def load(cls, folder: Path) -> Graph:
        saved, graph = onnx.load(folder / GRAPH_FILE).graph, cls()
        graph.nodes, graph.outputs = list(saved.node), list(saved.output)
        graph.inputs = {value.name: value for value in saved.input}
        graph.weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in saved.initializer}
        return graph

    def input(self, name: str, *shape: str) -> str:
        self.inputs.setdefault(name, helper.make_tensor_value_info(name, TensorProto.INT64, shape))
        return name

    def output(self, name: str, value: str, *shape: str) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))

    def name(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        name = f"weight.{len(self.weights)}"
        self.weights[name] = array(value)
        return name

    def several(self, operator: str, count: int, *inputs: Value, **attributes: Any) -> list[str]:
        outputs = [f"{operator}.{len(self.nodes)}.{number}" for number in range(count)]
        domain = "com.microsoft" if operator in _FUSED else None
        names = [self.name(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def __call__(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        return self.several(operator, 1, *inputs, **attributes)[0]

    def save(self, folder: Path) -> None:
        """The graph points into the safetensors file, so the weights are stored once."""
        large = {name: value for name, value in self.weights.items() if value.size > _INLINE_SIZE}
        save_arrays(folder / WEIGHTS_FILE, large)
        with (folder / WEIGHTS_FILE).open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            start = file.tell()
        tensors = []
        for name, value in self.weights.items():
            if name not in large:
                tensors.append(numpy_helper.from_array(value, name))
                continue
            kind = helper.np_dtype_to_tensor_dtype(value.dtype)
            tensor = TensorProto(name=name, dims=value.shape, data_type=kind)
            tensor.data_location = TensorProto.EXTERNAL
            offset = start + header[name]["data_offsets"][0]
            for key, entry in {
                "location": WEIGHTS_FILE,
                "offset": offset,
                "length": value.nbytes,
            }.items():
                tensor.external_data.add(key=key, value=str(entry))
            tensors.append(tensor)
        graph = helper.make_graph(
            self.nodes, "glotfit", list(self.inputs.values()), self.outputs, tensors
        )
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        (folder / GRAPH_FILE).write_bytes(model.SerializeToString())
