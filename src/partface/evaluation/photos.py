"""Folders of people, and each photo's subject in the forms that the protocols need."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from partface.detection.crops import as_face, resized
from partface.errors import MediaError, UsageError
from partface.evaluation.landmarks import path_key, read_landmarks
from partface.evaluation.trials import NO_FACE, Sample, Settings
from partface.frame import compose, from_landmarks
from partface.media.inputs import children, walk
from partface.media.pictures import read_picture
from partface.types import FRAME, Array, Face, Pixels, Size

FRAME_SIZE, PORTRAIT_SIDE = (40, 40), 128


def people_in(settings: Settings, fewest: int) -> dict[str, list[Path]]:
    """Name -> photos, for each sub-folder that holds at least so many."""
    folders = (Path(child) for child in children(settings.data))
    found = {
        folder.name: [Path(file.path) for file in walk([folder]) if file.kind in ("picture", "error")]
        for folder in folders
        if folder.is_dir()
    }
    people = [(name, photos) for name, photos in found.items() if len(photos) >= fewest]
    if len(people) < 2:
        raise UsageError(
            f"This protocol needs a sub-folder for each person, and two people with {fewest} or more photos. "
            f"{settings.data} has {len(people)}."
        )
    return dict(people[: settings.people])


def in_grey(picture: Pixels) -> Pixels:
    """The picture without its colour, still as RGB."""
    grey: Array = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return grey


def small_grey(face: Pixels) -> Pixels:
    """A frame as Liu et al. had it."""
    return in_grey(resized(face, FRAME_SIZE))


def remoteness(face: Face) -> int:
    """How far a face is from the centre of its picture."""
    return sum(abs(2 * face.box[i] + face.box[i + 2] - face.size[i]) for i in (0, 1))


def most_central(faces: Sequence[Face]) -> Face:
    """The subject of a data set's photo, in which other people may show too."""
    return min(faces, key=remoteness)


class Photos:
    """Reads photos and places their subjects. Safe to share between threads."""

    def __init__(self, settings: Settings, read: Callable[[Path], Pixels] = read_picture) -> None:
        self._cropped, self._models = settings.cropped, settings.models
        self._data, self._real_data = settings.data, settings.data.resolve()
        table = self._real_data.parent / "landmarks.csv"
        self._landmarks = read_landmarks(table) if table.is_file() and not settings.cropped else {}
        self.left_out: dict[str, str] = {}
        # A photo's uses follow each other, so a short memory is enough.
        self._read = lru_cache(16)(read)
        self._found = lru_cache(256)(lambda photo: self.faces(self._read(photo)))

    def placed_by(self, photos: Iterable[Path]) -> dict[str, int]:
        """How many of the photos are placed by which means."""
        ways = ["cropped" if self._cropped else "finder" if self._marks(p) is None else "landmarks.csv" for p in photos]
        return {way: ways.count(way) for way in sorted(set(ways))}

    def faces(self, picture: Pixels) -> list[Face]:
        """The subject as `identify` would find it, or nobody."""
        found = [as_face(picture)] if self._cropped else self._models.own_finder.find(picture)
        return [most_central(found)] if found else []

    def view(self, photo: Path, transform: Array, size: Size) -> Pixels:
        """The photo, brought into the face frame and then moved by the (2, 3) `transform`."""
        if (landmarks := self._marks(photo)) is not None:
            pixels, to_frame = self._read(photo), from_landmarks(landmarks)
        elif not (found := self._found(photo)):
            raise MediaError(NO_FACE)
        elif found[0].placement:
            pixels, to_frame = found[0].pixels, found[0].placement.to_frame
        else:
            pixels, to_frame = resized(found[0].pixels, (FRAME, FRAME)), np.eye(2, 3)
        seen: Array = cv2.warpAffine(pixels, compose(transform, to_frame), size)
        return seen

    def portrait(self, photo: Path) -> Pixels:
        """The face frame as Hu et al. had it, or the picture as the user cropped it."""
        if self._cropped:
            return self._found(photo)[0].pixels
        return self.view(photo, np.eye(2, 3) * PORTRAIT_SIDE / FRAME, (PORTRAIT_SIDE, PORTRAIT_SIDE))

    def portraits(self, photos: Iterable[Path]) -> list[Pixels]:
        """The portraits of those photos that have one. The others are noted in `left_out`."""
        usable = []
        for photo in photos:
            try:
                usable.append(self.portrait(photo))
            except MediaError as error:
                self.left_out[str(photo)] = str(error)
        return usable

    def whole(self, photo: Path, prepare: Callable[[Pixels], Pixels] = in_grey) -> Sample:
        """An undamaged photo: its prepared portrait for the papers' methods, and the photo itself for ours."""
        return Sample(str(photo), lambda: [as_face(prepare(self.portrait(photo)))], lambda: self._found(photo))

    def made(self, source: Path, make: Callable[[], Sequence[Pixels]]) -> Sample:
        """Pictures that a protocol makes. Every method gets the same ones, but ours must find the face in them."""

        def prepared() -> list[Face]:
            return [as_face(picture) for picture in make()]

        def given() -> list[Face]:
            return [face for picture in make() for face in self.faces(picture)]

        return Sample(str(source), prepared, prepared if self._cropped else given)

    def _marks(self, photo: Path) -> Array | None:
        inside = photo.is_relative_to(self._data)  # A list of pairs may name photos anywhere.
        real = self._real_data / photo.relative_to(self._data) if inside else photo.resolve()
        return self._landmarks.get(path_key(real))
