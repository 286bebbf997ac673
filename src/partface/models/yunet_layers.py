"""YuNet's published ONNX file, laid out for 8 bits. It computes the same scores and landmarks, and no boxes."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx

from partface.models.graphs import Graph, constants_of, settings_of, with_fourth_channel

_STRIDES = 8, 16, 32
_ANSWERS = "cls", "obj", "kps"
_DOUBLE = np.array([1, 1, 2, 2], np.float32)
_LANES = 16
"""The quick 8-bit kernels take channels in these numbers."""


def to_onnx(file: bytes) -> onnx.ModelProto:
    """From (n, h, w, 4) RGBA to, for each stride, (n, rows, columns, 16): two logits, five points and zeros."""
    published, graph = onnx.load_from_string(file), Graph()
    constants, makers = constants_of(published), {node.output[0]: node for node in published.graph.node}
    results = {published.graph.input[0].name: graph.planes(1, 0)}
    first = published.graph.node[0].input[1]
    constants[first] = with_fourth_channel(constants[first][:, ::-1])  # It took blue first.

    def convolution_behind(name: str) -> onnx.NodeProto:
        return makers[name] if makers[name].op_type == "Conv" else convolution_behind(makers[name].input[0])

    def copied(name: str) -> str:
        if name not in results:
            node = makers[name]
            if node.op_type == "Resize":
                results[name] = graph.add("Resize", copied(node.input[0]), "", _DOUBLE, mode="nearest")
                return results[name]
            inputs = (constants[each] if each in constants else copied(each) for each in node.input)
            results[name] = graph.add(node.op_type, *inputs, **settings_of(node))
        return results[name]

    def joined(source: str, nodes: list[onnx.NodeProto], **settings: Any) -> str:
        stacks = (np.concatenate([constants[node.input[place]] for node in nodes]) for place in (1, 2))
        filled = (np.concatenate([each, np.zeros_like(each[: _LANES - len(each)])]) for each in stacks)
        return graph.add("Conv", source, *filled, **settings_of(nodes[0]) | settings)

    def head(stride: int) -> str:
        depthwise = [convolution_behind(f"{answer}_{stride}") for answer in _ANSWERS]
        pointwise = [makers[node.input[0]] for node in depthwise]
        return graph.channels_last(joined(joined(copied(pointwise[0].input[0]), pointwise), depthwise, group=_LANES))

    return graph.model([head(stride) for stride in _STRIDES], ["n", "height", "width", 4])
