"""Reading the archive, and keeping what is worked out from it: features and groups."""

from __future__ import annotations

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from partface.store import cache, rows, tags
from partface.store.archive_tables import (
    BEST_PATH,
    IN_IDS,
    SPOKEN_OF,
    Said,
    ScannedFace,
    State,
    enrolled_twins,
    has_archive,
    ids,
    listed,
    scanned,
)
from partface.store.database import Database, UnwritableError, scalar
from partface.store.records import Record
from partface.types import Array, Box

_FEATURE = "point"
_MOST_SHOWN = 4_000_000
"""Once the listed groups hold this many faces in all, those of earlier listings are dropped."""


class Standing(NamedTuple):
    """Every face that is not erased, as (n,) arrays in the order of their ids."""

    ids: Array
    photo: Array
    state: Array
    person: Array
    """Whom it was confirmed as, or 0."""
    present: Array
    """Whether a file holds it."""


class Words(NamedTuple):
    """What the user has said, apart from the confirmations in each face's own row."""

    names: dict[int, str]
    enrolled: dict[int, int]
    """Scanned face -> the person under whom it is enrolled."""
    rejections: list[tuple[int, int]]
    """Face and person."""
    listed: list[str]
    """The names of those who have a face."""


class ArchiveReader:
    """Every call is a transaction of its own. A gallery without an archive reads as an empty one."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def revision(self) -> tuple[int, ...]:
        """Differs after any change to the archive or to the people. It is empty if nothing has been scanned."""
        return self._database.polled(_revision)

    def standing(self) -> Standing:
        with self._database.reading() as db:
            if not has_archive(db):
                return Standing._make([*np.empty((4, 0), int), np.empty(0, bool)])
            columns = cache.integers(db, "id photo state ifnull(person,0)", f"found WHERE state != {State.ERASED}")
            (present,) = cache.integers(db, "photo", "files WHERE NOT gone")
        faces, photo, state, person = columns[:, np.argsort(columns[0])]
        return Standing(faces, photo, state, person, np.isin(photo, present))

    def words(self) -> Words:
        with self._database.reading() as db:
            names = dict(db.execute("SELECT id, name FROM people"))
            shown = [name for (name,) in db.execute(f"SELECT name FROM people WHERE {listed(db)}")]
            if not has_archive(db):
                return Words(names, {}, [], shown)
            enrolled = {face: person for face, _, person in enrolled_twins(db)}
            return Words(names, enrolled, db.execute("SELECT face, person FROM rejections").fetchall(), shown)

    def rejected_alone(self, name: str) -> list[int]:
        """The faces that were refused this name one by one."""
        with self._database.reading() as db:
            query = f"SELECT face FROM rejections WHERE person = ? AND said = {Said.OF_FACE}"
            return [face for (face,) in db.execute(query, [rows.find(db, name)])]

    def confirmed_unseen(self, name: str) -> list[int]:
        """The faces that have this name from a group or a tag."""
        with self._database.reading() as db:
            query = f"SELECT id FROM found WHERE person = ? AND said != {Said.OF_FACE}"
            return [face for (face,) in db.execute(query, [rows.find(db, name)])]

    def tracks_spoken_of(self, enrolled: Iterable[int]) -> list[int]:
        """Those that the user has confirmed, rejected or ignored in the clips that these faces were enrolled from."""
        clips = f"SELECT photos.id FROM faces JOIN photos ON hash = faces.photo WHERE faces.id {IN_IDS}"
        with self._database.reading() as db:
            condition = f"photo IN ({clips}) AND first NOT NULL AND EXISTS ({SPOKEN_OF} AND id = track.id)"
            query = f"SELECT id FROM found track WHERE state != {State.ERASED} AND {condition}"
            return [face for (face,) in db.execute(query, ids(enrolled))] if has_archive(db) else []

    def any_template(self, enrolled: Iterable[int]) -> bool:
        """Whether any of these enrolled faces was chosen from the archive."""
        with self._database.reading() as db:
            query = f"SELECT 1 FROM found WHERE template {IN_IDS}"
            return has_archive(db) and bool(db.execute(query, ids(enrolled)).fetchone())

    def tagged_as(self, photo: bytes, box: Box, name: str) -> str | None:
        """Whom a tag stands for after all that the user has said since it was scanned, if anybody."""
        with self._database.reading() as db:
            return tags.standing_name(db, photo, box, name) if tags.are_followed(db) else name

    def faces(self, faces: Sequence[int]) -> list[ScannedFace]:
        """Those of these that are not erased, in the order of their ids."""
        with self._database.reading() as db:
            return scanned(db, f"id {IN_IDS} AND state != {State.ERASED}", ids(faces)) if has_archive(db) else []

    def faces_in(self, photo: bytes) -> list[ScannedFace]:
        """All that were found in the photo with this hash, erased ones too."""
        with self._database.reading() as db:
            return scanned(db, "photo = (SELECT id FROM photos WHERE hash = :hash)", {"hash": photo})

    def paths(self, photos: Sequence[int]) -> dict[int, list[str]]:
        """Photo -> the files that hold it. Those in a missing folder count only if there are no others."""
        paths = defaultdict(list)
        with self._database.reading() as db:
            there = "SELECT 1 FROM files b WHERE b.photo = a.photo AND NOT b.gone AND NOT b.missing"
            query = f"SELECT photo, path FROM files a WHERE photo {IN_IDS} AND NOT gone"
            query += f" AND NOT (missing AND EXISTS ({there}))"
            for photo, path in db.execute(query, ids(photos)) if photos else ():
                paths[photo].append(os.fsdecode(path))
        return dict(paths)

    def records(self, faces: Sequence[int]) -> dict[int, Record]:
        """With their crops, of those that are not erased."""
        query = (
            f"SELECT found.id, ({BEST_PATH}), hash, x, y, w, h, width, height,"
            " data FROM found JOIN photos ON photos.id = photo JOIN crops ON face = found.id"
            f" WHERE live AND found.id {IN_IDS}"
        )
        with self._database.reading() as db:
            found = db.execute(query, ids(faces)) if has_archive(db) else ()
            return {r[0]: Record(os.fsdecode(r[1] or b""), r[2], r[3:7], r[7:9], r[9]) for r in found}

    def features(self, fingerprint: str, faces: Array) -> tuple[Array, Array] | None:
        """(n, d) for distinct faces, and (n,) which of them have any, unless none has."""
        with self._database.reading() as db:
            return cache.read_stacked(db, _apart(fingerprint), _FEATURE, faces)

    def keep_features(self, fingerprint: str, features: Mapping[int, Array]) -> None:
        """If the file allows."""
        with suppress(UnwritableError), self._database.writing() as db:
            for face, array in features.items():
                cache.write(db, *feature_of(fingerprint, face, array))

    def clustering(self, fingerprint: str) -> Array:
        """(2, n) the faces that were last gathered by person, ascending, and the first face of each one's person."""
        with self._database.reading() as db:
            query = "SELECT faces FROM clustering WHERE fingerprint = ?"
            row = db.execute(query, [fingerprint]).fetchone() if has_archive(db) else None
        return np.frombuffer(row[0] if row else b"", "<i8").reshape(2, -1)

    def keep_clustering(self, fingerprint: str, faces: Array) -> None:
        with suppress(UnwritableError), self._database.writing() as db:
            db.execute("DELETE FROM clustering")
            db.execute("INSERT INTO clustering VALUES (?, ?)", (fingerprint, faces.astype("<i8").tobytes()))

    def shown(self, group: str) -> list[int]:
        """The faces that were listed under a group's id, if that is known."""
        with self._database.reading() as db:
            row = db.execute("SELECT faces FROM shown WHERE name = ?", [group]).fetchone() if has_archive(db) else None
        faces: list[int] = np.frombuffer(row[0] if row else b"", "<i8").tolist()
        return faces

    def keep_shown(self, groups: Mapping[str, Array]) -> None:
        with self._database.reading() as db:
            known = {name for (name,) in db.execute("SELECT name FROM shown")} if has_archive(db) else set()
        if new := [(name, faces.astype("<i8").tobytes()) for name, faces in groups.items() if name not in known]:
            with suppress(UnwritableError), self._database.writing() as db:
                db.executemany("INSERT OR IGNORE INTO shown VALUES (?, ?)", new)
                if scalar(db, "SELECT sum(length(faces)) / 8 FROM shown") > _MOST_SHOWN:
                    db.executemany("DELETE FROM shown WHERE name = ?", [[name] for name in known - groups.keys()])


def _revision(db: sqlite3.Connection) -> tuple[int, ...]:
    if not (has_archive(db) and scalar(db, "SELECT 1 FROM photos")):
        return ()
    return tuple(db.execute("SELECT id, archive_revision, revision FROM identity, state").fetchone())


def feature_of(fingerprint: str, face: int, array: Array) -> tuple[str, int, dict[str, Array]]:
    """The arguments of `cache.write` for a scanned face."""
    return _apart(fingerprint), face, {_FEATURE: array}


def _apart(fingerprint: str) -> str:
    """In tables of their own, so that reading the enrolled faces' features passes over none of them."""
    return f"archive {fingerprint}"
