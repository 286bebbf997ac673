"""A converted network in 8 bits, which a processor with VNNI runs more than twice as fast as floats.

ONNX Runtime's own quantiser has no PRelu, and gives all of a layer's channels one range. Here a channel's value is
`step * (byte - zero)`, with a step of its own that is folded into the filters before and after it.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import onnx

from partface.models.graphs import INPUT, Graph, constants_of, settings_of
from partface.types import Array

_ONE = np.float32(1)
_LEAST_STEP = 1e-3
"""As a share of a layer's largest. The bias of a channel that hardly varies would overflow."""
_MOST_PAIR = 128
"""Without VNNI, two products of a byte and a weight are summed in 16 bits, so no two weights may add up to more."""


class _Bytes(NamedTuple):
    name: str
    steps: Array
    """(channels,)."""
    zero: np.uint8

    @property
    def unscaled(self) -> tuple[str, np.float32, np.uint8]:
        return self.name, _ONE, self.zero

    @property
    def scaled(self) -> tuple[str, np.float32, np.uint8]:
        """For a layer whose channels share one step."""
        return self.name, np.float32(self.steps[0]), self.zero


def _scale(low: Array, high: Array, shared: bool) -> tuple[Array, np.uint8]:
    """The finest steps that hold each channel's range, and their common zero."""
    if shared:
        low, high = np.full_like(low, low.min()), np.full_like(high, high.max())
    zeros = np.arange(255)[:, None]
    steps = np.maximum(-low / np.maximum(zeros, 1e-6), high / (255 - zeros)).clip(_LEAST_STEP * high.max() / 255)
    best = np.log(steps).sum(1).argmin()
    return steps[best], np.uint8(best)


def _convolved(
    graph: Graph, source: _Bytes, filters: Array, bias: Array, to: _Bytes, means: Array, **settings: Any
) -> _Bytes:
    """`means` are the source's, and `to` gives the result's steps and zero."""
    depthwise = filters.shape[1] == 1
    filters = filters * (source.steps[:, None] if depthwise else source.steps)[..., None, None]
    filters, bias = filters / to.steps[:, None, None, None], bias / to.steps
    ordered = np.sort(filters.reshape(len(filters), -1))
    units = np.maximum(-ordered[:, 0], ordered[:, -1]) / 127
    if not depthwise:
        units = np.maximum(units, np.maximum(-ordered[:, :2].sum(1), ordered[:, -2:].sum(1)) / (_MOST_PAIR - 1))
    units = np.maximum(units, np.abs(bias) / 2**30 + 1e-12).astype(np.float32)
    weights = np.rint(filters / units[:, None, None, None]).astype(np.int8)
    # Most of the error of rounding the weights is the same for every picture, and the bias can take that back.
    lost, means = (filters - weights * units[:, None, None, None]).sum((2, 3)), means / source.steps
    bias = bias + (lost[:, 0] * means if depthwise else lost @ means)
    inputs = *source.unscaled, weights, units, np.int8(0), _ONE, to.zero, np.rint(bias / units).astype(np.int32)
    return to._replace(name=graph.add("QLinearConv", *inputs, contributed=True, channels_last=1, **settings))


def _prelu(graph: Graph, source: _Bytes, slopes: Array) -> _Bytes:
    """PRelu(x) is max(x, a x) up to a = 1. Above that it is the minimum, which a negative step turns into a maximum."""
    zeros = np.zeros(len(slopes))
    sloped = _convolved(graph, source, slopes[:, None, None, None], zeros, source, zeros, group=len(slopes))
    return source._replace(name=graph.add("Max", source.name, sloped.name))


def _summed(model: onnx.ModelProto) -> set[str]:
    """The results that go into a sum. Both sides of one need the same steps, so their channels share one."""
    names: set[str] = set()
    for node in reversed(model.graph.node):
        if node.op_type == "Add" or (node.output[0] in names and node.op_type != "Conv"):
            names.update(node.input)
    return names


def in_eight_bits(model: onnx.ModelProto, ranges: Mapping[str, Array]) -> onnx.ModelProto:
    """`ranges` has the (3, channels) lowest usual, highest usual and mean values of each node's result."""
    graph, constants, summed = Graph(), constants_of(model), _summed(model)
    activations = {node.input[0]: node for node in model.graph.node if node.op_type in ("Relu", "PRelu")}
    shape = [side.dim_param or side.dim_value for side in model.graph.input[0].type.tensor_type.shape.dim]
    results: dict[str, _Bytes] = {}

    def scale_of(name: str, shared: bool) -> _Bytes:
        (low, high, _), signs = ranges[name].astype(np.float64), np.ones(1)
        if (activation := activations.get(name)) and activation.op_type == "Relu":
            low = np.zeros_like(low)  # The lowest byte then stands for 0, so saturation does the Relu.
        elif activation:
            slopes = constants[activation.input[1]].ravel()
            low, high = np.minimum(low, low * slopes), np.maximum(high, low * slopes)
            signs = np.where(slopes > 1, -1, 1)
            low, high = np.sort([low * signs, high * signs], 0)
        steps, zero = _scale(np.minimum(low, 0), high, shared)
        return _Bytes("", steps * signs, zero)

    for node in model.graph.node:
        kind, name, settings = node.op_type, node.output[0], settings_of(node)
        given = [constants[each] for each in node.input if each in constants]
        if kind == "DequantizeLinear":
            results[name] = _Bytes(INPUT, np.full(int(shape[3]), given[0]), np.uint8(given[1]))
            continue
        source = results[node.input[0]]
        if kind == "Conv":
            to, means = scale_of(name, name in summed), ranges[node.input[0]][2]
            source = _convolved(graph, source, given[0], given[1], to, means, **settings)
        elif kind == "PRelu":
            source = _prelu(graph, source, given[0].ravel())
        elif kind == "Add":
            total = scale_of(name, shared=True)
            inputs = *source.scaled, *results[node.input[1]].scaled, *total.scaled[1:]
            source = total._replace(name=graph.add("QLinearAdd", *inputs, contributed=True))
        elif kind == "MaxPool":
            source = source._replace(name=graph.add("NhwcMaxPool", source.name, contributed=True, **settings))
        elif kind == "Resize":
            source = source._replace(name=graph.add(kind, source.name, "", given[0][[0, 2, 3, 1]], **settings))
        else:
            assert kind in ("Relu", "Transpose"), kind  # Done by saturating, and by keeping channels last.
        results[name] = source
    outputs = [results[each.name] for each in model.graph.output]
    floats = [graph.add("Mul", graph.add("DequantizeLinear", *out.unscaled), out.steps.astype("f")) for out in outputs]
    return graph.model(floats, shape)
