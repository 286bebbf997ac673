"""Every enrolled face and name in short form, for finding their near copies without reading the gallery again."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from partface.matching.blocks import Block, Blocks
from partface.matching.embeddings import unit
from partface.methods.embedding import vectors_of
from partface.store import Snapshot, loose_key
from partface.types import Array

KEY_AXES = 96
"""Every face is looked through by its first axes alone."""


@dataclass(frozen=True, eq=False)
class Register:
    """Of one snapshot. Safe to share between threads."""

    snapshot: Snapshot
    keys: Blocks
    """A row for each of the snapshot's faces."""
    spellings: dict[int, str]
    """Each person's number -> the `letters` of their name."""

    @classmethod
    def of(cls, snapshot: Snapshot, earlier: Register | None = None) -> Register:
        """Given that of the snapshot that this one was made from, it reads only the people who have changed."""

        def keys(numbers: Array) -> Block:
            owners, vectors = vectors_of(snapshot, numbers)
            return Block(owners, keys_of(vectors))

        kept, spellings, due = Blocks(), {}, snapshot.numbers
        if earlier and snapshot.changed is not None:
            kept, spellings, due = earlier.keys, earlier.spellings.copy(), snapshot.changed
        for number in due.tolist():
            spellings.pop(number, None)
        for person in np.flatnonzero(np.isin(snapshot.numbers, due)).tolist():
            spellings[int(snapshot.numbers[person])] = letters(snapshot.names[person])
        return cls(snapshot, kept.renewed(due, keys), spellings)

    def spelt_as(self, name: str) -> list[int]:
        """The indices of the names that differ from this one at most in case or separators."""
        wanted = letters(name)
        numbers = [number for number, spelling in self.spellings.items() if spelling == wanted]
        return sorted(np.searchsorted(self.snapshot.numbers, numbers).tolist())


def letters(name: str) -> str:
    return loose_key(name).replace(" ", "")


def keys_of(vectors: Array) -> Array:
    """(n, KEY_AXES) of n vectors."""
    return unit(vectors[..., :KEY_AXES].reshape(-1, KEY_AXES).astype(np.float32))
