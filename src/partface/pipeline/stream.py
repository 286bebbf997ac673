"""Frames that may never end, such as a camera's: an answer for each face once it is safe, and again when it leaves."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, permutations
from typing import cast

import cv2

from partface.decision import are_together, outshone
from partface.errors import MediaError
from partface.library_threads import serial_libraries
from partface.media.pictures import Source, read_picture
from partface.options import SearchOptions
from partface.pipeline.detect import FaceDetector, track_row
from partface.pipeline.index_cache import IndexCache
from partface.tracking.people import Person, whole
from partface.tracking.track import Track
from partface.tracking.tracker import Step
from partface.types import Pixels, Sighting, Size, Status

SOURCE = "stream"
BETTER = 1.25
"""A view this many times as good as the best before it is worth deciding again for."""
MOST_FAILURES = 100
"""In a row. A camera that has been unplugged may give None for ever."""
_CERTAINTY: dict[Status, int] = {"possible": 1, "match": 2}


@dataclass(frozen=True, eq=False)
class _Still:
    index: int
    seconds: float
    _pixels: Pixels

    @property
    def size(self) -> Size:
        return self._pixels.shape[1], self._pixels.shape[0]

    def pixels(self) -> Pixels:
        return self._pixels

    def grey(self) -> Pixels:
        return cast("Pixels", cv2.cvtColor(self._pixels, cv2.COLOR_RGB2GRAY))

    def glance(self, side: int) -> Pixels:
        samples = cv2.resize(self._pixels, (side, side), interpolation=cv2.INTER_NEAREST)
        return cast("Pixels", cv2.cvtColor(samples, cv2.COLOR_RGB2GRAY))


@dataclass
class _Told:
    """What has been asked and said about a track that is still going."""

    number: int
    looks: int = 0
    age: float = 0
    quality: float = 0
    certainty: int = -1
    alone: Person | None = None
    """The track as it was at its last look."""
    claim: tuple[str, float] | None = None
    """The name and the score that it last got."""
    rivals: dict[str, float] = field(default_factory=dict)
    """The best claim to each name by anybody beside it."""

    def is_due(self, track: Track) -> bool:
        """At twice the age or with a better view, so that a track of any length is decided only a few times."""
        age, quality = track.last.seconds - track.first.seconds, track.samples[0].quality
        if self.certainty == _CERTAINTY["match"] or not (age > 2 * self.age or quality > BETTER * self.quality):
            return False
        self.looks, self.age, self.quality = self.looks + 1, age, max(quality, self.quality)
        return True

    def is_news(self, answer: Sighting) -> bool:
        """Only a surer answer is, so none flickers. A face gets a second look before it is called unknown."""
        certainty = _CERTAINTY.get(answer.status, 0)
        if certainty <= self.certainty or (self.looks == 1 and answer.status != "match"):
            return False
        self.certainty = certainty
        return True


class _Audience:
    """Answers about tracks, each from all that has been seen of its person so far."""

    def __init__(self, detector: FaceDetector, index: IndexCache, options: SearchOptions) -> None:
        self._detector, self._index, self._options = detector, index, options
        self._people, self._told = detector.people(live=True), dict[Track, _Told]()
        self._tracks, self._strangers = count(1), count(1)

    def answers(self, step: Step) -> Iterator[Sighting]:
        told, here = self._told, step.ended + step.going
        told |= {track: _Told(next(self._tracks)) for track in here if track not in told}
        # A track that was announced, and then joined to an earlier one, is closed too.
        joined = [track for track in told if track not in here and told[track].certainty >= 0]
        looks = {track: told[track].looks + 1 for track in joined} | dict.fromkeys(step.ended, 0)
        looks |= {track: told[track].looks for track in step.going if told[track].is_due(track)}
        rows = self._decided(looks, here)
        self._note_rivals(here)
        for track, decided in rows.items():
            row, rivals = decided, told[track].rivals
            if row.name in rivals and rivals[row.name] > (row.score or 0):
                row = outshone(row, self._index.now().searcher.calibrated)
            row = replace(row, track=told[track].number, ended=track not in step.going, options=self._options)
            if row.ended or told[track].is_news(row):
                yield row
        self._told = {track: told[track] for track in step.going}

    def _decided(self, looks: dict[Track, int], here: Sequence[Track]) -> dict[Track, Sighting]:
        """Each track at its early look, or for good if that is 0, and then it is remembered."""
        rows, parts = {}, {}
        for track, look in looks.items():
            told, alone = self._told[track], self._detector.person_of(track)
            alone.number = told.alone.number if told.alone else 0
            rows[track] = replace(track_row(SOURCE, track, alone), options=_stricter(self._options, look))
            parts[track], told.alone = (alone, alone) if look else (self._people.add(alone), None)
        present = [*filter(None, (self._told[track].alone for track in here))]
        for track, look in looks.items():
            part = parts[track].now
            # A track that was joined to an earlier one is a part of that by now.
            people = self._people.settled(self._detector.rate * _share(look), present if track in here else [part])
            person = whole(next((own for own in people if part in own), [part]))
            if not person.number:
                part.number = person.number = next(self._strangers)
            (row,) = self._index.answer([replace(rows[track], faces=person.faces, person=person.number)])
            rows[track], self._told[track].claim = row, (row.name, row.score or 0) if row.name else None
        return rows

    def _note_rivals(self, tracks: Sequence[Track]) -> None:
        for track, other in permutations(tracks, 2):
            if (claim := self._told[other].claim) and are_together(track.span, other.span):
                rivals, (name, score) = self._told[track].rivals, claim
                rivals[name] = max(rivals.get(name, score), score)


def identify_stream(
    frames: Iterable[Source], fps: float, detector: FaceDetector, index: IndexCache, options: SearchOptions
) -> Generator[Sighting, None, None]:
    """Each decision sees the gallery as it is then."""
    audience, failures = _Audience(detector, index, options), list[Sighting]()
    with serial_libraries():
        for step in detector.tracker(live=True).steps(_stills(frames, fps, failures)):
            while failures:
                yield failures.pop(0)
            yield from audience.answers(step)


def _stills(frames: Iterable[Source], fps: float, failures: list[Sighting]) -> Iterator[_Still]:
    last_read = -1
    for index, frame in enumerate(frames):
        try:
            # A camera may fill the same array again.
            yield _Still(index, index / fps, read_picture(frame).copy())
            last_read = index
        except MediaError as error:
            gives_up = index - last_read == MOST_FAILURES
            ending = f"; the stream ends, as {MOST_FAILURES} frames in a row were no pictures" * gives_up
            failures.append(Sighting(SOURCE, "error", frames=(index, index), error=f"{error}{ending}"))
            if gives_up:
                return


def _share(look: int) -> float:
    """Each early look is one more chance to name a stranger. These shares of the rate add up to a half over all."""
    return 1 / (2 * look * (look + 1)) if look else 1


def _stricter(options: SearchOptions, look: int) -> SearchOptions:
    return (
        replace(options, false_match_rate=options.rate * _share(look)) if look and not options.closed_set else options
    )
