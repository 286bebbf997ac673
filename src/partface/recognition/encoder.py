"""From faces to the vectors that are compared: for identifying, checking an album, tracking and grouping alike."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from partface import frame
from partface.detection.locator import Locator
from partface.matching.consensus import frame_weights
from partface.matching.embeddings import unit
from partface.matching.space import Space, as_vectors, directions_of
from partface.models.embedding import Network
from partface.models.profile import digest
from partface.parallel import ordered_map
from partface.recognition.square import SIDE, Square, in_outline
from partface.recognition.student import Student
from partface.types import Array, Face

VERSION = 4
"""Raise it whenever a face's vector or its score changes for the same weights and profile."""
MOST_FRAMES = 16
"""A set is judged by this many of its best frames."""
_WHOLE = 0.9
"""A second look at a face that shows more than this changes too few answers to pay for its time."""
_CELLS = 16


class Encoded(NamedTuple):
    """One face, or a set of faces of one person taken as one."""

    vector: Array
    """(d + 2,) float32."""
    visible: float
    sharpness: float
    face: Face
    """The best frame, placed."""
    square: Square
    """Of that frame."""


def weight_of(visible: float | Array) -> Array:
    """What a face counts for in a mean. A half-hidden one should fill gaps, and not dilute clear ones."""
    weight: Array = np.square(np.add(visible, 0.05))
    return weight


def _quality(face: Face) -> float:
    placed = frame.placement_of(face)
    return float(weight_of(placed.visible)) * math.sqrt(min(frame.pixels_across(placed.to_frame), 64))


def _visible_in_any(faces: Sequence[Face]) -> float:
    shown = np.maximum.reduce([frame.shown_cells(face, _CELLS) for face in faces])
    return min(float((shown * frame.oval(_CELLS)).sum()), 1)


class Encoder:
    """An embedding network and what was fitted to it. Safe to share between threads.

    A network that the user chose has no `space`. The `locator` is asked for only if the user has cropped a face.
    """

    def __init__(self, embedder: Network | Student, space: Space | None, locator: Callable[[], Locator]) -> None:
        self._embedder, self.space, self._locator = embedder, space, locator
        network = embedder if isinstance(embedder, Network) else None
        self.side, self.is_download = network.side if network else SIDE, network is not None
        files = ["locator.onnx"] + (["fused.npz"] if network else ["student.onnx", "local.npz"]) * bool(space)
        self.fingerprint = f"{VERSION}-{digest(*files)}-{network.fingerprint if network else 'alone'}"

    @property
    def dimensions(self) -> int:
        """How long an embedding is."""
        blank = Square(np.zeros((self.side, self.side, 3), np.uint8), np.zeros((self.side, self.side), np.uint8), 1)
        return len(self.vector(blank, 1)) - 2

    @property
    def compares_outlines(self) -> bool:
        """The student was taught to see past an outline, and the default network was not."""
        return self.is_download and self.space is not None

    def encode(self, faces: Sequence[Face]) -> Encoded:
        """One face, or a set's frames that agree with each other."""
        if len(faces) > 1:
            return self._merged(faces if all(face.placement for face in faces) else self._locator().place_set(faces))
        square = Square.of(face := self._placed(faces[0]), self.side)
        sharpness = square.sharpness()
        return Encoded(self.vector(square, sharpness), square.visible, sharpness, face, square)

    def embedding(self, square: Square) -> Array:
        """(e,) float32 in the network's own terms. It is shorter the less there is to go on."""
        if isinstance(self._embedder, Student):
            return self._embedder.embed(square)
        first = self._embedder.embed(square.pixels)
        if square.visible > _WHOLE:
            return first
        # A second look errs in other ways, the more so if it is in a mirror and without what covers the face.
        both: Array = (first + self._embedder.embed(square.mirrored().uncovered_pixels)) / 2
        return both

    def vector(self, square: Square, sharpness: float) -> Array:
        """(d + 2,) float32."""
        embedding = self.embedding(square)
        if self.space:
            embedding = (embedding - self.space.origin) @ self.space.axes
        return as_vectors(embedding, square.visible, sharpness)

    def direction_in_outline(self, shown: Array, packed: Sequence[Array]) -> Array:
        """(d,) the mean direction of packed squares, seen only where a probe is `shown`. For the default network."""
        assert isinstance(self._embedder, Network) and self.space
        embeddings = [self._embedder.embed(in_outline(each, shown)) for each in packed]
        return unit((np.mean(embeddings, 0) - self.space.origin) @ self.space.axes)

    def vector_of(self, face: Face) -> Array:
        """(d + 2,) float32."""
        return self.encode([face]).vector

    def likeness(self, some: Array, others: Array) -> Array:
        """(m, n) between m and n vectors: rarities, or without a space cosines."""
        if self.space:
            return self.space.rarities(self.space.points(some), self.space.points(others))
        cosines: Array = directions_of(some) @ directions_of(others).T
        return cosines

    def sameness(self, some: Sequence[Array], others: Sequence[Array]) -> Array:
        """The same for an encoder with a space, where 1 and above is surely one person and 0 and below likely two."""
        same: Array = (self.likeness(np.stack(some), np.stack(others)) - 1) / 2
        return same

    def _placed(self, face: Face) -> Face:
        return face if face.placement else self._locator().place(face)

    def _merged(self, placed: Sequence[Face]) -> Encoded:
        # The best of each stretch, as the best overall could all be one moment.
        stretches = np.array_split(np.arange(len(placed)), min(len(placed), MOST_FRAMES))
        chosen = [[max((placed[i] for i in stretch.tolist()), key=_quality)] for stretch in stretches]
        frames = list(ordered_map(self.encode, chosen))
        vectors, sharpness = np.stack([each.vector for each in frames]), np.array([each.sharpness for each in frames])
        quality = np.array([_quality(each.face) for each in frames]) * (sharpness + 0.5)
        weights = frame_weights(directions_of(vectors) @ directions_of(vectors).T, quality)
        visible = _visible_in_any([each.face for each, weight in zip(frames, weights, strict=True) if weight])
        vector = (weights @ vectors).astype(np.float32)
        return frames[weights.argmax()]._replace(vector=vector, visible=visible, sharpness=float(weights @ sharpness))
