"""The detect stage: from an input to the faces in it, as rows that are not decided yet or as its main people."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from partface.detection.crops import as_face
from partface.errors import MediaError, UsageError
from partface.media.pictures import Picture
from partface.options import SearchOptions
from partface.pipeline.inputs import Item, Photos, Walker
from partface.pipeline.recogniser import Recogniser
from partface.pipeline.workers import map_inputs
from partface.types import Box, Face, Pixels, Sighting, Size

if TYPE_CHECKING:
    from partface.tracking.people import People, Person
    from partface.tracking.shots import Frame
    from partface.tracking.track import Track
    from partface.tracking.tracker import Tracker

PROGRESS_FRAMES = 16
_ENOUGH_PIXELS = 45
"""Reduced to this, a face's lead over strangers is about 5% less, and at 64 pixels 1% less."""


class Cast(NamedTuple):
    """Who is in one input."""

    people: Sequence[Sequence[Face]]
    """The faces of each, the best first. In a photo each has one, and a clip's passers-by are left out."""
    size: Size | None
    error: str | None
    """Why it could not be read, or a clip not to its end."""

    def failure(self, source: str) -> Sighting:
        """The row for an input that could not be read or shows nobody."""
        return Sighting(source, "error" if self.error else "no_face", size=self.size, error=self.error)


