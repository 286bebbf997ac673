"""The log of whose name or faces have changed, by which a running program reads only those people again."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable

import numpy as np

from partface.store.archive_tables import IN_IDS, ids
from partface.store.database import scalar
from partface.types import Array

KEPT = 10_000
"""A program that is more steps behind reads everybody."""


def note(db: sqlite3.Connection, person: int) -> None:
    db.execute("INSERT INTO changes VALUES (NULL, ?, NULL)", [person])


def note_owners(db: sqlite3.Connection, faces: Iterable[int]) -> None:
    """Of those among these faces that are enrolled, before they are moved or erased."""
    db.execute(f"INSERT INTO changes SELECT DISTINCT NULL, person, NULL FROM faces WHERE id {IN_IDS}", ids(faces))


def revision(db: sqlite3.Connection) -> int:
    return scalar(db, "SELECT revision FROM state")


def new_revision(db: sqlite3.Connection) -> None:
    db.execute("UPDATE state SET revision = random()")  # Random, so that another file moved to this path differs too.
    step = db.execute("INSERT INTO changes SELECT NULL, NULL, revision FROM state").lastrowid or 0
    db.execute("DELETE FROM changes WHERE step <= ?", [step - KEPT])


def since(db: sqlite3.Connection, earlier: int) -> Array | None:
    """(n,) the people who have changed, ascending, or None if the log does not reach back to that revision."""
    latest = "SELECT step FROM changes WHERE revision = ? ORDER BY step DESC LIMIT 1"
    if scalar(db, "PRAGMA user_version") < 3 or not (step := scalar(db, latest, earlier)):
        return None
    query = "SELECT DISTINCT person FROM changes WHERE step > ? AND person NOT NULL ORDER BY person"
    return np.array([person for (person,) in db.execute(query, [step])], np.int64)
