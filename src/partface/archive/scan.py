"""Remembering every face under some paths, and reading only what is new or changed."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from partface.archive.links import is_our_link
from partface.archive.points import packed, read_packed, space_of, unpacked
from partface.archive.verdicts import NEAR_COPY
from partface.detection.crops import shrunk
from partface.errors import MediaError, UsageError
from partface.matching.space import Space
from partface.media.inputs import children
from partface.media.sidecars import find_sidecars
from partface.methods.embedding import EmbeddingMethod
from partface.parallel import ordered_map
from partface.pipeline.detect import FaceDetector
from partface.pipeline.encode import encode
from partface.pipeline.inputs import Item, Walker
from partface.pipeline.workers import map_inputs
from partface.store import (
    KnownFile,
    NewFace,
    Record,
    ScannedFace,
    ScannedFile,
    State,
    Store,
    clean_name,
    holds_centre,
    same_face,
)
from partface.types import Array, Box, ScanReport, Sighting, Size

CROP_SIDE = 160
"""The face is then about as large as the networks take it, and its crop some 6 kB."""
COMMIT_FACES, COMMIT_SECONDS = 2000, 1.0
_BOXES_DIFFER = 0.15
"""By this share of its size, when one face is found twice."""
_LAST_RESORT = NEAR_COPY + 1e-3
"""A pair of this likeness is made after all that go by looks."""


def stamp_of(path: str, sidecars: bool = True) -> str:
    """The size and time of a file, and after a space those of its sidecars. Empty if it cannot be looked at."""
    with suppress(OSError, ValueError):
        files = [path, *map(str, find_sidecars(Path(path)))] if sidecars else [path]
        return " ".join(f"{each.st_size}@{each.st_mtime_ns}" for each in map(os.stat, files))
    return ""


def is_as_scanned(path: str, known: KnownFile | None) -> bool:
    """Whether the file itself is, whatever has become of its sidecars."""
    return known is not None and stamp_of(path, sidecars=False) == known.stamp.partition(" ")[0] != ""


class _Looked(NamedTuple):
    file: ScannedFile
    absent: dict[str, KnownFile]
    """Where it may have been moved from."""
    is_new: bool = False
    """Whether its content has never been scanned."""


@dataclass
class Scan:
    """One run. With `again`, every file is read as if it had changed, and faces that were erased come back."""

    store: Store
    detector: FaceDetector
    again: bool
    on_file: Callable[[ScanReport], object]
    report: ScanReport = field(default_factory=ScanReport)
    _known: dict[str, KnownFile] = field(default_factory=dict)
    _min_faces: dict[bytes, int] = field(default_factory=dict)
    _seen: set[str] = field(default_factory=set)
    _moved: set[str] = field(default_factory=set)
    _missing: dict[str, str] = field(default_factory=dict)
    """File -> the missing or empty folder that it is in."""

    def run(self, roots: Sequence[str], executor: Executor | None) -> ScanReport:
        self.store.scans.create()
        self._min_faces = self.store.scans.min_faces()
        for root in roots:
            self._known |= self.store.scans.files_under(root)
        batch: list[ScannedFile] = []
        faces, due = 0, time.monotonic() + COMMIT_SECONDS
        missing_folder = cache(partial(_missing_folder, roots=roots))
        tasks = ordered_map(self._look_up, self._changed(roots))
        for (file, absent, is_new), found in map_inputs(partial(_faces_in, self.detector), tasks, executor):
            batch.append(file if file.faces is None else self._with_faces(file, found, is_new))
            for path, known in absent.items():
                folder = None if known.gone else missing_folder(os.path.dirname(path))  # noqa: PTH120
                if folder and _may_be_unmounted(folder, roots, known, file):
                    self._missing[path] = folder
                elif path not in self._seen:
                    self._moved.add(path)
            self.on_file(self.report)
            if (faces := faces + len(found)) >= COMMIT_FACES or time.monotonic() >= due:
                self._commit(batch)
                batch, faces, due = [], 0, time.monotonic() + COMMIT_SECONDS
        self._commit(batch)
        deleted = self._deleted(missing_folder)
        self._note_missing()
        self.store.scans.finish(deleted)
        return self.report

    def _changed(self, roots: Sequence[str]) -> Iterator[tuple[Item, str]]:
        has_sidecars = cache(_may_have_sidecars)
        with Walker(used={".xmp"}) as walker:
            for item in walker.items([root for root in roots if os.path.lexists(root) or not self._holds(root)]):
                if item.source in self._seen or (item.source not in self._known and is_our_link(item.source)):
                    continue
                if isinstance(item.content, MediaError) and item.source not in self._known:
                    self.report.errors[item.source] = str(item.content)  # It may be a folder, or not there at all.
                    continue
                self._seen.add(item.source)
                known = self._known.get(item.source)
                stamp = stamp_of(item.source, has_sidecars(item.source[: item.source.rfind(os.sep) + 1]))
                if not known or known.gone or not stamp or known.stamp != stamp or self._is_due(known.photo):
                    yield item, stamp
                    continue
                self.report.unchanged += 1
                self.report.errors |= {item.source: known.error} if known.error else {}
                self.on_file(self.report)

    def _is_due(self, photo: bytes | None) -> bool:
        """Whether known content is to be read all the same, as when it may hold faces that were left out."""
        return self.again or self._min_faces.get(photo or b"", 0) > self.detector.min_face

    def _min_face_for(self, path: str, photo: bytes | None) -> int:
        """No higher than before in this file or this known content, whose small faces would lose what was said."""
        held = self._known[path].photo if path in self._known else None
        earlier = [self._min_faces.get(each, 0) for each in (photo, held) if each and not self.again]
        return int(min([self.detector.min_face, *earlier]))  # SQLite would keep a NumPy number as bytes.

    def _holds(self, root: str) -> bool:
        return any(path == root or path.startswith(root + os.sep) for path in self._known)

    def _look_up(self, changed: tuple[Item, str]) -> tuple[_Looked, list[Item]]:
        """What can be told without decoding, and what there is to decode."""
        (item, stamp), path = changed, changed[0].source
        item = item if item.kind == "clip" else item.read()
        try:
            file = ScannedFile(path, stamp, item.digest(), 1 if item.kind == "clip" else item.open().orientation)
        except MediaError as error:
            # With no stamp, it is tried again next time.
            return _Looked(ScannedFile(path, "", problem=str(error)), {}), []
        file, photo = _with_tags(replace(file, inode=_inode_of(path)), item), file.photo or b""
        orientation, damage, paths = self.store.scans.content(photo)
        absent = {} if path in paths else {other: known for other, known in paths.items() if not os.path.lexists(other)}
        if orientation == file.orientation and not self._is_due(photo):
            faces = self.store.archive.faces_in(photo) if file.tags else []
            if all(any(holds_centre(box, face.box) for face in faces) for box in file.tags):
                return _Looked(replace(file, error=damage), absent), []
        is_new = orientation is None
        min_face = self._min_face_for(path, None if is_new else photo)
        tagged = [replace(item, box=box) for box in file.tags]  # The user has named these, however small.
        looked = _Looked(replace(file, faces=[], min_face=min_face), absent, is_new)
        return looked, [replace(item, min_face=min_face), *tagged]

    def _with_faces(self, file: ScannedFile, found: Sequence[NewFace | MediaError], is_new: bool) -> ScannedFile:
        """Each face with the earlier one that it is: in the same content, or else in what the file held before."""
        faces, known = [face for face in found if isinstance(face, NewFace)], self._known.get(file.path)
        own = [] if is_new else self.store.archive.faces_in(file.photo or b"")
        earlier = own or (self.store.archive.faces_in(known.photo) if known and known.photo else [])
        if earlier and faces:
            judge = self.detector.recogniser.judge
            old = read_packed(self.store, judge, [face.id for face in earlier])
            faces = _followed(faces, earlier, old, space_of(judge), same_content=bool(own))
        return replace(file, faces=faces, error=next((str(e) for e in found if isinstance(e, MediaError)), None))

    def _commit(self, files: Sequence[ScannedFile]) -> None:
        fingerprint = self.detector.recogniser.judge.fingerprint
        self.report.faces += self.store.scans.add(files, self._moved, fingerprint, self.again)
        self.report.read += len(files)
        self.report.dropped += len(self._moved)
        self.report.errors |= {file.path: why for file in files if (why := file.problem or file.error)}
        self._seen |= self._moved
        self._moved = set()

    def _deleted(self, missing_folder: Callable[[str], str | None]) -> list[str]:
        """The files that are gone from a folder that is there. A missing or empty one may be an unmounted drive."""
        deleted = []
        for path in (path for path, file in self._known.items() if path not in self._seen and not file.gone):
            if folder := missing_folder(os.path.dirname(path)):  # noqa: PTH120
                self._missing[path] = folder
            elif not os.path.lexists(path):
                deleted.append(path)
        self.report.dropped += len(deleted)
        return deleted

    def _note_missing(self) -> None:
        now = {path: folder for path, folder in self._missing.items() if path not in self._seen}
        before = {path for path, file in self._known.items() if file.missing}
        self.store.scans.set_missing({path: path in now for path in before ^ now.keys()})
        self.report.missing = sorted(set(now.values()))


def _followed(
    faces: Sequence[NewFace], earlier: Sequence[ScannedFace], old: Array, space: Space, same_content: bool
) -> list[NewFace]:
    """Paired with the earlier faces by their looks. In the same content, and for an erased face, its place will do."""
    new = np.stack([face.point for face in faces], dtype=np.float32)
    likeness, followed = unpacked(new, space)[0].directions @ unpacked(old, space)[0].directions.T, list(faces)
    for (row, face), (column, other) in product(enumerate(faces), enumerate(earlier)):
        place = _scaled(other.box, other.size, face.record.size)
        in_place = face.row.frames == other.frames and place is not None and same_face(face.record.box, place)
        likeness[row, column] += 2 * (in_place and (same_content or other.state == State.ERASED))
        if other.state == State.ERASED and not other.frames and _may_be_cut_from(face.record, other):
            likeness[row, column] = max(likeness[row, column], _LAST_RESORT)
    while likeness.max() > NEAR_COPY:
        row, column = divmod(int(likeness.argmax()), len(earlier))
        followed[row], likeness[row], likeness[:, column] = faces[row]._replace(was=earlier[column].id), 0, 0
    return followed


def _may_be_cut_from(face: Record, old: ScannedFace) -> bool:
    """Cropping a picture and turning it by quarters leave a face as large as it was, and widen none of its margins."""
    slack, margins, before = (
        _BOXES_DIFFER * max(old.box[2:]),
        _margins(face.box, face.size),
        _margins(old.box, old.size),
    )
    as_large = (np.abs(np.sort(face.box[2:]) - np.sort(old.box[2:])) <= slack).all()
    return bool(as_large) and any((margins <= np.roll(before, turns) + slack).all() for turns in range(4))


def _margins(box: Box, size: Size) -> Array:
    """Clockwise from the left."""
    x, y, width, height = box
    return np.array([x, y, size[0] - x - width, size[1] - y - height])


def _scaled(box: Box, size: Size, to: Size) -> Box | None:
    """Where a box is once its picture is resized. Other proportions mean that it was cropped or turned."""
    if not math.isclose(size[0] * to[1], size[1] * to[0], rel_tol=0.02):
        return None
    x, y, width, height = (round(side * to[0] / size[0]) for side in box)
    return x, y, width, height


def _may_have_sidecars(folder: str) -> bool:
    """One listing spares four look-ups for each file."""
    with suppress(OSError, ValueError):
        return any(name[-4:].lower() == ".xmp" for name in os.listdir(folder))  # noqa: PTH208
    return True


def _has_files(folder: str) -> bool:
    with suppress(MediaError):
        return bool(children(folder))
    return False


def _missing_folder(folder: str, roots: Sequence[str]) -> str | None:
    """The topmost missing or empty folder that this one is or is in, going no higher than a root."""
    if _has_files(folder):
        return None
    while folder not in roots and (parent := os.path.dirname(folder)) != folder and not _has_files(parent):  # noqa: PTH120
        folder = parent
    return folder


def _may_be_unmounted(folder: str, roots: Sequence[str], known: KnownFile, copy: ScannedFile) -> bool:
    """A renamed folder is no longer asked for, leaves no empty one behind, and keeps its files' times.

    So may a backup. Outside the scanned folders, the file must therefore also be the very same one on its disk.
    """
    if folder in roots or os.path.lexists(folder) or known.stamp.split()[:1] != copy.stamp.split()[:1]:
        return True
    return known.inode not in (None, copy.inode) and not any(map(Path(folder).is_relative_to, roots))


def _inode_of(path: str) -> int | None:
    with suppress(OSError):
        return Path(path).stat().st_ino % 2**63  # Some disks have numbers that are too large for SQLite.
    return None


def _with_tags(file: ScannedFile, item: Item) -> ScannedFile:
    """Tags that cannot be read are an error, but the faces are remembered all the same."""
    from partface.media.tags import read_tags  # Its XML library would slow a scan that finds nothing new.

    try:
        tags = [] if item.kind == "clip" else read_tags(file.path, item.open())
        return replace(file, tags={tag.box: clean_name(tag.name) for tag in tags})
    except (MediaError, UsageError) as error:
        return replace(file, problem=f"its face tags were not read: {error}")


def _faces_in(detector: FaceDetector, items: Sequence[Item]) -> Iterator[NewFace | MediaError]:
    """Those of a file, and of its tags' boxes where the detector sees none."""

    def rows_of(item: Item) -> Iterator[Sighting]:
        return replace(detector, min_face=item.min_face).rows(item)

    rows, judge = list(rows_of(items[0])), detector.recogniser.judge
    for tagged in items[1:]:
        if not _has_face_at(rows, tagged.box):
            rows += [row for row in rows_of(tagged) if row.faces and not _has_face_at(rows, row.box)]
    for row in encode(rows, judge):
        if row.error:
            yield MediaError(row.error)
        elif row.probe:
            yield new_face(row, judge)


def new_face(row: Sighting, judge: EmbeddingMethod) -> NewFace:
    """Of an encoded row. A track keeps the crop of its best face, and the box of its first."""
    assert row.probe and row.box
    record = replace(Record.of(shrunk(row.portrait or row.faces[0], CROP_SIDE), "", b"", compact=True), box=row.box)
    return NewFace(
        replace(row, faces=(), probe=None, path=None, portrait=None),
        record,
        packed(row.probe.features, space_of(judge)),
    )


def _has_face_at(rows: Sequence[Sighting], box: Box | None) -> bool:
    return any(row.box and box and holds_centre(row.box, box) for row in rows)
