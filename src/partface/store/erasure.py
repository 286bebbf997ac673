"""Removing faces so that none of their bytes stay in the file.

`secure_delete` alone is not enough. When SQLite rebalances a table it moves rows, and may leave their old copies in
a page's unused space, where deleting the row later does not reach. VACUUM does, but rewrites the whole gallery. So:

- Rows of the large tables (crops, features) never move. They are appended, and later overwritten in place by zeros.
- The small tables (people, faces, files) are written afresh, which zeroes every page that they had.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress

from partface.store import cache, changes
from partface.store.archive_tables import IN_IDS, State, ids, listed
from partface.store.database import Database, UnwritableError, scalar


def erase(db: sqlite3.Connection, faces: Sequence[int], traces: bool = True, tables: Sequence[str] = ()) -> None:
    """Remove these faces, and anybody who is left without a face, a rejection or a word that an undo would restore.

    With `traces` the small tables are written afresh, these other `tables` too. A correction does without that.
    """
    each = [(face,) for face in faces]
    for table in _large_tables(db):
        # SQLite stores 0 and 1 in no bytes, so the row keeps its size and its place.
        db.executemany(f"UPDATE {table} SET live = 0, data = zeroblob(length(data)) WHERE face = ?", each)
    changes.note_owners(db, faces)
    db.executemany("DELETE FROM faces WHERE id = ?", each)
    if faces:
        db.executemany("UPDATE found SET template = NULL WHERE template = ?", each)
        db.execute(f"DELETE FROM earlier WHERE face {IN_IDS} OR changed {IN_IDS}", ids(faces))
    db.execute("UPDATE state SET blanked = blanked + ?", [len(faces)])
    if _drop_unused_people(db) or traces:
        _rewrite(db, "people")
    for table in ["faces"] * bool(faces or tables) + [*tables] if traces else ():
        _rewrite(db, table)


def _drop_unused_people(db: sqlite3.Connection) -> bool:
    unspoken = [f"NOT EXISTS (SELECT 1 FROM {table} WHERE person = people.id)" for table in ("rejections", "earlier")]
    somebody_went, nobody = False, "NOT IN (SELECT id FROM people)"
    # An undo that goes with one person may be all that kept another.
    while db.execute(f"DELETE FROM people WHERE NOT {listed(db)} AND {' AND '.join(unspoken)}").rowcount:
        db.execute(f"DELETE FROM earlier WHERE about {nobody}")
        db.execute(f"DELETE FROM due WHERE person {nobody}")
        db.execute(f"UPDATE retired SET person = NULL WHERE person {nobody}")
        somebody_went = True
    return somebody_went


def shrink(database: Database) -> None:
    """Give the room of zeroed rows back to the disk once they are as many as live ones, so that it costs no more than
    erasing them did. This is apart from erasing, as it needs room for a copy and a full disk must not stop a removal.
    """
    live = "SELECT (SELECT count(*) FROM faces) + (SELECT count(*) FROM found WHERE state != ?)"
    with suppress(UnwritableError), database.writing() as db:
        if scalar(db, "SELECT blanked FROM state") >= max(1, scalar(db, live, State.ERASED)):
            for table in _large_tables(db):
                _rewrite(db, table, "WHERE live")
            db.execute("UPDATE state SET blanked = 0")


def _large_tables(db: sqlite3.Connection) -> list[str]:
    return ["crops", *cache.tables(db)]


def _rewrite(db: sqlite3.Connection, table: str, where: str = "") -> None:
    # In these forms no statement can be undone alone, so SQLite keeps no copy of the table's pages in memory.
    db.execute(f"CREATE TABLE kept AS SELECT * FROM {table} LIMIT 0")
    db.execute(f"INSERT OR FAIL INTO kept SELECT * FROM {table} {where}")
    db.execute(f"DELETE FROM {table}")
    db.execute(f"INSERT OR FAIL INTO {table} SELECT * FROM kept")
    db.execute("DELETE FROM kept")
    db.execute("DROP TABLE kept")
