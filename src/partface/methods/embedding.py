"""`fused`, which rests on a downloaded embedding network, and `local`, which rests on our own."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from partface.decision import ALIKE
from partface.matching.blocks import Block, Blocks
from partface.matching.embeddings import evenly, person_means, runs_of, starts_of
from partface.matching.space import COPY_COSINE, RUNNERS_UP, Points, chances, directions_of, gallery_scores, visible_of
from partface.methods.protocol import Enrolled
from partface.options import SearchOptions
from partface.parallel import ordered_map, spread
from partface.recognition.encoder import Encoder, weight_of
from partface.recognition.models import Models
from partface.types import Array, Evidence, Face, Features, Ranking

REGIONS = 6
"""An explanation has this many cells across the face frame."""
_LEAST_SHOWN = 0.2
_PARTIAL, _CLOSE, _MOST_CLOSE, _MOST_PHOTOS = 0.7, 0.05, 4, 4
"""With less than this visible, a few people whose cosines are this close are compared again, by a few photos each."""
_SUBJECT = 1 / 3
"""A face whose box covers more of its picture is what the user asks about, so even its unnamed candidates matter."""


def vectors_of(enrolled: Enrolled, numbers: Array) -> Block:
    """Of each face of the people with these numbers, who need not all have one."""
    faces = runs_of(enrolled.person, np.flatnonzero(np.isin(enrolled.numbers, numbers)))
    return Block(enrolled.numbers[enrolled.person[faces]], np.asarray(enrolled.read("vector", faces), np.float32))


class EmbeddingIndex:
    """Compares each probe with each person's mean."""

    def __init__(self, encoder: Encoder, enrolled: Enrolled, rows: Blocks | None = None) -> None:
        self._encoder, self._enrolled = encoder, enrolled
        self._rows = Blocks().renewed(enrolled.numbers, partial(self._rows_of, enrolled)) if rows is None else rows

    def patched(self, enrolled: Enrolled, changed: Array) -> EmbeddingIndex:
        """The index of a gallery that differs only in the people with these numbers, whose faces alone are read."""
        return EmbeddingIndex(self._encoder, enrolled, self._rows.renewed(changed, partial(self._rows_of, enrolled)))

    def copies(self, probe: Features, person: int) -> Array:
        """Those of a person's faces that are the probe itself, or a copy of it."""
        vectors = np.array(self._enrolled.read("vector", faces := self._faces_of(person)))
        return faces.compress(directions_of(vectors) @ directions_of(probe["vector"]) > COPY_COSINE)

    def _rows_of(self, enrolled: Enrolled, numbers: Array) -> Block:
        """For each person, their mean's direction and then any traits."""
        owners, vectors = vectors_of(enrolled, numbers)
        if not len(owners):
            return Block(owners, vectors)
        means, space = person_means(vectors, weight_of(visible_of(vectors)), owners), self._encoder.space
        return Block(owners[starts_of(owners)], np.hstack(space.points(means)) if space else directions_of(means))

    def _points(self, people: Array) -> Points:
        rows, space = self._rows.take(people), self._encoder.space
        length = rows.shape[1] - (len(space.bar) if space else 0)
        return Points(rows[:, :length], rows[:, length:])

    def _likeness(self, vectors: Array, people: Array) -> Array:
        """`Encoder.likeness` with these people's means."""
        space, theirs = self._encoder.space, self._points(people)
        return space.rarities(space.points(vectors), theirs) if space else directions_of(vectors) @ theirs.directions.T

    @cached_property
    def templates(self) -> Points:
        """Each person's mean."""
        return self._points(np.arange(len(self._rows)))

    def search(self, probes: Sequence[Features], top: int) -> list[Ranking]:
        return spread(lambda probe: self._ranking(probe, top), probes)

    def _ranking(self, probe: Features, top: int) -> Ranking:
        vector = probe["vector"]
        cosines = self._rows.times(directions_of(vector))
        wanted = min(max(top, 1 + RUNNERS_UP), len(cosines))
        # The cosine puts the right person first more often than the rarity, which says whether to believe it.
        people = np.argpartition(-cosines, wanted - 1)[:wanted]
        people = people[np.argsort(-cosines[people], kind="stable")]
        scores = cosines[people]
        if self._encoder.space:
            rarities = self._likeness(vector[None], people)[0]
            close = int((scores[:_MOST_CLOSE] > scores[0] - _CLOSE).sum())
            if close > 1 and "shown" in probe and (probe["share"] > _SUBJECT or self._in_reach(rarities, close)):
                order = self._by_outline(probe, people[:close], scores[:close])
                people[:close], rarities[:close] = people[order], rarities[order]
            scores = gallery_scores(rarities, len(cosines))
        return Ranking(people[:top], scores[:top], *probe["quality"].tolist())

    def _in_reach(self, rarities: Array, close: int) -> bool:
        """Whether any of the first few candidates would come near to being named, if they led."""
        best_first = np.concatenate([np.sort(rarities[:close])[::-1], rarities[close:]])
        return bool(gallery_scores(best_first, len(self._rows))[0] >= ALIKE)

    def _by_outline(self, probe: Features, people: Array, cosines: Array) -> Array:
        """A better order of the people, after their photos are embedded again showing only what the probe shows."""

        def again(person: int) -> Array:
            squares = self._enrolled.read("square", np.array(evenly(self._faces_of(person), _MOST_PHOTOS)))
            return self._encoder.direction_in_outline(probe["shown"], squares)

        summed = cosines + np.stack([*ordered_map(again, people.tolist())]) @ directions_of(probe["vector"])
        return np.argsort(-summed, kind="stable")

    def _faces_of(self, person: int) -> Array:
        return runs_of(self._enrolled.person, np.array([person]))

    def explain(self, probe: Sequence[Face], person: int) -> Evidence:
        """What the likeness of the probe's best frame loses when each cell is smoothed away."""
        encoder = self._encoder
        best = encoder.encode([encoder.encode(probe).face])
        square = best.square
        cells = square.regions(REGIONS) == np.arange(1, REGIONS**2 + 1)[:, None, None]
        shown = np.flatnonzero((cells & (square.shown > 0)).sum((1, 2)) > _LEAST_SHOWN * cells.sum((1, 2)))
        without = ordered_map(lambda cell: encoder.vector(square.smoothed(cell), best.sharpness), cells[shown])
        alike = self._likeness(np.stack([best.vector, *without]), np.array([person]))[:, 0]
        regions = np.full(REGIONS**2, np.nan)
        regions[shown] = losses = alike[0] - alike[1:]
        if encoder.space and len(shown):
            # Any face is a little like any other, so the cells are made to add up to its lead over what a name needs.
            needed = SearchOptions().possible_score + math.log10(chances(len(self._rows)))
            regions += (alike[0] - needed - losses.sum()) / len(shown)
        faces = self._faces_of(person)
        nearest = encoder.likeness(best.vector[None], np.asarray(self._enrolled.read("vector", faces))).argmax()
        return Evidence(int(faces[nearest]), best.face, regions.reshape(REGIONS, REGIONS))


