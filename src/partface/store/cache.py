"""The feature cache: a table for each fingerprint and key, so that one key of every face is one short scan."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from partface.errors import UsageError
from partface.store.archive_tables import IN_IDS, ids
from partface.store.database import scalar
from partface.types import Array, Features

Row = tuple[int, str, bytes]
"""A face, its array's layout such as `<f4 25 64`, and that array's bytes."""


def tables(db: sqlite3.Connection, fingerprint: str | None = None) -> list[str]:
    """The tables of one fingerprint, or of all."""
    found = db.execute(
        "SELECT id FROM features WHERE fingerprint = coalesce(?, fingerprint) ORDER BY id", [fingerprint]
    )
    return [f"feature_{number:d}" for (number,) in found]


def write(db: sqlite3.Connection, fingerprint: str, face: int, features: Features) -> None:
    """Cache a face's features, unless somebody has removed it or cached them meanwhile."""
    if not scalar(db, "SELECT live FROM crops WHERE face = ?", face):
        return
    for key, array in features.items():
        if array.dtype.kind not in "biuf":
            raise UsageError(f"Features must be numeric, and {key!r} is {array.dtype}.")
        table = _table(db, fingerprint, key) or _new_table(db, fingerprint, key)
        layout = " ".join(map(str, (array.dtype.str, *array.shape)))
        db.execute(f"INSERT OR IGNORE INTO {table} VALUES (?, 1, ?, ?)", (face, layout, array.tobytes()))


def lacking(db: sqlite3.Connection, fingerprint: str, faces: Array) -> list[int]:
    """Those that have no features, ascending. All of a face's keys are written together, so any one of them tells."""
    first = tables(db, fingerprint)[:1]
    cached = f"WHERE NOT EXISTS (SELECT 1 FROM {first[0]} WHERE face = value)" if first else ""
    return sorted(face for (face,) in db.execute(f"SELECT value FROM json_each(:ids) {cached}", ids(faces)))


def read(db: sqlite3.Connection, fingerprint: str, key: str, faces: Array) -> dict[int, Array]:
    """Face -> read-only array. Removed faces have none."""
    return {face: np.ndarray(*_layout(layout), data) for face, layout, data in _rows(db, fingerprint, key, faces)}


def read_stacked(db: sqlite3.Connection, fingerprint: str, key: str, faces: Array) -> tuple[Array, Array] | None:
    """(faces, ...) arrays, of 0 where a face has none, and which have one; None unless there are some, of one shape.

    This takes half the time and memory of an array for each face.
    """
    rows = _rows(db, fingerprint, key, faces)
    order, filled, stack, layout = np.argsort(faces), np.zeros(len(faces), bool), None, None
    ascending = faces[order]
    while chunk := list(islice(rows, 256)):
        found, layouts, data = zip(*chunk, strict=True)
        layout = layout or layouts[0]
        if layouts.count(layout) < len(chunk):
            return None
        shape, dtype = _layout(layout)
        stack = np.zeros((len(faces), *shape), dtype) if stack is None else stack
        places = order[np.searchsorted(ascending, found)]
        stack[places], filled[places] = np.frombuffer(b"".join(data), dtype).reshape(len(chunk), *shape), True
    return None if stack is None else (stack, filled)


def integers(db: sqlite3.Connection, columns: str, table: str, values: Mapping[str, object] | None = None) -> Array:
    """(columns, rows) of a whole table, many times faster than a Python tuple for each row."""
    lists = ", ".join(f"coalesce(group_concat({column}), '')" for column in columns.split())
    texts = db.execute(f"SELECT {lists} FROM {table}", values or {}).fetchone()
    return np.array([np.fromstring(text, np.int64, sep=",") for text in texts])


def _rows(db: sqlite3.Connection, fingerprint: str, key: str, faces: Array) -> Iterator[Row]:
    table = _table(db, fingerprint, key)
    query = f"SELECT face, layout, data FROM {table} WHERE live AND face {IN_IDS}"
    return db.execute(query, ids(faces.tolist())) if table else iter(())


@lru_cache(4096)
def _layout(text: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
    kind, *shape = text.split()
    dtype = np.dtype(kind)
    # An array of objects would take the file's bytes for pointers.
    if dtype.kind not in "biuf":
        raise TypeError(f"{dtype} is not numeric")
    return tuple(map(int, shape)), dtype


def _table(db: sqlite3.Connection, fingerprint: str, key: str) -> str | None:
    number = scalar(db, "SELECT id FROM features WHERE fingerprint = ? AND key = ?", fingerprint, key)
    return f"feature_{number}" if number else None


def _new_table(db: sqlite3.Connection, fingerprint: str, key: str) -> str:
    number = db.execute("INSERT INTO features VALUES (NULL, ?, ?)", (fingerprint, key)).lastrowid
    # `face` is not the row id: faces are described in any order, and rows must only ever be appended (see erasure).
    db.execute(f"CREATE TABLE feature_{number} (face INTEGER NOT NULL UNIQUE, live INTEGER, layout TEXT, data BLOB)")
    return f"feature_{number}"
