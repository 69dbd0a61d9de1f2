"""Write an ONNX graph node by node, with linear layers in float32 or in 8 bits."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from wraner.arrays import Floats
from wraner.models.onnx_session import GRAPH_FILE
from wraner.settings import Precision

RUNTIME_OPS = "com.microsoft"
_WEIGHTS_FILE = "weights.bin"
_PAGE_BYTES = 4096

Value = str | NDArray[Any]


class Graph:
    """Weights go straight to a file beside the graph, so a model may be larger than 2 GB."""

    def __init__(self, folder: Path, precision: Precision) -> None:
        self._folder = folder
        self._precision = precision
        self._proto = onnx.GraphProto(name="llama")
        self._zero = self.constant(np.array(128, np.uint8))

    def input(self, name: str, shape: list[int | str], kind: int = TensorProto.FLOAT) -> str:
        self._proto.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str) -> str:
        self._proto.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        tensor = numpy_helper.from_array(array, f"constant{len(self._proto.initializer)}")
        if array.nbytes > _PAGE_BYTES:
            with (self._folder / _WEIGHTS_FILE).open("ab") as file:
                file.write(bytes(-file.tell() % _PAGE_BYTES))
                onnx.external_data_helper.set_external_data(
                    tensor, _WEIGHTS_FILE, file.tell(), array.nbytes
                )
                file.write(tensor.raw_data)
            tensor.ClearField("raw_data")
        self._proto.initializer.append(tensor)
        return tensor.name

    def op(self, kind: str, *inputs: Value, outputs: list[str] | None = None, **fields: Any) -> str:
        """Add a node, and return the name of its first output."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = outputs or [f"{kind}{len(self._proto.node)}"]
        self._proto.node.append(helper.make_node(kind, names, outputs, **fields))
        return outputs[0]

    def linear(self, rows: str, *weights: Floats, bound: float | None = None) -> list[str]:
        """``rows @ weight`` for each of the weights, where `rows` is ``[1, tokens, features]``.

        In 8 bits, inputs are clipped to `bound`, or without one scaled token by token. Either
        way, a token's result does not depend on the tokens beside it.
        """
        if self._precision == "float32":
            return [self.op("MatMul", rows, weight) for weight in weights]
        if bound:
            step = self.constant(np.array(bound / 127, np.float32))
            levels = self.op("QuantizeLinear", rows, step, self._zero)
            return [self._integer_product(levels, step, weight) for weight in weights]
        peak = self.op("ReduceMax", self.op("Abs", rows), np.array([-1]))
        peak = self.op("Add", peak, np.array(1e-20, np.float32))
        scaled = self.op("Mul", rows, self.op("Reciprocal", peak))
        return [self.op("Mul", out, peak) for out in self.linear(scaled, *weights, bound=1)]

    def save(self) -> None:
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(RUNTIME_OPS, 1)]
        model = helper.make_model(self._proto, opset_imports=opsets, ir_version=10)
        (self._folder / GRAPH_FILE).write_bytes(model.SerializeToString())

    def _integer_product(self, levels: str, step: str, weight: Floats) -> str:
        steps = np.maximum(np.abs(weight).max(axis=0), 1e-20) / np.float32(127)
        rounded = np.ascontiguousarray(np.rint(weight / steps), np.int8)
        inputs = levels, rounded, step, steps, self._zero
        return self.op("MatMulIntegerToFloat", *inputs, domain=RUNTIME_OPS)