@dataclass(frozen=True)
class EmbeddingMethod:
    """One vector for each face."""

    name: str
    encoder: Encoder

    @property
    def fingerprint(self) -> str:
        return f"fused-{self.encoder.fingerprint}"

    @property
    def calibrated(self) -> bool:
        return self.encoder.space is not None

    def encode_enrolled(self, face: Face) -> Features:
        encoded = self.encoder.encode([face])
        square = {"square": encoded.square.packed()} if self.encoder.compares_outlines else {}
        return {"vector": encoded.vector, **square}

    def encode_probe(self, faces: Sequence[Face]) -> Features:
        encoded = self.encoder.encode(faces)
        is_partial = self.encoder.compares_outlines and encoded.visible < _PARTIAL
        # A set's frames together show more than the mean in its vector says.
        quality = np.array([encoded.visible, encoded.sharpness])
        share = np.array(math.prod(encoded.face.box[2:]) / math.prod(encoded.face.size))
        outline = {"shown": encoded.square.shown, "share": share} if is_partial else {}
        return {"vector": encoded.vector, "quality": quality, **outline}

    def index(self, enrolled: Enrolled) -> EmbeddingIndex:
        return EmbeddingIndex(self.encoder, enrolled)


def fused(name: str, models: Models) -> EmbeddingMethod:
    """Raises ModelError if its network cannot be had."""
    return EmbeddingMethod(name, models.best_encoder)


def local(name: str, models: Models) -> EmbeddingMethod:
    return EmbeddingMethod(name, models.own_encoder)
