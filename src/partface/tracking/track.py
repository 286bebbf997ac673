"""What is kept of one face's time on screen, and how alike two people are."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Protocol

import numpy as np

from partface.tracking.observations import Observation, varied
from partface.types import Array, Face

MOST_SAMPLES, MOST_EXEMPLARS, RECENT = 16, 5, 3
PROBATION_SECONDS = 2.0
"""How long an observation waits to become an exemplar. Otherwise a dissolve would hand a track over in small steps."""
CLEARER = 1.3
"""An observation this many times as good as any exemplar does not wait."""
SLIVER = 0.45
"""With less than this visible, a face is not placed exactly and can seldom be told from another."""


class Track:
    """One person, followed through one shot. Only its path grows with time, by about a megabyte an hour."""

    def __init__(self, observations: Sequence[Observation], keep_path: bool) -> None:
        self.first = observations[0]
        self.recent: list[Observation] = []
        """The observations of the last seconds, which tell where the face is heading and may yet be taken back."""
        self.samples: list[Observation] = []
        """A varied choice from the whole track, the best first, by which it is named."""
        self.exemplars: list[Observation] = []
        """A smaller one, against which a face that would continue the track is checked."""
        self.on_probation: list[Observation] = []
        self.clear: tuple[Observation, Observation] | None = None
        """The first and the last observation of more than a sliver."""
        self.frames_seen = 0
        self.confidence = 0.0
        """The highest of any observation. Of near-identical ones, the samples may keep a less sure one."""
        self.credit = 1.0
        """Rises each time the detector finds the face, and falls when it does not."""
        self.confirmed = self.lost = False
        self.dissolved = False
        """Whether it was lost in a dissolve, whose next frames are still like it and must not continue it."""
        self.fading_from: Observation | None = None
        """If it began in a dissolve, the face that was there before."""
        self.seams: list[Hashable] = []
        """It shares one of these with a track whose place it took in the shot, or that took its place."""
        self._points = bytearray() if keep_path else None
        self.extend(observations)

    @property
    def last(self) -> Observation:
        return self.recent[-1]

    @property
    def span(self) -> tuple[float, float]:
        return self.first.seconds, self.last.seconds

    @property
    def portraits(self) -> list[Observation]:
        """The observations by which to know this person again."""
        return varied([*self.exemplars, *self.on_probation], MOST_EXEMPLARS)

    @property
    def path(self) -> Array | None:
        """(n, 6) frame, seconds and box of each observation, if they were kept."""
        return None if self._points is None else np.frombuffer(bytes(self._points), np.float32).reshape(-1, 6)

    def reaches(self, pixels: int) -> bool:
        """Whether the longer side of its box is at least this in one of its samples."""
        return any(max(each.face.box[2:]) >= pixels for each in self.samples)

    def extend(self, observations: Sequence[Observation]) -> None:
        """Add observations that follow the last one."""
        self.frames_seen += observations[-1].index - (self.last.index if self.recent else self.first.index - 1)
        recent, since = [*self.recent, *observations], observations[-1].seconds - PROBATION_SECONDS
        self.recent = [each for each in recent[:-RECENT] if each.seconds > since] + recent[-RECENT:]
        self._add(observations, [each for each in observations if each.visible >= SLIVER])
        self.confidence = max(self.confidence, *(each.confidence for each in observations))
        best = best_of(observations)
        if all(best.quality > CLEARER * exemplar.quality for exemplar in self.exemplars):
            self._admit([best])
        else:
            self.on_probation.append(best)
        if self.on_probation and self.on_probation[0].seconds <= self.last.seconds - PROBATION_SECONDS:
            self._admit([self.on_probation.pop(0)])
        if self._points is not None:
            self._points += _points_of(observations)

    def take_back(self, count: int) -> None:
        """Undo the last observations, which were of somebody else. At least one of the recent ones must stay."""
        end, self.recent = self.last.index, self.recent[: len(self.recent) - count]
        self.frames_seen -= end - self.last.index
        if self.clear and self.clear[1].index > self.last.index:
            self.clear = self.clear[0], self.last
        if (path := self.path) is not None:  # It may lack the new last point, if that is of an absorbed track.
            self._points = bytearray(path[path[:, 0] < self.last.index].tobytes()) + _points_of([self.last])

    def know_by(self, observations: Sequence[Observation]) -> None:
        """Forget every other view of the face."""
        self.samples, self.exemplars, self.on_probation = varied(observations, MOST_SAMPLES), [], []
        self._admit(observations)

    def absorb(self, later: Track) -> None:
        """Go on as a track that turned out to be the same person's."""
        if self._points is not None and (path := later.path) is not None:
            self._points += path[path[:, 0] > self.last.index].tobytes()
        self.frames_seen += later.frames_seen
        self.confidence = max(self.confidence, later.confidence)
        self._add(later.samples, later.clear or ())
        self._admit([*self.on_probation, *later.exemplars])
        self.recent, self.on_probation = later.recent, later.on_probation
        self.lost, self.dissolved, self.fading_from = later.lost, later.dissolved, later.fading_from
        self.credit, self.confirmed = self.credit + later.credit, self.confirmed or later.confirmed

    def _add(self, samples: Sequence[Observation], clear: Sequence[Observation]) -> None:
        self.samples = varied([*self.samples, *samples], MOST_SAMPLES)
        if clear:
            self.clear = (self.clear or clear)[0], clear[-1]

    def _admit(self, observations: Sequence[Observation]) -> None:
        self.exemplars = varied([*self.exemplars, *observations], MOST_EXEMPLARS)


def _points_of(observations: Sequence[Observation]) -> bytes:
    return np.array([(each.index, each.seconds, *each.face.box) for each in observations], np.float32).tobytes()


def best_of(observations: Sequence[Observation]) -> Observation:
    return max(observations, key=lambda each: each.quality)


class Comparer(Protocol):
    """What tells a tracker who is who."""

    def vector_of(self, face: Face) -> Array: ...

    def sameness(self, some: Sequence[Array], others: Sequence[Array]) -> Array: ...


def vectors_of(comparer: Comparer, observations: Sequence[Observation]) -> list[Array]:
    """Each is worked out only once."""

    def vector(observation: Observation) -> Array:
        if observation.vector is None:
            observation.vector = comparer.vector_of(observation.face)
        return observation.vector

    return [*map(vector, observations)]


def likeness(comparer: Comparer, some: Sequence[Observation], others: Sequence[Observation]) -> float:
    """How alike two people are at their closest: 1 and above is surely one person, 0 and below surely two."""
    return float(comparer.sameness(vectors_of(comparer, some), vectors_of(comparer, others)).max())
