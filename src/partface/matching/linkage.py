"""Clustering faces over a graph of near neighbours, which needs no matrix of all pairs."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Hashable, Sequence, Set

import numpy as np

from partface.matching.embeddings import starts_of
from partface.matching.space import Points, Space, chances
from partface.parallel import ordered_map
from partface.types import Array

NEIGHBOURS = 12
_BLOCK, _ASKED_AT_ONCE, _IN_A_SET = 256, 96, 32
_WORTH_A_LINK = 2
"""The rarity below which two neighbours say nothing, however their clusters grow."""


def near_pairs(keys: Array, rows: Array | None = None) -> Array:
    """(m, 2) distinct pairs: each of the (n, d) rows, or of `rows`, with those whose dot product with it is highest."""
    count, asked = min(NEIGHBOURS + 1, len(keys)), np.arange(len(keys)) if rows is None else rows

    def nearest(start: int) -> Array:
        return _highest(keys[asked[start : start + _ASKED_AT_ONCE]] @ keys.T, count)

    others = np.concatenate(list(ordered_map(nearest, range(0, len(asked), _ASKED_AT_ONCE))))
    return _distinct(np.c_[np.repeat(asked, count), others.ravel()], len(keys))


def _distinct(pairs: Array, count: int) -> Array:
    """Each of (m, 2) pairs of two different numbers below `count` once, in order."""
    codes = np.sort(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]) @ [count, 1])
    return np.column_stack(np.divmod(codes[starts_of(codes)], count))


def _highest(values: Array, count: int) -> Array:
    """(m, count) the columns of the highest values in each of (m, n) rows.

    They lie in the few sets of columns whose maxima are highest, and maxima are found many times faster than ranks.
    """
    (rows, width), sets = values.shape, values.shape[1] // _IN_A_SET
    if sets <= count:
        return np.argpartition(values, -count)[:, -count:]
    maxima = values[:, : sets * _IN_A_SET].reshape(rows, _IN_A_SET, sets).max(1)
    best = np.argpartition(maxima, -count)[:, -count:, None] + sets * np.arange(_IN_A_SET)
    columns = np.hstack([best.reshape(rows, -1), np.tile(np.arange(sets * _IN_A_SET, width), (rows, 1))])
    return np.take_along_axis(columns, np.argpartition(np.take_along_axis(values, columns, 1), -count)[:, -count:], 1)


def likenesses(points: Points, pairs: Array, likeness: Callable[[Points, Points], Array]) -> Array:
    """(m,) of (m, 2) pairs."""
    blocks = np.array_split(pairs, 1 + len(pairs) // _BLOCK)
    return np.concatenate([likeness(points.at(block[:, 0]), points.at(block[:, 1])) for block in blocks])


def copies(pairs: Array, count: int, apart: Sequence[Set[Hashable]]) -> Array:
    """(count,) the first row of each chain of `pairs`. No chain holds two rows whose `apart` sets overlap."""
    first, marks = list(range(count)), list(map(set, apart))

    def root(row: int) -> int:
        while first[row] != row:
            first[row] = row = first[first[row]]
        return row

    for pair in pairs.tolist():
        a, b = sorted(map(root, pair))
        if a != b and marks[a].isdisjoint(marks[b]):
            fewer, more = sorted((marks[a], marks[b]), key=len)
            more |= fewer
            first[b], marks[a] = a, more
    return np.array([root(row) for row in range(count)])


def mean_linkage(
    vectors: Array, space: Space, pairs: Array, apart: Sequence[Set[Hashable]], rarity: float, gap: float = math.inf
) -> Array:
    """(n,) the first member of each vector's cluster. Two clusters are compared by their means, as people are.

    Clusters that one of the `pairs` links are joined, the rarest likeness first, while it passes `rarity` after
    allowing for the chances of a false link: one for each row, but for joining a cluster of three or more only one for
    each such cluster. Two of those stay apart if the mean cosine within each is over `gap` above that between them, as
    with siblings. Rows whose `apart` sets overlap are never joined.
    """
    cluster, members, marks = np.arange(len(vectors)), [[row] for row in range(len(vectors))], list(map(set, apart))
    points = space.points(vectors)
    # Of each cluster with more than one member: the sum of its vectors, and the length of its summed directions.
    sums: dict[int, Array] = {}
    lengths: dict[int, float] = {}

    def are_distinct(a: int, b: int) -> bool:
        m, n = len(members[a]), len(members[b])
        if not marks[a].isdisjoint(marks[b]):
            return True
        if min(m, n) < 3:
            return False
        within = min((lengths[a] ** 2 - m) / (m * (m - 1)), (lengths[b] ** 2 - n) / (n * (n - 1)))
        return within - summed_cosines(a, b) / (m * n) > gap

    def summed_cosines(a: int, b: int) -> float:
        return float(points.directions[a] @ points.directions[b]) * lengths.get(a, 1) * lengths.get(b, 1)

    def join(a: int, b: int) -> None:
        lengths[a] = math.sqrt(lengths.get(a, 1) ** 2 + lengths.get(b, 1) ** 2 + 2 * summed_cosines(a, b))
        sums[a], cluster[members[b]] = sums.get(a, vectors[a]) + sums.pop(b, vectors[b]), a
        members[a] += members[b]
        marks[a] |= marks[b]
        points.directions[a], points.traits[a] = space.points(sums[a][None] / len(members[a])).at(0)

    def ahead(rarities: Array, larger: Array | int) -> Array:
        return rarities - np.where(larger >= 3, group_bar, bar)

    def links() -> list[tuple[float, int, int]]:
        ends = _distinct(cluster[pairs], len(cluster))
        values = ahead(likenesses(points, ends, space.paired), np.bincount(cluster)[ends].max(1))
        return [
            (-value, a, b) for value, (a, b) in zip(values[values > 0].tolist(), ends[values > 0].tolist(), strict=True)
        ]

    # A link that was too weak may be strong enough once its ends have grown, so all are tried until none is.
    bar = group_bar = rarity + math.log10(chances(len(vectors)))
    pairs, clusters = pairs[likenesses(points, pairs, space.paired) > _WORTH_A_LINK], 0
    while clusters != (clusters := len(np.unique(cluster))):
        if groups := np.count_nonzero(np.bincount(cluster) >= 3):
            group_bar = rarity + math.log10(chances(int(groups)))
        heapq.heapify(waiting := links())
        while waiting:
            negated, a, b = heapq.heappop(waiting)
            a, b = sorted((int(cluster[a]), int(cluster[b])), key=lambda each: -len(members[each]))
            if a == b or are_distinct(a, b):
                continue
            if (value := float(ahead(space.paired(points.at(a), points.at(b)), len(members[a])))) <= 0:
                continue
            if value < -negated - 1e-3:  # One of the two has grown since this link was valued.
                heapq.heappush(waiting, (-value, a, b))
            else:
                join(a, b)
    _, first, which = np.unique(cluster, return_index=True, return_inverse=True)
    return first[which]
