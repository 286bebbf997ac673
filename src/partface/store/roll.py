"""Who has which enrolled faces: read whole, or patched with the people who have changed."""

from __future__ import annotations

import json
import sqlite3
from typing import NamedTuple

import numpy as np

from partface.store import cache
from partface.store.archive_tables import IN_IDS, ids
from partface.types import Array


class Roll(NamedTuple):
    """The people who have a face, in the order of their numbers."""

    names: list[str]
    numbers: Array
    """(people,) their ids in the store."""
    counts: Array
    """(people,) how many faces each has."""
    ids: Array
    """(faces,) person by person, the oldest first."""

    @classmethod
    def read(cls, db: sqlite3.Connection, people: Array | None = None) -> Roll:
        """Of these people, or of everybody."""
        these, values = ("NOT NULL", {}) if people is None else (IN_IDS, ids(people))
        (named,) = db.execute(f"SELECT json_group_object(id, name) FROM people WHERE id {these}", values).fetchone()
        faces, owners = cache.integers(db, "id person", f"faces WHERE person {these}", values)
        names, (numbers, counts) = json.loads(named), np.unique(owners, return_counts=True)
        return cls(
            [names[str(number)] for number in numbers.tolist()], numbers, counts, faces[np.lexsort((faces, owners))]
        )

    def patched(self, people: Array, now: Roll) -> Roll:
        """With these people as they are in a later roll of them alone."""
        gone, names = np.isin(self.numbers, people), self.names.copy()
        for place in np.flatnonzero(gone)[::-1].tolist():
            del names[place]
        numbers, counts, faces = self.numbers[~gone], self.counts[~gone], self.ids[np.repeat(~gone, self.counts)]
        places = np.searchsorted(numbers, now.numbers)
        for place, name in zip(places[::-1].tolist(), now.names[::-1], strict=True):
            names.insert(place, name)
        face_places = np.repeat(np.cumsum(np.append(0, counts))[places], now.counts)
        return Roll(
            names,
            np.insert(numbers, places, now.numbers),
            np.insert(counts, places, now.counts),
            np.insert(faces, face_places, now.ids),
        )
