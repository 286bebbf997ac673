"""Following the photos' face tags. Each speaks once, so whatever the user says afterwards stands."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping

from partface.store import changes, erasure, rows, verdicts
from partface.store.archive_tables import (
    SPOKEN_OF,
    Said,
    ScannedFace,
    State,
    enrolled_twins,
    has_archive,
    name_hash,
    scanned,
)
from partface.store.database import scalar
from partface.store.names import loose_key
from partface.store.records import holds_centre, same_face
from partface.types import Box

_IN_A_FILE = "FROM tags JOIN files USING (path) WHERE face = found.id AND files.photo = found.photo"


def are_followed(db: sqlite3.Connection) -> bool:
    return has_archive(db) and bool(scalar(db, "SELECT 1 FROM photos"))


def follow(db: sqlite3.Connection, photo: int, path: bytes, tags: Mapping[Box, str]) -> None:
    """Note one file's tags, and confirm the faces whose tag is heard for the first time or has been changed."""
    for face in scanned(db, f"photo = :photo AND state != {State.ERASED} AND first IS NULL", {"photo": photo}):
        name = next((name for box, name in tags.items() if holds_centre(box, face.box)), None)
        heard = name is not None and _was_heard(db, face.id, name)
        had_one = db.execute("DELETE FROM tags WHERE face = ? AND path = ?", (face.id, path)).rowcount > 0
        if name is not None:
            db.execute("INSERT INTO tags VALUES (?, ?, ?)", (face.id, name_hash(db, name), path))
            if not heard:
                _hear(db, face, name, changed=had_one)


def unbacked(db: sqlite3.Connection) -> list[int]:
    """The faces that have their name from a tag which none of their files holds any more."""
    files = "SELECT 1 FROM files WHERE files.photo = found.photo AND NOT gone"
    query = (
        f"SELECT id FROM found WHERE person > 0 AND said = {Said.IN_TAG}"
        f" AND NOT EXISTS (SELECT 1 {_IN_A_FILE} AND hash = found.tag)"
        f" AND EXISTS ({files}) AND NOT EXISTS ({files} AND error IS NOT NULL)"
    )
    return [face for (face,) in db.execute(query)]


def withdraw_unbacked(db: sqlite3.Connection) -> None:
    """Each gets the name in another copy's tag, or else none."""
    if not (faces := unbacked(db)):
        return
    people = dict(db.execute("SELECT hash, person FROM retired"))
    people |= {name_hash(db, name): person for person, name in db.execute("SELECT id, name FROM people").fetchall()}
    query = f"SELECT (SELECT min(hash) {_IN_A_FILE}) FROM found WHERE id = ?"
    others = {face: db.execute(query, [face]).fetchone()[0] for face in faces}
    templates = verdicts.clear_person(db, faces)
    for face, tag in others.items():
        if person := people.get(tag):
            _name(db, face, person, tag)
    erasure.erase(db, templates, traces=False)


def drop_paths(db: sqlite3.Connection) -> None:
    """The tags of files that are no longer known stay heard, without their paths."""
    db.execute("UPDATE OR REPLACE tags SET path = x'' WHERE path != x'' AND path NOT IN (SELECT path FROM files)")


def standing_name(db: sqlite3.Connection, photo: bytes, box: Box, name: str) -> str | None:
    """The present name of a tag's person, unless they were removed or the user has overruled the tag."""
    if (person := _person_meant(db, name)) is None:
        return None
    for face in scanned(db, "photo = (SELECT id FROM photos WHERE hash = :hash)", {"hash": photo}):
        if holds_centre(box, face.box) and _was_heard(db, face.id, name) and _named_as(db, photo, face) != person:
            return None
    return str(db.execute("SELECT name FROM people WHERE id = ?", [person]).fetchone()[0]) if person else name


def _named_as(db: sqlite3.Connection, photo: bytes, face: ScannedFace) -> int | None:
    enrolled = (each.name for each in rows.stored(db, "photo = ?", photo) if same_face(each.box, face.box))
    return next((rows.find(db, name) for name in enrolled), face.person if face.state == State.OPEN else None)


def _was_heard(db: sqlite3.Connection, face: int, name: str) -> bool:
    return bool(scalar(db, "SELECT 1 FROM tags WHERE face = ? AND hash = ?", face, name_hash(db, name)))


def _hear(db: sqlite3.Connection, face: ScannedFace, name: str, changed: bool) -> None:
    from_a_tag = face.person is not None and face.said == Said.IN_TAG
    # A tag that is seen for the first time may be older than the user's word.
    if not changed and not from_a_tag and scalar(db, f"{SPOKEN_OF} AND id = ?", face.id):
        return
    if (person := _person_meant(db, name)) is None:
        return
    _name(db, face.id, person := person or rows.admit(db, name), name_hash(db, name))
    if changed or from_a_tag:
        enrolled = [own for twin, own, _ in enrolled_twins(db) if twin == face.id]
        erasure.erase(db, rows.give(db, enrolled, person), traces=False)


def _name(db: sqlite3.Connection, face: int, person: int, tag: int) -> None:
    verdicts.set_person(db, {face: Said.IN_TAG}, person)
    db.execute("UPDATE found SET tag = ? WHERE id = ?", (tag, face))
    changes.new_revision(db)


def _person_meant(db: sqlite3.Connection, name: str) -> int | None:
    """Whatever the case or separators. It is 0 for somebody new, and None if that name has been removed."""
    if person := rows.find(db, name):
        return person
    for person, key in db.execute("SELECT id, key FROM people").fetchall():
        if loose_key(key) == loose_key(name):
            return int(person)
    retired = db.execute("SELECT person FROM retired WHERE hash = ?", [name_hash(db, name)]).fetchone()
    return retired[0] if retired else 0
