"""A tall matrix in which a few people's rows can be replaced without copying the rest."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from partface.matching.embeddings import starts_of
from partface.types import Array

PEOPLE_IN_BLOCK = 512
"""Copying such a block takes a fraction of a millisecond."""


class Block(NamedTuple):
    owners: Array
    """(n,) the number of each row's person, ascending."""
    rows: Array
    """(n, d)."""


class Blocks:
    """Rows in the order of their people's numbers. It never changes, so a search that has begun is not disturbed."""

    def __init__(self, blocks: Mapping[int, Block] | None = None) -> None:
        self._blocks = dict(sorted((blocks or {}).items()))
        self._rows = [block.rows for block in self._blocks.values()]
        self._starts = np.cumsum([0, *map(len, self._rows)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def renewed(self, people: Array, read: Callable[[Array], Block]) -> Blocks:
        """With nothing of these people, in ascending order, but the rows that `read` gives for some at a time."""
        blocks = dict(self._blocks)
        for some in np.split(people, starts_of(people // PEOPLE_IN_BLOCK))[1:]:
            number, (owners, rows) = int(some[0]) // PEOPLE_IN_BLOCK, read(some)
            if old := blocks.pop(number, None):
                kept = ~np.isin(old.owners, some)
                order = np.argsort(owners := np.concatenate([old.owners[kept], owners]), kind="stable")
                owners, rows = owners[order], np.vstack([old.rows[kept], *[rows] * bool(len(rows))])[order]
            if len(owners):
                blocks[number] = Block(owners, rows)
        return Blocks(blocks)

    def times(self, vectors: Array) -> Array:
        """(n,) or (n, m): each row's first numbers times a (d,) vector, or times (d, m) vectors."""
        products = np.empty((len(self), *vectors.shape[1:]), np.float32)
        for start, rows in zip(self._starts.tolist(), self._rows, strict=False):
            np.matmul(rows[:, : len(vectors)], vectors, out=products[start : start + len(rows)])
        return products

    def take(self, places: Array) -> Array:
        """(m, d) for at least one place."""
        which = np.searchsorted(self._starts, places, "right") - 1
        pairs = zip(which.tolist(), (places - self._starts[which]).tolist(), strict=True)
        return np.array([self._rows[block][row] for block, row in pairs])
