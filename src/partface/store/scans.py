"""Writing what a scan has found, and forgetting it."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from partface.store import cache, changes, erasure, rows, tags
from partface.store.archive import feature_of
from partface.store.archive_tables import (
    BEST_PATH,
    IN_IDS,
    SPOKEN_OF,
    Said,
    ScannedFace,
    State,
    has_archive,
    ids,
    scanned,
    touch,
)
from partface.store.database import Database, scalar
from partface.store.earlier import inherit_earlier
from partface.store.records import Record
from partface.types import Array, Box, Sighting


class KnownFile(NamedTuple):
    stamp: str
    """Differs when the file or its sidecars have changed."""
    photo: bytes | None
    """The hash of its content, unless it could not be read."""
    error: str | None
    gone: bool
    """Whether it is kept only for what the user has said of its faces."""
    missing: bool
    """Whether its folder was missing or empty when it was last looked for."""
    inode: int | None = None
    """Only `content` gives it."""


class NewFace(NamedTuple):
    row: Sighting
    """Where it is, without its pixels."""
    record: Record
    point: Array
    was: int | None = None
    """The face that it turns out to be, of the same content or of the file's earlier one."""


@dataclass(frozen=True)
class ScannedFile:
    path: str
    stamp: str
    photo: bytes | None = None
    orientation: int = 1
    error: str | None = None
    """What is wrong with its content."""
    problem: str | None = None
    """What is wrong with this one file, or its tags."""
    faces: Sequence[NewFace] | None = None
    """None if those of its content are known."""
    tags: Mapping[Box, str] = field(default_factory=dict)
    inode: int | None = None
    """The file's number on its disk, which a rename keeps and a copy does not."""
    min_face: int = 0
    """The size below which `faces` were not looked for."""


class ScanWriter:
    """Every call is a transaction of its own."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self) -> None:
        with self._database.writing():
            pass

    def files_under(self, root: str) -> dict[str, KnownFile]:
        """A folder's files at any depth, or one file; for "", all."""
        columns = "path, stamp, hash, coalesce(files.error, photos.error), gone, missing"
        query = f"SELECT {columns} FROM files LEFT JOIN photos ON id = photo"
        with self._database.reading() as db:
            found = db.execute(f"{query} WHERE {_UNDER}", _range(root)) if has_archive(db) else ()
            return {os.fsdecode(path): KnownFile(*rest) for path, *rest in found}

    def min_faces(self) -> dict[bytes, int]:
        """The hash of each content in which small faces have been left out -> the size below which they were."""
        with self._database.reading() as db:
            return dict(db.execute("SELECT hash, min_face FROM photos WHERE min_face"))

    def content(self, photo: bytes) -> tuple[int | None, str | None, dict[str, KnownFile]]:
        """The orientation in which this content was scanned if it was, what is wrong with it, and its files."""
        with self._database.reading() as db:
            row = db.execute("SELECT orientation, error, id FROM photos WHERE hash = ?", [photo]).fetchone()
            if not row:
                return None, None, {}
            files = db.execute(
                "SELECT path, stamp, ?, error, gone, missing, inode FROM files WHERE photo = ?", [photo, row[2]]
            )
            return row[0], row[1], {os.fsdecode(path): KnownFile(*rest) for path, *rest in files}

    def add(self, files: Sequence[ScannedFile], moved: Collection[str], fingerprint: str, again: bool) -> int:
        """Returns how many faces are new. `moved` are the old paths of these files."""
        if not files:
            return 0
        with self._database.writing() as db:
            new = sum(_add(db, file, fingerprint, again) for file in files)
            db.executemany("DELETE FROM files WHERE path = ?", [[os.fsencode(path)] for path in moved])
            touch(db)
        return new

    def add_beside(self, other: int, face: NewFace, fingerprint: str) -> int:
        """Add a face that the user has marked in the same photo as another. Returns its id."""
        with self._database.writing() as db:
            touch(db)
            return _insert(db, scalar(db, "SELECT photo FROM found WHERE id = ?", other), face, fingerprint)

    def set_missing(self, paths: Mapping[str, bool]) -> None:
        if paths:
            with self._database.writing() as db:
                values = [(missing, os.fsencode(path)) for path, missing in paths.items()]
                db.executemany("UPDATE files SET missing = ? WHERE path = ?", values)
                touch(db)

    def finish(self, deleted: Collection[str]) -> None:
        """Drop these files, and erase all content that no file holds, unless the user has spoken of it."""
        with self._database.reading() as db:
            if not (deleted or db.execute(_ORPHANS).fetchone() or tags.unbacked(db) or _moved_templates(db)):
                return
        with rows.changing(self._database) as db:
            paths = [[os.fsencode(path)] for path in deleted]
            db.executemany("UPDATE files SET gone = 1 WHERE path = ?", paths)
            db.executemany(
                f"DELETE FROM files WHERE path = ? AND NOT EXISTS ({SPOKEN_OF} AND photo = files.photo)", paths
            )
            tags.withdraw_unbacked(db)
            _erase_photos(db, [photo for (photo,) in db.execute(_ORPHANS)])
        erasure.shrink(self._database)

    def forget(self, roots: Sequence[str]) -> tuple[int, int]:
        """Erase the files under these paths, with the faces that no other file holds. Returns how many of each."""
        with rows.changing(self._database) as db:
            photos, files = set(), 0
            for root in roots:
                photos |= {photo for (photo,) in db.execute(f"SELECT photo FROM files WHERE {_UNDER}", _range(root))}
                files += db.execute(f"DELETE FROM files WHERE {_UNDER}", _range(root)).rowcount
            held = "SELECT 1 FROM files WHERE photo = ?"  # What was said of a deleted file is still wanted.
            faces = _erase_photos(db, [photo for photo in photos if photo and not scalar(db, held, photo)], traces=True)
        erasure.shrink(self._database)
        return files, faces


