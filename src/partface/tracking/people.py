"""Joining tracks into people, across gaps and cuts."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from partface.decision import are_together, spans_together
from partface.matching.consensus import frame_weights
from partface.matching.linkage import mean_linkage, near_pairs
from partface.matching.space import Points, Space, directions_of
from partface.tracking.observations import Observation, varied
from partface.tracking.packing import packed
from partface.tracking.track import MOST_SAMPLES, Comparer, Track, vectors_of
from partface.tracking.tracker import SMOOTH, SURE
from partface.types import Array, Face

TELLING = 6
"""A track is compared with people by so many of its samples."""
CERTAIN = 10
"""A rarity that no look-alike reaches, and two shots of one person in one light mostly do."""
ONE_LIGHT = 10
"""Whoever takes somebody's place has only that one to resemble. It counts as so many chances, as they share a light."""
MOST_REMEMBERED, MOST_SPANS = 200, 100
"""A stream may never end, so only its latest people are kept in mind, and only their latest tracks."""
MOST_MAIN, BRIEF_SHARE = 8, 0.25
"""How many main people a clip may have, and below which share of the first one's time somebody is passing by."""


@dataclass(eq=False)
class Person:
    """What is kept of some tracks: a mean vector, when they were, and a few small pictures of the face."""

    samples: list[Observation]
    vector: Array
    weight: float
    spans: list[tuple[float, float]]
    seams: list[Hashable]
    frames_seen: int
    credit: float
    confidence: float
    number: int = 0
    """What a stream has called them, if anything."""
    _became: Person | None = field(default=None, init=False)

    @classmethod
    def of(cls, track: Track, comparer: Comparer) -> Person:
        telling = track.samples[:TELLING]
        vectors, quality = np.stack(vectors_of(comparer, telling)), np.array([each.quality for each in telling]) + 1e-3
        vector = np.float32(frame_weights(directions_of(vectors) @ directions_of(vectors).T, quality)) @ vectors
        samples = [replace(each, face=packed(each.face), vector=None, head=None) for each in track.samples]
        return cls(
            samples,
            vector,
            quality.max(),
            [track.span],
            [*track.seams],
            track.frames_seen,
            track.credit,
            track.confidence,
        )

    @property
    def now(self) -> Person:
        """What this has since become a part of."""
        person = self
        while person._became:
            person = person._became
        return person

    @property
    def faces(self) -> tuple[Face, ...]:
        """A varied choice, the best first."""
        return tuple(each.face for each in self.samples)

    def was_with(self, other: Person) -> bool:
        return any(are_together(mine, theirs) for mine in self.spans for theirs in other.spans)

    def plus(self, other: Person) -> Person:
        weight = self.weight + other.weight
        return Person(
            varied([*self.samples, *other.samples], MOST_SAMPLES),
            ((self.weight * self.vector + other.weight * other.vector) / weight).astype(np.float32),
            weight,
            sorted([*self.spans, *other.spans]),
            [*self.seams, *other.seams],
            self.frames_seen + other.frames_seen,
            self.credit + other.credit,
            max(self.confidence, other.confidence),
            min(filter(None, (self.number, other.number)), default=0),
        )

    def become(self, other: Person) -> None:
        self._became, self.samples, self.spans, self.seams = other, [], [], []


class People:
    """The people of one clip or stream. Two tracks that were on screen together are never one person.

    Tracks that are beyond doubt are joined as they come, which saves memory. The rest wait, as a look-alike would
    otherwise take somebody's place before the two are seen side by side.
    """

    def __init__(self, space: Space, live: bool = False) -> None:
        self._space, self._live = space, live
        self._parts: dict[Person, Points] = {}

    def add(self, part: Person) -> Person:
        """Remember a track. Returns what it is now a part of."""
        if other := self._surely(part):
            both = other.plus(part)
            del self._parts[other]
            other.become(both)
            part = both
        self._parts[part] = self._space.points(part.vector[None])
        if self._live:
            del part.spans[:-MOST_SPANS], part.seams[:-MOST_SPANS]
            self._parts = dict([*self._parts.items()][-MOST_REMEMBERED:])
        return part

    def settled(self, rate: float, present: Sequence[Person] = ()) -> list[list[Person]]:
        """The parts of each person, with those of tracks that are still `present`, joined the likeliest first.

        A wrong join passes a name on, so it is held to the false-match `rate`, as a match in a gallery is.
        """
        if not (parts := [*self._parts, *present]):
            return []
        owners, spans = zip(*((at, span) for at, part in enumerate(parts) for span in part.spans), strict=True)
        marks: list[set[Hashable]] = [set() for _ in parts]
        for pair in spans_together(spans):
            for place in pair:
                marks[owners[place]].add(pair)
        vectors, people = np.stack([part.vector for part in parts]), defaultdict(list)
        firsts = mean_linkage(vectors, self._space, near_pairs(directions_of(vectors)), marks, -math.log10(rate))
        for one, other in _seamed(parts):
            ours, theirs = (np.flatnonzero(firsts == firsts[place]) for place in (one, other))
            apart = set().union(*(marks[place] for place in ours))
            if firsts[one] != firsts[other] and all(apart.isdisjoint(marks[place]) for place in theirs):
                means = (self._space.points(vectors[places].mean(0)[None]) for places in (ours, theirs))
                if self._space.paired(*means)[0] > math.log10(ONE_LIGHT / rate):
                    firsts[theirs] = firsts[one]
        for part, first in zip(parts, firsts.tolist(), strict=True):
            people[first].append(part)
        return [*people.values()]

    def _surely(self, part: Person) -> Person | None:
        if not (known := [*self._parts]):
            return None
        points = Points(*map(np.concatenate, zip(*self._parts.values(), strict=True)))
        rarities = self._space.rarities(self._space.points(part.vector[None]), points)[0]
        likely = (known[place] for place in np.argsort(-rarities) if rarities[place] >= CERTAIN)
        return next((other for other in likely if not other.was_with(part)), None)


def _seamed(parts: Sequence[Person]) -> Iterator[tuple[int, int]]:
    """The places of each two parts of which one has taken over from the other within a shot."""
    holders: dict[Hashable, int] = {}
    for place, part in enumerate(parts):
        yield from ((other, place) for seam in part.seams if (other := holders.setdefault(seam, place)) != place)


def whole(parts: Sequence[Person]) -> Person:
    return reduce(Person.plus, parts)


def _is_more_of_a_face(one: Person, other: Person) -> bool:
    """Whether it is detected as steadily and the locator is sure of it alone, as of a man beside his skull shirt."""
    return one.credit >= other.credit and one.confidence > SURE > other.confidence


def main_people(everybody: Sequence[Person]) -> list[list[Face]]:
    """Varied faces, the best first, of each person who is on screen for a good part of the time."""
    people = sorted(everybody, key=lambda person: -person.frames_seen)[:MOST_MAIN]
    people = [person for person in people if not any(_is_more_of_a_face(other, person) for other in people)]
    least = BRIEF_SHARE * max((person.frames_seen for person in people), default=0)
    choices = (varied(person.samples, MOST_SAMPLES, SMOOTH) for person in people if person.frames_seen >= least)
    return [[each.face for each in choice] for choice in choices]
