"""The statements on people and their enrolled faces, for use inside a transaction."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from partface.store import cache, changes
from partface.store.archive_tables import IN_IDS, ids
from partface.store.database import Database, scalar
from partface.store.names import name_key
from partface.store.records import Record, same_face
from partface.types import Box, Features, Size


@dataclass(frozen=True)
class Enrolment:
    """A face to add under a name, with the features of `record.face()` if they are at hand."""

    name: str
    record: Record
    features: Features | None = None


@dataclass(frozen=True)
class Added:
    """What became of an `Enrolment`."""

    id: int
    name: str
    """As the gallery spells it."""
    new: bool
    """False if the person already had this face."""


@dataclass(frozen=True)
class StoredFace:
    """An enrolled face, without its pixels."""

    id: int
    name: str
    source: str
    box: Box
    size: Size


@contextmanager
def changing(database: Database) -> Iterator[sqlite3.Connection]:
    """A transaction after which the revision differs, if it has changed anything."""
    with database.writing() as db:
        before = db.total_changes
        yield db
        if db.total_changes > before:
            changes.new_revision(db)


def find(db: sqlite3.Connection, name: str) -> int:
    return scalar(db, "SELECT id FROM people WHERE key = ?", name_key(name))


def stored(db: sqlite3.Connection, condition: str, value: object) -> list[StoredFace]:
    rows = db.execute(
        "SELECT faces.id, name, source, x, y, w, h, width, height FROM faces JOIN people ON person = people.id"
        f" WHERE {condition} ORDER BY faces.id",
        [value],
    )
    return [StoredFace(row[0], row[1], row[2].decode(errors="surrogatepass"), row[3:7], row[7:]) for row in rows]


def record(db: sqlite3.Connection, face: int) -> Record | None:
    query = "SELECT source, photo, x, y, w, h, width, height, data FROM faces JOIN crops ON face = id WHERE id = ?"
    row = db.execute(query, [int(face)]).fetchone()
    return Record(row[0].decode(errors="surrogatepass"), row[1], row[2:6], row[6:8], row[8]) if row else None


def admit(db: sqlite3.Connection, name: str) -> int:
    """The person of this name, who may be new."""
    db.execute("INSERT OR IGNORE INTO people VALUES (NULL, ?, ?)", (name_key(name), name))
    return find(db, name)


def add(db: sqlite3.Connection, name: str, enrolment: Enrolment, fingerprint: str) -> Added:
    record, person = enrolment.record, admit(db, name)
    (name,) = db.execute("SELECT name FROM people WHERE id = ?", [person]).fetchone()
    for copy in stored(db, "photo = ?", record.photo):
        if copy.name == name and same_face(copy.box, record.box):
            return Added(copy.id, name, new=False)
    face = db.execute("INSERT INTO crops VALUES (NULL, 1, ?)", [record.crop]).lastrowid or 0
    source = record.source.encode(errors="surrogatepass")  # A path need not be valid Unicode.
    values = (face, person, record.photo, source, *record.box, *record.size)
    db.execute("INSERT INTO faces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
    changes.note(db, person)
    cache.write(db, fingerprint, face, enrolment.features or {})
    return Added(face, name, new=True)


def set_source(db: sqlite3.Connection, face: int, source: str) -> None:
    db.execute("UPDATE faces SET source = ? WHERE id = ?", (source.encode(errors="surrogatepass"), face))


def give(db: sqlite3.Connection, faces: Sequence[int], target: int) -> list[int]:
    """Make these faces one person's. Returns those that the person already had."""
    values = ids(faces, to=target)
    pairs = db.execute(
        "SELECT a.id, a.x, a.y, a.w, a.h, b.x, b.y, b.w, b.h FROM faces a JOIN faces b USING (photo)"
        f" WHERE a.id {IN_IDS} AND +a.person != :to AND +b.person = :to",
        values,
    )
    copies = sorted({row[0] for row in pairs if same_face(row[1:5], row[5:])})
    # A scanned face goes with its template.
    db.execute(f"UPDATE found SET person = :to WHERE template {IN_IDS}", values)
    changes.note_owners(db, faces)
    db.execute(f"UPDATE faces SET person = :to WHERE id {IN_IDS}", values)
    changes.note_owners(db, faces)
    return copies
