"""A gallery's people at one moment, with one method's features read on demand."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

import numpy as np

from partface.errors import GalleryError
from partface.store import cache
from partface.store.database import Database
from partface.store.roll import Roll
from partface.types import Array, Features

_WORTH_STACKING = 256


class StaleError(GalleryError):
    """A face has been removed since the snapshot was taken. Take another, and try again."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What methods know as `Enrolled`. Safe to share between threads."""

    roll: Roll
    revision: int
    """`Store.revision` at that moment."""
    changed: Array | None
    """The numbers of the people who have changed since the snapshot that this one was made from, if there was one."""
    _database: Database = field(repr=False)
    _fingerprint: str
    uncached: Mapping[int, Features] = field(repr=False)
    """The features that could not be written, as to a read-only gallery."""

    @property
    def names(self) -> Sequence[str]:
        return self.roll.names

    @property
    def numbers(self) -> Array:
        return self.roll.numbers

    @property
    def ids(self) -> Array:
        """(faces,) each face's id in the store."""
        return self.roll.ids

    @cached_property
    def person(self) -> Array:
        return np.repeat(np.arange(len(self.names)), self.roll.counts)

    def without(self, faces: Array) -> Snapshot:
        """As if these faces, which are indices into `person` and nobody's last, had been removed."""
        counts = self.roll.counts - np.bincount(self.person[faces], minlength=len(self.names))
        roll = self.roll._replace(counts=counts, ids=np.delete(self.ids, faces))
        return replace(self, roll=roll, changed=None)

    def read(self, key: str, faces: Array | None = None) -> Sequence[Array]:
        """One named array for each of `faces` (indices into `person`; default: all), which may be read-only.

        Many faces' arrays come stacked as one if they have one shape, so that `np.asarray` need not copy them.
        """
        wanted = self.ids if faces is None else self.ids[np.asarray(faces, np.intp)]
        if (faces is None or len(wanted) > _WORTH_STACKING) and not self.uncached:
            with self._database.reading() as db:
                stacked = cache.read_stacked(db, self._fingerprint, key, wanted)
            if stacked and stacked[1].all():
                return cast("Sequence[Array]", stacked[0])
        try:
            return [*map(self.remaining(key, wanted).__getitem__, wanted.tolist())]
        except KeyError as error:
            raise StaleError(f"The gallery {self._database.path} changed while it was read. Try again.") from error

    def remaining(self, key: str, ids: Array) -> dict[int, Array]:
        """Id -> one named array, for those of these faces that have not been removed since."""
        with self._database.reading() as db:
            found = cache.read(db, self._fingerprint, key, ids)
        if self.uncached:
            found |= {face: self.uncached[face][key] for face in ids.tolist() if key in self.uncached.get(face, ())}
        return found
