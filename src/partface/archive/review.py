"""Confirming, rejecting and ignoring scanned faces."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from partface.archive.find import meant, person_meant
from partface.archive.points import read_packed, space_of, unpacked
from partface.archive.templates import choose_templates
from partface.archive.verdicts import NEAR_COPY
from partface.errors import GalleryError, UsageError
from partface.forks import between_forks
from partface.library_threads import serial_libraries
from partface.matching.space import Points
from partface.pipeline.confirm import from_the_clip
from partface.pipeline.index_cache import IndexCache
from partface.pipeline.recogniser import Recogniser
from partface.store import Said, Store, UnwritableError, clean_name, name_key
from partface.types import Found

Id: TypeAlias = "int | str | Found"
"""A face's or a group's, or a row of `find`, which stands for its face."""


class Review:
    """Each call returns how many faces it held for."""

    def __init__(self, store: Store, recogniser: Recogniser, index: Callable[[], IndexCache]) -> None:
        self._store, self._recogniser, self._index = store, recogniser, index

    def confirm(self, name: str, ids: Iterable[Id], undo: bool, together: bool) -> int:
        faces, names = self._faces(ids), self._store.names()
        faces = dict.fromkeys(faces, Said.OF_GROUP) if together else faces
        if undo:
            return self._settled(self._store.verdicts.unconfirm(faces, person_meant(name, names)))
        if not faces:
            return 0
        name = meant(name, names) or clean_name(name)
        with between_forks(), serial_libraries():
            grouped = [face for face, said in faces.items() if said == Said.OF_GROUP]
            refused = self._near_copies(self._store.archive.rejected_alone(name), grouped)
            strays = {copy for copies in refused.values() for copy in copies}
            faces = {face: said for face, said in faces.items() if face not in strays}
            copies = self._enrolled_copies([*faces], lambda other: name_key(other) != name_key(name))
        return self._settled(self._store.verdicts.confirm(faces, name, copies))

    def reject(self, name: str, ids: Iterable[Id], undo: bool) -> int:
        faces, name = self._faces(ids), person_meant(name, self._store.names())
        if undo or not faces:
            return self._settled(self._store.verdicts.unreject(faces, name) if faces else 0)
        alone = [face for face, said in faces.items() if said == Said.OF_FACE]
        with between_forks(), serial_libraries():
            enrolled = self._enrolled_copies(alone, lambda other: other == name)
            confirmed = self._near_copies(alone, self._store.archive.confirmed_unseen(name))
        copies = {face: [*enrolled.get(face, ()), *confirmed.get(face, ())] for face in alone}
        return self._settled(self._store.verdicts.reject(faces, name, copies))

    def ignore(self, ids: Iterable[Id], undo: bool) -> int:
        return self._settled((self._store.verdicts.unignore if undo else self._store.verdicts.ignore)(self._faces(ids)))

    def follow_clips(self, enrolled: Mapping[int, str]) -> None:
        """Enrolling a clip is a later word than any on its person's scanned tracks. Takes enrolled face -> name."""
        if not (tracks := self._store.archive.tracks_spoken_of(enrolled)):
            return
        with between_forks(), serial_libraries():
            copies = self._enrolled_copies(tracks, lambda _: True)
        for track, same in copies.items():
            if name := next((enrolled[face] for face in same if face in enrolled), None):
                self._store.verdicts.confirm({track: Said.OF_FACE}, name, copies)
        self.settle()

    def settle(self) -> None:
        """Bring people's templates in line with their confirmed faces."""
        with between_forks(), serial_libraries(), suppress(UnwritableError):
            if self._store.archive.revision():
                choose_templates(self._store, self._recogniser.judge, self._index())

    def _settled(self, count: int) -> int:
        self.settle()
        return count

    def _points(self, faces: Sequence[int]) -> Points:
        judge = self._recogniser.judge
        return unpacked(read_packed(self._store, judge, faces), space_of(judge))[0]

    def _near_copies(self, faces: Sequence[int], among: Sequence[int]) -> dict[int, list[int]]:
        """Each scanned face -> those of the others for which its rejection holds too."""
        if not (faces and among):
            return {}
        near = self._points(faces).directions @ self._points(among).directions.T > NEAR_COPY
        return {
            face: [among[place] for place in np.flatnonzero(row).tolist()]
            for face, row in zip(faces, near, strict=True)
        }

    def _enrolled_copies(self, faces: Sequence[int], whose: Callable[[str], bool]) -> dict[int, list[int]]:
        """Each scanned face -> some people's enrolled faces that are the same: in another file, or from its clip."""
        if not faces:
            return {}
        store, judge, vectors = self._store, self._recogniser.judge, self._points(faces).vectors()
        roster = self._index().roster()
        clips = store.archive.records([face.id for face in store.archive.faces(faces) if face.frames])
        copies = {}
        for face, vector, members in zip(faces, vectors, roster.copies_of_each(vectors, whose), strict=True):
            shots = from_the_clip(clips[face].photo, vector, store, judge, roster) if face in clips else []
            copies[face] = [each.id or 0 for each in members] + [each.id for each in shots if whose(each.name)]
        return copies

    def _faces(self, ids: Iterable[Id]) -> dict[int, Said]:
        """Refuses all of them if one is unknown."""
        alone, grouped = [], []
        for given in ids:
            text = str(given.id if isinstance(given, Found) else given).strip().lower()
            if not (parts := re.fullmatch(r"(g?)([0-9]{1,18})(-[0-9a-f]+)?", text)) or (parts[3] and not parts[1]):
                raise UsageError(f"{text!r} is not the id of a face or a group, such as 17 or g17-3fa9c.")
            if not parts[3]:
                alone.append(int(parts[2]))
            elif not (shown := self._store.existing().archive.shown(text)):
                raise GalleryError(f"No group {text} has been listed. Run find --unnamed to see the groups.")
            else:
                grouped += shown
        if unknown := set(alone) - {face.id for face in self._store.existing().archive.faces(alone)}:
            raise GalleryError(f"{self._store.path} has no scanned face {min(unknown)}. Run find to see the ids.")
        return dict.fromkeys(grouped, Said.OF_GROUP) | dict.fromkeys(alone, Said.OF_FACE)
