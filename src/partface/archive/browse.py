"""What a page needs of the archive: the questions worth asking, and the photo that a face is in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from partface.archive import find
from partface.archive.archive import Archive
from partface.archive.scan import is_as_scanned, new_face
from partface.errors import GalleryError, MediaError
from partface.matching.embeddings import evenly
from partface.pipeline.detect import FaceDetector
from partface.pipeline.encode import encode
from partface.pipeline.inputs import Item
from partface.pipeline.recogniser import Recogniser
from partface.store import StaleError, Store, holds_centre
from partface.types import Box, Found

MOST_ASKED = 48
"""A question shows at most this many faces, as nobody checks more at a glance."""


@dataclass(frozen=True)
class Question:
    """Who is this group, or are these `possible` faces `name`?"""

    name: str | None
    faces: list[Found]
    total: int
    """How many faces there are to ask about, of which `faces` are a sample."""


class Browser:
    """Faces are given by their ids, and no path ever comes from the caller."""

    def __init__(self, store: Store, recogniser: Recogniser, archive: Archive) -> None:
        self._store, self._recogniser, self._archive = store, recogniser, archive

    def identity(self) -> str | None:
        """It tells this gallery from any other, once its file is there."""
        return self._store.identity() if self._store.exists() else None

    def revision(self) -> str:
        """It differs after any change."""
        return " ".join(map(str, self._store.archive.revision() or [self._store.revision()]))

    def portraits(self) -> dict[str, int]:
        """Name -> the id of a face to show for them."""
        return self._store.portraits()

    def questions(self, most: int) -> list[Question]:
        """Those that settle most faces come first."""
        if not self._store.archive.revision():
            return []
        with self._archive.searching() as view:
            asked: list[tuple[str | None, np.ndarray]] = [*find.possible_by_name(view).items()]
            asked += [(None, places) for places in find.groups(view, self._store, self._recogniser.judge.fingerprint)]
            questions = []
            for name, places in sorted(asked, key=lambda each: -len(each[1]))[:most]:
                rows = view.in_files(view.rows(np.array(evenly(places, MOST_ASKED))))
                questions.append(Question(name, [*{row.id: row for row in rows}.values()], len(places)))
        return questions

    def rows(self, faces: Sequence[int]) -> list[Found]:
        """Of those that are in a file, once for each."""
        with self._archive.searching() as view:
            return view.in_files(view.rows(view.places(faces)))

    def beside(self, face: int) -> list[Found]:
        """The rows of all the faces in the same photo or clip, ignored ones too."""
        with self._archive.searching() as view:
            photo = view.faces.photo[view.places([face])]
            rows = view.in_files(view.rows(np.flatnonzero(np.isin(view.faces.photo, photo))))
        if not rows:
            raise StaleError(f"No scanned file holds a face {face}.")
        return rows

    def file(self, face: int) -> tuple[Path, Found]:
        """A file that holds the face and is still as it was scanned, with the face's row."""
        rows = [row for row in self.beside(face) if row.id == face]
        for row in rows:
            if is_as_scanned(row.source, self._store.scans.files_under(row.source).get(row.source)):
                return Path(row.source), row
        raise GalleryError(f"{rows[0].source} has changed or gone since it was scanned. Is its drive connected?")

    def mark(self, face: int, box: Box) -> int:
        """The id of the face in a box on the same photo, which is added unless the photo has it already."""
        (path, found), judge = self.file(face), self._recogniser.judge
        item = Item(str(path), path, "clip" if found.frames else "picture", box, path)
        (row,) = encode(list(FaceDetector(self._recogniser).rows(item)), judge)
        for known in self.beside(face):
            if known.box and (holds_centre(known.box, box) or holds_centre(known.box, row.box or box)):
                return known.id
        if not row.faces:
            raise MediaError(row.error or "That does not look like part of a face. Try a tighter box.")
        return self._store.scans.add_beside(face, new_face(row, judge), judge.fingerprint)