@dataclass(frozen=True)
class FaceDetector:
    """Finds faces, or takes each picture as one if it is `cropped`. It can be sent to a worker."""

    recogniser: Recogniser
    cropped: bool = False
    min_face: int = 0
    """A face whose box is shorter than this many pixels on both sides is left out."""
    rate: float = SearchOptions().rate
    """How often a stranger's track may be joined to somebody."""

    def __post_init__(self) -> None:
        if self.min_face < 0:
            raise UsageError(f"The smallest face is a number of pixels, and cannot be {self.min_face}.")
        _ = self.recogniser.method if self.cropped else self.recogniser.finder  # So that a failure comes at the call.

    def faces(self, pixels: Pixels, box: Box | None = None) -> list[Face]:
        """In a picture, or in the box that a user drew on it. Raises MediaError if that lies outside."""
        if box is None:
            faces = [as_face(pixels)] if self.cropped else self.recogniser.finder.find(pixels, self.min_face)
        else:
            faces = self._in_box(pixels, box)
        return self._large(faces)

    def cast(self, item: Item) -> Cast:
        if item.kind == "clip":
            from partface.tracking.people import main_people, whole  # Photos need no tracker.

            scan, people = _ClipScan(self, item), self.people()
            for track in scan.tracks():
                people.add(self.person_of(track))
            return Cast(main_people([*map(whole, people.settled(self.rate))]), scan.size, scan.error)
        try:
            picture = item.open()
            return Cast([[face] for face in self._in_picture(picture, item.box)], picture.size, None)
        except MediaError as error:
            return Cast([], None, str(error))

    def rows(self, item: Item, on_progress: Callable[[float], object] | None = None) -> Iterator[Sighting]:
        """A row for each face or track, and one if there is none or the input is damaged."""
        if item.kind == "clip":
            scan = _ClipScan(self, item, on_progress)
            if rows := self._by_people(item.source, scan.tracks()):
                photo = item.path or item.digest()
                yield from (replace(row, photo=photo) for row in rows)
            if scan.error or not rows:
                yield Cast([], scan.size, scan.error).failure(item.source)
        elif (found := self.cast(item)).people:
            photo = item.path or item.digest()
            for (face,) in found.people:
                yield replace(undecided(item.source, [face]), box=face.box, size=face.size, photo=photo)
        else:
            yield found.failure(item.source)

    def tracker(self, live: bool = False) -> Tracker:
        from partface.tracking.detectors import CroppedFrames, WholeFrames
        from partface.tracking.tracker import Tracker

        recogniser = self.recogniser
        frames = CroppedFrames(recogniser.models.locator) if self.cropped else WholeFrames(recogniser.finder)
        return Tracker(frames, recogniser.judge.encoder, live)

    def people(self, live: bool = False) -> People:
        from partface.tracking.people import People

        space = self.recogniser.judge.encoder.space
        assert space
        return People(space, live)

    def person_of(self, track: Track) -> Person:
        from partface.tracking.people import Person

        return Person.of(track, self.recogniser.judge.encoder)

    def _by_people(self, source: str, tracks: Iterable[Track]) -> list[Sighting]:
        """Each track's row, with the faces of its whole person. People are numbered as they first show."""
        from partface.tracking.people import whole

        people, rows, parts = self.people(), list[Sighting](), list["Person"]()
        for track in tracks:
            rows.append(track_row(source, track, alone := self.person_of(track)))
            parts.append(people.add(alone))
        faces: dict[Person, tuple[Face, ...]] = {}
        for own in people.settled(self.rate):
            faces |= dict.fromkeys(own, whole(own).faces)
        rows = [replace(row, faces=faces[part.now]) for row, part in zip(rows, parts, strict=True)]
        in_order = dict.fromkeys(
            row.faces for row in sorted(rows, key=lambda row: (row.frames and row.frames[0], row.box))
        )
        numbers = {own: number for number, own in enumerate(in_order, 1)}
        return [replace(row, person=numbers[row.faces]) for row in rows]

    def _in_picture(self, picture: Picture, box: Box | None) -> list[Face]:
        """Where only large faces are wanted, a JPEG is decoded at a reduced size, in about half the time."""
        if box is not None or self.cropped:
            return self.faces(picture.pixels(), box)
        pixels = picture.pixels(next((by for by in (8, 4, 2) if self.min_face >= by * _ENOUGH_PIXELS), 1))
        shrunk_by = round(max(picture.size) / max(pixels.shape[:2]))
        faces = self.recogniser.finder.find(pixels, self.min_face // shrunk_by)
        return self._large([_enlarged(face, shrunk_by, picture.size) for face in faces] if shrunk_by > 1 else faces)

    def _large(self, faces: list[Face]) -> list[Face]:
        return [face for face in faces if max(face.box[2:]) >= self.min_face]

    def _in_box(self, pixels: Pixels, box: Box) -> list[Face]:
        size = pixels.shape[1], pixels.shape[0]
        x, y, width, height = box = _inside(box, size)
        if self.cropped:
            return [replace(as_face(pixels[y : y + height, x : x + width].copy()), box=box, size=size)]
        face = self.recogniser.finder.within(pixels, box)
        return [face] if face else []


def detect_all(photos: Photos, detector: FaceDetector) -> Iterator[list[Sighting]]:
    """The rows of each input, found on all cores."""
    with Walker() as walker:
        tasks = ((None, [item]) for item in walker.items(photos))
        yield from (rows for _, rows in map_inputs(lambda items: detector.rows(items[0]), tasks))


def undecided(source: str, faces: Sequence[Face]) -> Sighting:
    """The row of some faces of one person, before any search."""
    confidence = max((face.confidence for face in faces if face.confidence is not None), default=None)
    return Sighting(source, "unknown", faces=tuple(faces), confidence=confidence)


def track_row(source: str, track: Track, alone: Person) -> Sighting:
    """Where and when a track was seen. It has no `faces` until it is known whose it is."""
    first, last = track.first, track.last
    seconds = round(first.seconds, 3), round(last.seconds, 3)
    where = replace(undecided(source, alone.faces), faces=(), box=first.face.box, size=first.face.size)
    return replace(where, frames=(first.index, last.index), seconds=seconds, path=track.path, portrait=alone.faces[0])


@dataclass
class _ClipScan:
    """One pass through a clip. Afterwards `error` says why it ended early, if it did."""

    detector: FaceDetector
    item: Item
    on_progress: Callable[[float], object] | None = None
    size: Size | None = field(default=None, init=False)
    error: str | None = field(default=None, init=False)

    def tracks(self) -> Iterator[Track]:
        try:
            for step in self.detector.tracker().steps(self._frames()):
                yield from (track for track in step.ended if track.reaches(self.detector.min_face))
        except MediaError as error:
            self.error = str(error)
        if self.on_progress:
            self.on_progress(1)

    def _frames(self) -> Iterator[Frame]:
        """Ends quietly at any damage, so that the tracks up to there are finished."""
        from partface.media.video import read_frames  # PyAV would slow every start.

        try:
            for frame in read_frames(self.item.clip()):
                self.size = self.size or frame.size
                if self.on_progress and frame.index % PROGRESS_FRAMES == 0:
                    self.on_progress(frame.progress)
                yield frame
        except MediaError as error:
            self.error = str(error)


def _enlarged(face: Face, by: int, size: Size) -> Face:
    """A face of a reduced picture, with its box in the whole one."""
    x, y, width, height = face.box
    return replace(face, box=_inside((x * by, y * by, width * by, height * by), size), size=size)


def _inside(box: Box, size: Size) -> Box:
    """The part of a box that lies in the picture."""
    if len(box) == 4 and all(map(math.isfinite, box)):
        x, y, width, height = (round(side) for side in box)
        left, top, right, bottom = max(x, 0), max(y, 0), min(x + width, size[0]), min(y + height, size[1])
        if left < right and top < bottom:
            return left, top, right - left, bottom - top
    raise MediaError(f"the box {list(box)} is not [x, y, width, height] in this {size[0]} x {size[1]} picture")
