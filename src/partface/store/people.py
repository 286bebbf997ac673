"""The store: everything that can be asked of a gallery file, or done to it."""

from __future__ import annotations

import json
import operator
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from partface.errors import GalleryError
from partface.store import archive_tables, cache, changes, erasure, rows
from partface.store.archive import ArchiveReader
from partface.store.database import MEMORY, Database, MemoryDatabase, UnwritableError, scalar
from partface.store.names import advice_on, clean_name, name_key
from partface.store.roll import Roll
from partface.store.rows import Added, Enrolment, StoredFace
from partface.store.scans import ScanWriter
from partface.store.snapshot import Snapshot, StaleError
from partface.store.verdicts import VerdictWriter
from partface.types import Face, Features

Result = TypeVar("Result")
Encode = Callable[[Iterable[Face], int], Iterable["Features"]]
"""Given faces and how many they are, yields the features of each in order."""

CACHE_BATCH = 256
"""How many faces' features are written at once, and so the most work that an interruption loses."""


class Store:
    """One gallery file. Every call is a transaction of its own, safe beside other threads and processes.

    Nothing stays open between calls, except within `kept_open`. The first write creates the file; until then it reads
    as empty.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._database = MemoryDatabase() if os.fspath(path) == MEMORY else Database(self.path)
        self._database.exists()
        self.archive, self.scans = ArchiveReader(self._database), ScanWriter(self._database)
        self.verdicts = VerdictWriter(self._database)
        self.kept_open = self._database.kept_open

    def exists(self) -> bool:
        """Whether there is a file yet."""
        return self._database.exists()

    def existing(self) -> Store:
        """This store, if its file is there."""
        if not self.exists():
            raise GalleryError(f"There is no gallery at {self.path}. Enrol somebody or scan a folder to make one.")
        return self

    def identity(self) -> str:
        """Random, and the same for all the gallery's life."""
        with self._database.reading() as db:
            query = "SELECT id FROM identity" if scalar(db, "PRAGMA user_version") > 1 else "SELECT revision FROM state"
            return f"{scalar(db, query) % 2**64:016x}"

    def retrying(self, action: Callable[[], Result]) -> Result:
        """Do something with a snapshot, and do it again if a face is removed meanwhile."""
        while True:
            revision = self.revision()
            try:
                return action()
            except StaleError:
                if self.revision() == revision:
                    raise

    def revision(self) -> int:
        """A number that differs after anybody has changed the people, faces or calibrations."""
        return self._database.polled(changes.revision)

    def people(self) -> dict[str, int]:
        """Name -> number of faces, in the order of the names."""
        with self._database.reading() as db:
            counted = "SELECT key, name, (SELECT count(*) FROM faces WHERE person = people.id) FROM people"
            found = db.execute(f"{counted} WHERE {archive_tables.listed(db)}")
            return {name: count for _, name, count in sorted(found, key=lambda row: (row[0].casefold(), row[0]))}

    def names(self) -> list[str]:
        """Those of `people`, and of anybody who is kept only for a rejection or an undo."""
        with self._database.reading() as db:
            return [name for (name,) in db.execute("SELECT name FROM people")]

    def faces(self, name: str) -> list[StoredFace]:
        """One person's faces, oldest first."""
        with self._database.reading() as db:
            return rows.stored(db, "person = ?", self._person(db, name))

    def portraits(self) -> dict[str, int]:
        """Name -> the id of their oldest face."""
        with self._database.reading() as db:
            return dict(
                db.execute("SELECT name, min(faces.id) FROM people JOIN faces ON person = people.id GROUP BY person")
            )

    def name_now(self, name: str, faces: Sequence[int]) -> str | None:
        """What the person who had this name and these faces is called now, unless they have been removed."""
        with self._database.reading() as db:
            if rows.find(db, name):
                return name
            return next(
                (
                    face.name
                    for face in rows.stored(db, "faces.id IN (SELECT value FROM json_each(?))", json.dumps(faces))
                ),
                None,
            )

    def has(self, name: str) -> bool:
        """Whether anybody is called so."""
        with self._database.reading() as db:
            return _is_listed(db, rows.find(db, name))

    def ids_of(self, name: str) -> set[int]:
        """Those of one person's faces, and none if nobody has that name."""
        with self._database.reading() as db:
            return {face for (face,) in db.execute("SELECT id FROM faces WHERE person = ?", [rows.find(db, name)])}

    def face(self, face_id: int) -> Face:
        """An enrolled or scanned face with its pixels."""
        face_id = operator.index(face_id)  # It may be NumPy's.
        with self._database.reading() as db:
            record = rows.record(db, face_id) if abs(face_id) < 2**63 else None
        if (record := record or self.archive.records([face_id] * (abs(face_id) < 2**63)).get(face_id)) is None:
            raise StaleError(f"{self.path} has no face {face_id}.")
        return record.face()

    def faces_in(self, photo: bytes) -> list[StoredFace]:
        """The faces already enrolled from the photo with this `photo_hash`."""
        if not self._database.is_there():  # Making empty tables for each photo would slow the first run.
            return []
        with self._database.reading() as db:
            return rows.stored(db, "photo = ?", photo)

    def add(
        self, enrolments: Sequence[Enrolment], fingerprint: str = "", moves: Mapping[int, str] | None = None
    ) -> list[Added]:
        """Give each face in `moves` to the person named, and then add the enrolments: all of that, or none."""
        names = [clean_name(enrolment.name) for enrolment in enrolments]
        if not enrolments and not moves:
            return []
        with rows.changing(self._database) as db:
            if moves:
                copies = [copy for face, to in moves.items() for copy in rows.give(db, [face], rows.admit(db, to))]
                erasure.erase(db, copies, traces=False)
            added = [rows.add(db, name, each, fingerprint) for name, each in zip(names, enrolments, strict=True)]
            pairs = zip(added, enrolments, strict=True)
            _adopt(db, {face.id: each.record.source for face, each in pairs if not face.new})
            return added

    def adopt(self, sources: Mapping[int, str]) -> None:
        """Those of these faces that the archive chose become enrolments of their own, from these paths."""
        if sources and self.archive.any_template(sources):
            with rows.changing(self._database) as db:
                _adopt(db, sources)

    def remove(self, name: str, face_id: int | None = None, scanned: Collection[int] = ()) -> int:
        """Erase a person with these `scanned` faces, or one of their enrolled faces. Returns how many faces went."""
        self.faces(name)  # Refuses before a write can create the file.
        with rows.changing(self._database) as db:
            person = self._person(db, name)
            faces = [face.id for face in rows.stored(db, "person = ?", person)]
            if face_id is not None and face_id not in faces:
                raise GalleryError(f"{name} has no face {face_id}. List their faces to see the ids.")
            twins = {own: face for face, own, _ in archive_tables.enrolled_twins(db)}
            if face_id is None:
                archive_tables.drop_person(db, name, person, scanned)
            elif face_id in twins:
                db.execute("UPDATE found SET person = NULL WHERE id = ?", [twins[face_id]])
                db.execute("INSERT OR IGNORE INTO due VALUES (?)", [person])  # Another confirmed face may step in.
            gone = [*faces, *scanned] if face_id is None else [face_id]
            erasure.erase(db, gone, tables=["tags"])
        erasure.shrink(self._database)
        return len({twins.get(face, face) for face in gone})

    def rename(self, old: str, new: str, merge: bool = False) -> None:
        """Give a person another name; with `merge`, one that somebody has, who then gets their faces."""
        new = clean_name(new)
        self.faces(old)
        with rows.changing(self._database) as db:
            person, target = self._person(db, old), rows.find(db, new)
            archive_tables.retire(db, old, target or person)
            if target in (0, person):
                db.execute("UPDATE people SET key = ?, name = ? WHERE id = ?", (name_key(new), new, person))
                changes.note(db, person)
                erasure.erase(db, [])
            elif merge or not _is_listed(db, target):
                archive_tables.hand_over(db, person, target)
                erasure.erase(db, rows.give(db, [face.id for face in rows.stored(db, "person = ?", person)], target))
            else:
                raise GalleryError(f"{new} is already in {self.path}. If they are one person, merge them (--merge).")

    def calibration(self, key: str) -> dict[str, Any] | None:
        """What `set_calibration` kept under this key, such as a method's fingerprint."""
        with self._database.reading() as db:
            row = db.execute("SELECT json FROM calibrations WHERE key = ?", [key]).fetchone()
            return json.loads(row[0]) if row else None

    def calibration_keys(self) -> list[str]:
        """The keys under which something other than an empty table is kept."""
        with self._database.reading() as db:
            return [key for (key,) in db.execute("SELECT key FROM calibrations WHERE json != '{}'")]

    def set_calibration(self, key: str, calibration: Mapping[str, Any]) -> None:
        """Keep a small table of measurements. It outlives removals, so it must hold no names or features."""
        text = json.dumps(dict(calibration))
        with rows.changing(self._database) as db:
            db.execute("INSERT OR REPLACE INTO calibrations VALUES (?, ?)", (key, text))

    def enrolled(self, fingerprint: str, encode: Encode, earlier: Snapshot | None = None) -> Snapshot:
        """Everybody now enrolled. Features that the cache lacks are made first, and cached if the file allows.

        With an `earlier` snapshot for the same fingerprint, only the people who have changed since are read.
        """
        while True:
            with self._database.reading() as db:
                revision = changes.revision(db)
                changed = changes.since(db, earlier.revision) if earlier and not earlier.uncached else None
                roll = Roll.read(db, changed)
                lacking = cache.lacking(db, fingerprint, roll.ids)
            if earlier and changed is not None:
                roll = earlier.roll.patched(changed, roll)
            try:
                uncached = self._fill_cache(fingerprint, lacking, encode) if lacking else {}
                return Snapshot(roll, revision, changed, self._database, fingerprint, uncached)
            except StaleError as error:
                # Somebody has removed a face meanwhile: start again, with what was cached so far.
                if self.revision() == revision:
                    raise self._database.damaged("a face has no picture") from error

    def _fill_cache(self, fingerprint: str, faces: list[int], encode: Encode) -> dict[int, Features]:
        """Encode and cache these faces. Returns the features that could not be written."""
        encoded = zip(faces, encode(map(self.face, faces), len(faces)), strict=True)
        if not fingerprint:
            return dict(encoded)
        while batch := dict(islice(encoded, CACHE_BATCH)):
            try:
                with self._database.writing() as db:
                    for face, features in batch.items():
                        cache.write(db, fingerprint, face, features)
            except UnwritableError:
                return batch | dict(encoded)
        return {}

    def _person(self, db: sqlite3.Connection, name: str) -> int:
        if person := rows.find(db, name):
            return person
        advice = advice_on(name, [known for (known,) in db.execute("SELECT name FROM people")])
        raise GalleryError(f"Nobody in {self.path} is called {name}. {advice}")


def _is_listed(db: sqlite3.Connection, person: int) -> bool:
    return bool(scalar(db, f"SELECT 1 FROM people WHERE id = ? AND {archive_tables.listed(db)}", person))


def _adopt(db: sqlite3.Connection, sources: Mapping[int, str]) -> None:
    for face, source in sources.items():
        if db.execute("UPDATE found SET template = NULL WHERE template = ?", [face]).rowcount:
            rows.set_source(db, face, source)
