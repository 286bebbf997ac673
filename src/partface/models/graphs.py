"""Building the ONNX models that the fetched networks are converted to."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from partface.types import Array

INPUT = "pictures"
"""Every converted network takes (n, height, width, channels) bytes, and gives floats with their channels last too."""
_CONTRIBUTED = "com.microsoft"


class Graph:
    """Nodes in the order in which they run. A node's result is known by its place, so equal graphs have equal names."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, Array] = {}

    def add(self, kind: str, *inputs: str | Array | np.generic, contributed: bool = False, **settings: Any) -> str:
        """Inputs are the names of results, or constants. A `contributed` kind is ONNX Runtime's own."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result, domain = str(len(self.nodes)), _CONTRIBUTED if contributed else None
        self.nodes.append(helper.make_node(kind, names, [result], domain=domain, **settings))
        return result

    def planes(self, step: float, zero: int) -> str:
        """The input as (n, channels, height, width) floats: each byte less `zero`, times `step`."""
        values = self.add("DequantizeLinear", INPUT, np.float32(step), np.uint8(zero))
        return self.add("Transpose", values, perm=[0, 3, 1, 2])

    def channels_last(self, planes: str) -> str:
        return self.add("Transpose", planes, perm=[0, 2, 3, 1])

    def model(self, outputs: list[str], shape: list[int | str]) -> onnx.ModelProto:
        """`shape` is the input's."""
        graph = helper.make_graph(
            self.nodes,
            "partface",
            [helper.make_tensor_value_info(INPUT, TensorProto.UINT8, shape)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            [numpy_helper.from_array(values, name) for name, values in self.constants.items()],
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIBUTED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def _constant(self, values: Array | np.generic) -> str:
        self.constants[name := f"c{len(self.constants)}"] = np.asarray(values)
        return name


def with_fourth_channel(filters: Array) -> Array:
    """Filters for RGB as filters for RGBA. ONNX Runtime's quick 8-bit kernel takes channels in fours."""
    return np.pad(filters, [(0, 0), (0, 1), (0, 0), (0, 0)])


def constants_of(model: onnx.ModelProto) -> dict[str, Array]:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


def settings_of(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}
