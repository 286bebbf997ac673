"""Espressif's `.espdl` file of MobileFaceNet as an ONNX model in floats.

The file is a header and a FlatBuffer that mirrors ONNX; its schema is esp-dl/fbs_loader/espdl.fbs in Espressif's
repository. This reads the fields that this one network uses, from a file whose checksum has been checked.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from flatbuffers import number_types
from flatbuffers.table import Table
from onnx import TensorProto

from partface.models.graphs import Graph, with_fourth_channel
from partface.types import Array

_HEADER_BYTES = 16
_LANES = 16
"""Filters are stored for a processor that works on this many at once, and data in blocks of this many bytes."""
_INTEGER_TYPES: dict[int, str] = {TensorProto.INT8: "i1", TensorProto.INT32: "<i4"}
_SIDE, _LAST_SIDE = 112, 7

# The slots of the schema's tables.
_MODEL_GRAPH = 7
_GRAPH_NODES, _GRAPH_TENSORS = 0, 2
_NODE_INPUTS, _NODE_OUTPUTS, _NODE_TYPE, _NODE_ATTRIBUTES = 0, 1, 3, 5
_ATTRIBUTE_NAME, _ATTRIBUTE_INTEGER, _ATTRIBUTE_INTEGERS = 0, 5, 11
_TENSOR_DIMS, _TENSOR_TYPE, _TENSOR_NAME, _TENSOR_DATA, _TENSOR_EXPONENTS = 0, 1, 6, 8, 13


class _Record:
    """A table of the FlatBuffer, read by slot."""

    def __init__(self, data: bytes, pointer: int) -> None:
        self._data, self._table = data, Table(data, Table(data, 0).Indirect(pointer))

    def _offset(self, slot: int) -> int:
        return int(self._table.Offset(4 + 2 * slot))

    def _position(self, slot: int) -> int:
        return int(self._table.Pos) + self._offset(slot)

    def _pointers(self, slot: int) -> range:
        offset = self._offset(slot)
        start = self._table.Vector(offset)
        return range(start, start + 4 * self._table.VectorLen(offset), 4)

    def record(self, slot: int) -> _Record:
        return _Record(self._data, self._position(slot))

    def records(self, slot: int) -> list[_Record]:
        return [_Record(self._data, pointer) for pointer in self._pointers(slot)]

    def text(self, slot: int) -> str:
        return str(self._table.String(self._position(slot)), "ascii")

    def texts(self, slot: int) -> list[str]:
        return [str(self._table.String(pointer), "ascii") for pointer in self._pointers(slot)]

    def integer(self, slot: int) -> int:
        """Of a field of 32 bits, or the low half of one of 64."""
        return int(self._table.Get(number_types.Int32Flags, self._position(slot)))

    def integers(self, slot: int) -> list[int]:
        return list(map(int, self._table.GetVectorAsNumpy(number_types.Int64Flags, self._offset(slot))))

    def array(self, slot: int, dtype: str, count: int) -> Array:
        return np.frombuffer(self._data, dtype, count, self._table.Vector(self._offset(slot)))


def _values(tensor: _Record) -> Array:
    """A tensor in floats, with filters in ONNX's order of (outputs, inputs, height, width)."""
    dims, (exponent,) = tensor.integers(_TENSOR_DIMS), tensor.integers(_TENSOR_EXPONENTS)
    integers = tensor.array(_TENSOR_DATA, _INTEGER_TYPES[tensor.integer(_TENSOR_TYPE)], int(np.prod(dims)))
    values: Array = np.ldexp(integers.astype(np.float32), exponent)
    if len(dims) < 4:
        return values.reshape(dims)
    height, width, inputs, outputs = dims
    inputs = 1 if outputs == 1 else inputs  # A depthwise filter.
    return values.reshape(-1, height, width, inputs, _LANES).transpose(0, 4, 3, 1, 2).reshape(-1, inputs, height, width)


def _convolution_settings(node: _Record) -> dict[str, Any]:
    attributes = {each.text(_ATTRIBUTE_NAME): each for each in node.records(_NODE_ATTRIBUTES)}
    settings = {name: attributes[name].integers(_ATTRIBUTE_INTEGERS) for name in ("pads", "strides")}
    return {"group": attributes["group"].integer(_ATTRIBUTE_INTEGER), **settings}


def to_onnx(file: bytes) -> onnx.ModelProto:
    """A model from (n, 112, 112, 4) RGBA faces to their (n, 1, 1, 512) embeddings."""
    published, graph = _Record(file[_HEADER_BYTES:], 0).record(_MODEL_GRAPH), Graph()
    tensors = {tensor.text(_TENSOR_NAME): _values(tensor) for tensor in published.records(_GRAPH_TENSORS)}
    nodes = published.records(_GRAPH_NODES)
    picture, filters, bias = nodes[0].texts(_NODE_INPUTS)
    # It takes (RGB - 127.5) / 127.5. A byte's zero must be whole, so the bias makes up the other half.
    results = {picture: (last := graph.planes(1 / 127.5, 128))}
    tensors[bias] = tensors[bias] + tensors[filters].sum((1, 2, 3)) / 255
    tensors[filters] = with_fourth_channel(tensors[filters])
    for node in nodes:
        kind, names = node.text(_NODE_TYPE), node.texts(_NODE_INPUTS)
        if kind == "Gemm":  # It reads channels first, and so is a convolution over the whole last layer.
            matrix = tensors[names[1]]
            last = graph.add("Conv", last, matrix.reshape(len(matrix), -1, _LAST_SIDE, _LAST_SIDE), tensors[names[2]])
        elif kind in ("Conv", "PRelu", "Add"):
            inputs = (results.get(name) or tensors[name] for name in names)
            last = graph.add(kind, *inputs, **(_convolution_settings(node) if kind == "Conv" else {}))
        results[node.texts(_NODE_OUTPUTS)[0]] = last
    return graph.model([graph.channels_last(last)], ["n", _SIDE, _SIDE, 4])
