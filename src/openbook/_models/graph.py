"""Write an ONNX graph step by step, already in the fused form that onnxruntime runs, so loading optimises nothing.

Nearly all of an encoder's work is multiplying by weight matrices. In the int8 form each output channel of a matrix
has its own scale, and activations are scaled as they come. Tensors go straight to a side file, one at a time.

Little is left to gain on AVX2, where the matrices take two thirds of the time. Quantizing the wide activations
in one pass saves 2%, and unsigned weights or attention written out in steps are slower.
"""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper

Array = NDArray[Any]

_FUSED = {"DynamicQuantizeMatMul", "Gelu", "FastGelu", "QuickGelu", "MultiHeadAttention", "RotaryEmbedding"}
_INLINE_BYTES = 1 << 14  # Smaller tensors stay in the graph's file, where shape inference can read them.
_ALIGNMENT = 1 << 16  # Of tensors in the side file, so that every system can map them.


def quantized(weight: Array) -> tuple[Array, Array]:
    """A matrix as int8, and the scale of each row.

    Without VNNI, x86 adds the products of two neighbouring weights with bytes in 16 bits, and saturates. That is
    safe while each weight and each pair's sum stay within 128, which leaves finer steps than the usual limit of 63.
    """
    pair_sums = weight[:, :-1:2] + weight[:, 1::2]
    peak = np.maximum(np.abs(weight).max(axis=1), np.abs(pair_sums).max(axis=1))
    scale = np.maximum(peak, 1e-12) / np.float32(127)
    return np.rint(weight / scale[:, None]).astype(np.int8), scale


class Graph:
    """Values are named by strings. The input is "embedded", of shape (1, tokens, width)."""

    def __init__(self, side_file: BinaryIO, *, int8: bool) -> None:
        self._side_file = side_file
        self.int8 = int8
        self._nodes: list[Any] = []
        self._tensors: list[Any] = []

    def constant(self, array: Array) -> str:
        name = f"c{len(self._tensors)}"
        tensor = TensorProto(name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype))
        if array.nbytes < _INLINE_BYTES:
            tensor.raw_data = array.tobytes()
        else:
            self._side_file.write(bytes(-self._side_file.tell() % _ALIGNMENT))
            place = {"location": Path(self._side_file.name).name, "offset": self._side_file.tell()}
            for key, value in {**place, "length": array.nbytes}.items():
                tensor.external_data.add(key=key, value=str(value))
            tensor.data_location = TensorProto.EXTERNAL
            self._side_file.write(array.tobytes())
        self._tensors.append(tensor)
        return name

    def op(self, kind: str, *inputs: str | Array | None, **attributes: Any) -> str:
        return self._node(kind, inputs, 1, attributes)[0]

    def split(self, x: str, parts: int) -> list[str]:
        return self._node("Split", [x], parts, {"axis": -1})

    def first_token(self, x: str) -> str:
        return self.op("Gather", x, np.array([0], np.int64), axis=1)

    def distances(self) -> str:
        """Shape (tokens, tokens): how far the token of each column lies after that of each row."""
        count = self.op("Gather", self.op("Shape", "embedded"), np.array(1, np.int64))
        positions = self.op("Range", np.array(0, np.int64), count, np.array(1, np.int64))
        return self.op("Sub", positions, self.op("Reshape", positions, np.array([-1, 1], np.int64)))

    def exact_linear(self, x: str, weight: Array, bias: Array | None) -> str:
        """`weight` is (outputs, inputs), as PyTorch keeps it."""
        product = self.op("MatMul", x, weight.T)
        return product if bias is None else self.op("Add", product, bias)

    def linear(self, x: str, weight: Array, bias: Array | None, *, by_token: bool = False) -> str:
        """With `by_token`, each token gets a scale of its own: slower, but one huge value can't flatten the rest."""
        if not self.int8:
            return self.exact_linear(x, weight, bias)
        if by_token:
            peak = self.op("ReduceMax", self.op("Abs", x), axes=[-1])
            peak = self.op("Add", peak, np.array(1e-12, np.float32))
            product = self.op("Mul", self.linear(self.op("Div", x, peak), weight, None), peak)
            return product if bias is None else self.op("Add", product, bias)
        steps, scale = quantized(weight)
        return self.op("DynamicQuantizeMatMul", x, steps.T, scale, None, bias)

    def save(self, path: Path, output: str, width: int) -> None:
        self._nodes.append(helper.make_node("Identity", [output], ["output"]))
        inputs = [helper.make_tensor_value_info("embedded", TensorProto.FLOAT, [1, "tokens", width])]
        outputs = [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._tensors)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        path.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())

    def _node(self, kind: str, inputs: Any, outputs: int, attributes: dict[str, Any]) -> list[str]:
        names = [self.constant(x) if isinstance(x, np.ndarray) else x or "" for x in inputs]
        results = [f"v{len(self._nodes)}_{n}" for n in range(outputs)]
        domain = "com.microsoft" if kind in _FUSED else ""
        self._nodes.append(helper.make_node(kind, names, results, domain=domain, **attributes))
        return results