_UNDER = "(path = :root OR path BETWEEN :first AND :last)"
_ORPHANS = "SELECT id FROM photos WHERE NOT EXISTS (SELECT 1 FROM files WHERE photo = photos.id)"


def _range(root: str) -> dict[str, bytes]:
    inside = os.fsencode(os.path.join(root, ""))  # noqa: PTH118 - a Path drops the separator
    return {"root": os.fsencode(root), "first": inside, "last": inside + b"\xff" * 4}


def _erase_photos(db: sqlite3.Connection, photos: Sequence[int], traces: bool = False) -> int:
    live = _erase_faces(db, scanned(db, f"photo {IN_IDS}", ids(photos)))
    for table, column in ("files", "photo"), ("photos", "id"):
        db.execute(f"DELETE FROM {table} WHERE {column} {IN_IDS}", ids(photos))
    tags.drop_paths(db)
    for template, path in _moved_templates(db).items():
        rows.set_source(db, template, path)
    erasure.erase(db, [], traces=traces, tables=("files", "photos", "found", "tags"))
    touch(db)
    return live


def _moved_templates(db: sqlite3.Connection) -> dict[int, str]:
    """Each template whose source no longer holds it -> the best file that does."""
    there = "SELECT 1 FROM files WHERE path = source AND files.photo = found.photo AND NOT gone AND NOT missing"
    query = f"SELECT template, source, ({BEST_PATH}) FROM found JOIN faces ON faces.id = template WHERE template > 0"
    found = db.execute(f"{query} AND NOT EXISTS ({there})")
    paths = ((own, source.decode(errors="surrogatepass"), os.fsdecode(path or source)) for own, source, path in found)
    return {own: path for own, source, path in paths if path != source}


def _erase_faces(db: sqlite3.Connection, faces: Sequence[ScannedFace]) -> int:
    """With the templates that were made of them. Returns how many were not erased already."""
    if not faces:
        return 0
    which, live = ids(face.id for face in faces), [face.id for face in faces if face.state != State.ERASED]
    templates = [
        own
        for (own,) in db.execute(
            f"SELECT template FROM found JOIN faces ON faces.id = template AND found.id {IN_IDS}", which
        )
    ]
    db.execute(f"INSERT OR IGNORE INTO due SELECT person FROM found WHERE person > 0 AND id {IN_IDS}", which)
    for table in "rejections", "tags":
        db.execute(f"DELETE FROM {table} WHERE face {IN_IDS}", which)
    db.execute(f"DELETE FROM found WHERE id {IN_IDS}", which)
    if live or templates:
        erasure.erase(db, live + templates, traces=False)
    if templates:
        changes.new_revision(db)
    return len(live)


