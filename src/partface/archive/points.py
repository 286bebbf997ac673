"""The scanned faces' features: made at the scan, kept in the gallery, and held in memory for searching."""

from __future__ import annotations

import logging
from collections.abc import Sequence

import numpy as np

from partface.matching.space import Points, Space
from partface.methods.embedding import EmbeddingMethod
from partface.parallel import spread
from partface.store import Record, Store
from partface.types import Array, Features

_AT_ONCE, _ENCODED_AT_ONCE = 4096, 256
_QUALITY = 2
"""How many of a packed face's numbers say how much of it shows, and how sharply."""


def space_of(judge: EmbeddingMethod) -> Space:
    assert judge.encoder.space
    return judge.encoder.space


def packed(probe: Features, space: Space) -> Array:
    """(d + t + 2,) float16: a face's direction, its traits and its quality."""
    point = space.points(probe["vector"][None]).at(0)
    return np.concatenate([*point, probe["quality"]], dtype=np.float16)


def unpacked(faces: Array, space: Space) -> tuple[Points, Array]:
    """The points and the (n, 2) qualities of (n, d + t + 2) packed faces, as views."""
    length = space.axes.shape[1]
    return Points(faces[:, :length], faces[:, length:-_QUALITY]), faces[:, -_QUALITY:]


def read_packed(store: Store, judge: EmbeddingMethod, ids: Sequence[int] | Array, out: Array | None = None) -> Array:
    """(n, d + t + 2) float32. What this network has not met is encoded from the crops, and an erased face is all 0."""
    space, ids = space_of(judge), np.asarray(ids, int)
    out = np.empty((len(ids), _width(space)), np.float32) if out is None else out
    for start in range(0, len(ids), _AT_ONCE):
        some, places = np.unique(ids[start : start + _AT_ONCE], return_inverse=True)
        found = store.archive.features(judge.fingerprint, some)
        faces, filled = found or (np.zeros((len(some), _width(space)), np.float16), np.zeros(len(some), bool))
        for face, point in _encoded(store, judge, some[~filled].tolist()).items():
            faces[np.searchsorted(some, face)] = point
        out[start : start + _AT_ONCE] = faces[places]
    return out


def _width(space: Space) -> int:
    return len(space.axes.T) + len(space.bar) + _QUALITY


def _encoded(store: Store, judge: EmbeddingMethod, faces: list[int]) -> dict[int, Array]:
    def encode(record: Record) -> Array:
        return packed(judge.encode_probe([record.face()]), space_of(judge))

    if len(faces) > _ENCODED_AT_ONCE:
        logging.getLogger("partface").info("Preparing %s scanned faces for %s.", f"{len(faces):,}", judge.name)
    encoded: dict[int, Array] = {}
    for start in range(0, len(faces), _ENCODED_AT_ONCE):
        records = store.archive.records(faces[start : start + _ENCODED_AT_ONCE])
        encoded |= (some := dict(zip(records, spread(encode, [*records.values()]), strict=True)))
        store.archive.keep_features(judge.fingerprint, some)
    return encoded


class PointCache:
    """A face's features never change and new faces come last, so only those are read again."""

    def __init__(self) -> None:
        self._ids, self._faces, self._gallery = np.empty(0, int), np.empty((0, 0), np.float32), ""

    def of(self, store: Store, judge: EmbeddingMethod, ids: Array) -> Array:
        """`read_packed` of all the archive's faces. What it gave earlier stays as it was."""
        gallery, held = store.identity(), len(self._ids)
        if gallery != self._gallery or not np.array_equal(ids[:held], self._ids) or not self._ends_alike(store, judge):
            self._ids, self._faces, held = self._ids[:0], np.empty((0, _width(space_of(judge))), np.float32), 0
        if len(ids) > len(self._faces):
            earlier, self._faces = self._faces, np.empty((len(ids) + len(ids) // 4, self._faces.shape[1]), np.float32)
            self._faces[:held] = earlier[:held]
        read_packed(store, judge, ids[held:], self._faces[held : len(ids)])
        self._ids, self._gallery = ids, gallery
        return self._faces[: len(ids)]

    def _ends_alike(self, store: Store, judge: EmbeddingMethod) -> bool:
        """Once a backup has been restored, the ids since then are given out again, to other faces."""
        last = self._faces[: len(self._ids)][-1:]
        return not len(last) or np.array_equal(read_packed(store, judge, self._ids[-1:]), last)