def _add(db: sqlite3.Connection, file: ScannedFile, fingerprint: str, again: bool) -> int:
    path, new = os.fsencode(file.path), 0
    before = photo = scalar(db, "SELECT ifnull(photo, 0) FROM files WHERE path = ?", path)  # Kept if it is unreadable.
    if file.photo:
        if file.faces is not None:
            db.execute(
                "INSERT INTO photos VALUES (NULL, :hash, :turn, :error, :min_face)"
                " ON CONFLICT (hash) DO UPDATE SET orientation = :turn, error = :error, min_face = :min_face",
                {"hash": file.photo, "turn": file.orientation, "error": file.error, "min_face": file.min_face},
            )
        if not (photo := scalar(db, "SELECT id FROM photos WHERE hash = ?", file.photo)):
            return 0  # It has been forgotten meanwhile, so the next scan reads it.
        new = 0 if file.faces is None else _set_faces(db, photo, file.faces, fingerprint, again)
        if not file.problem:
            tags.follow(db, photo, path, file.tags)
    carried = ids((face.was for face in file.faces or () if face.was), photo=before)
    if before != photo and db.execute(f"{SPOKEN_OF} AND photo = :photo AND NOT id {IN_IDS}", carried).fetchone():
        # The content that was written over counts as a deleted file beside it.
        db.execute(
            "INSERT OR REPLACE INTO files VALUES (?, '', ?, NULL, 1, 0, NULL)", (b"%s (%d)" % (path, before), before)
        )
    db.execute(
        "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, 0, 0, ?)",
        (path, file.stamp, photo or None, file.problem, file.inode),
    )
    return new


def _set_faces(db: sqlite3.Connection, photo: int, faces: Sequence[NewFace], fingerprint: str, again: bool) -> int:
    """Each keeps what was said of the face that it was. So does an earlier face that was not found this time."""
    earlier = {face.id: face for face in scanned(db, "photo = :photo", {"photo": photo})}
    in_place, new = {(face.box, face.frames): face.id for face in earlier.values()}, 0
    for face in faces:
        # A copy of the file may have been read at the same time.
        was = in_place.get((face.record.box, face.row.frames), face.was)
        old = scanned(db, f"id = :id AND NOT (:again AND state = {State.ERASED})", {"id": was, "again": again})
        if old and old[0].id in earlier:
            del earlier[old[0].id]
            columns = "photo, x, y, w, h, width, height, first, last, start, end, confidence, in_clip"
            db.execute(f"UPDATE found SET ({columns}) = ({'?, ' * 12}?) WHERE id = ?", (*_place(photo, face), was))
        elif old:
            _inherit(db, _insert(db, photo, face, fingerprint, old[0].state != State.ERASED), old[0].id)
        else:
            _insert(db, photo, face, fingerprint)
        new += not old
    lost = [old for old in earlier.values() if not scalar(db, f"{SPOKEN_OF} AND id = ?", old.id)]
    _erase_faces(db, lost + [old for old in earlier.values() if again and old.state == State.ERASED])
    return new


def _place(photo: int, face: NewFace) -> tuple[object, ...]:
    when = *(face.row.frames or (None, None)), *(face.row.seconds or (None, None))
    return photo, *face.record.box, *face.record.size, *when, face.row.confidence, face.row.person


def _insert(db: sqlite3.Connection, photo: int, face: NewFace, fingerprint: str, live: bool = True) -> int:
    number = db.execute("INSERT INTO crops VALUES (NULL, ?, ?)", (live, face.record.crop * live)).lastrowid or 0
    unspoken = f"{State.OPEN}, NULL, {Said.OF_FACE}, NULL, NULL"
    db.execute(f"INSERT INTO found VALUES ({'?, ' * 14}{unspoken})", (number, *_place(photo, face)))
    cache.write(db, *feature_of(fingerprint, number, face.point))
    return number


def _inherit(db: sqlite3.Connection, face: int, old: int) -> None:
    words = "state, person, said, tag, template"
    db.execute(f"UPDATE found SET ({words}) = (SELECT {words} FROM found WHERE id = ?) WHERE id = ?", (old, face))
    db.execute("UPDATE found SET template = NULL WHERE id = ?", [old])
    db.execute("INSERT INTO rejections SELECT ?, person, said FROM rejections WHERE face = ?", (face, old))
    db.execute("INSERT INTO tags SELECT ?, hash, path FROM tags WHERE face = ?", (face, old))
    inherit_earlier(db, face, old)
