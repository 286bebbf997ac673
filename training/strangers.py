"""Pairing the samples with strangers of their own cohort, as the profile is fitted and checked on them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from partface.matching.embeddings import person_means, starts_of, stretched

MOST_IN_GROUP, FEWEST_PAIRS, KEPT_SHARE = 1500, 2000, 0.01


class Group(NamedTuple):
    """The pairs of strangers of one cohort, in one kind of picture on each side."""

    name: str
    rows: tuple[np.ndarray, np.ndarray]
    count: int
    """Of all its pairs."""
    pairs: np.ndarray
    """Those that are most alike, as no other could pass a bar."""
    cosines: np.ndarray
    """Theirs, `stretched`."""


def numbered(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def with_means(vectors: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The samples, followed by means as galleries and sets hold them: of albums, of poor frames, of poor copies."""
    kinds, more, more_labels = labels["kind"], [vectors], [labels]
    is_poor = ~np.isin(kinds, ["whole", "profile", "frame"])
    for kind, chosen in ("album", kinds == "whole"), ("set", kinds == "frame"), ("poor album", is_poor):
        rows = np.flatnonzero(chosen)
        rows = rows[np.argsort(labels["person"][rows], kind="stable")]
        person = numbered(labels["person"][rows])
        several = np.bincount(person) > 1
        more.append(person_means(vectors[rows], np.ones(len(rows), np.float32), person)[several])
        more_labels.append(labels[rows[starts_of(person)][several]])
        more_labels[-1]["kind"] = kind
    return np.concatenate(more), np.concatenate(more_labels)


def without_repeats(person: np.ndarray, same: np.ndarray) -> np.ndarray:
    """Each row's person, where those of each of the (m, 2) pairs of rows are one."""
    links = coo_array((np.ones(len(same)), person[same].T), shape=(person.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][person]


def groups_of(directions: np.ndarray, labels: np.ndarray, person: np.ndarray) -> Iterator[Group]:
    """Each cohort in each kind of picture, against the same kind, against clean photos and against albums."""
    rng = np.random.default_rng(0)
    for cohort in np.unique(labels["cohort"]):
        own = np.flatnonzero(labels["cohort"] == cohort)
        rows = {kind: own[labels["kind"][own] == kind] for kind in np.unique(labels["kind"][own])}
        sides = {(kind, other) for kind in rows for other in (kind, "whole", "album") if other in rows}
        for kind, other in sorted(sides):
            a, b = (rng.permutation(rows[each])[:MOST_IN_GROUP] for each in (kind, other))
            cosines, strangers = directions[a] @ directions[b].T, person[a, None] != person[b]
            if (count := int(strangers.sum())) > FEWEST_PAIRS:
                i, j = np.nonzero(strangers & (cosines > np.quantile(cosines[strangers], 1 - KEPT_SHARE)))
                yield Group(
                    f"{cohort}, {kind} against {other}", (a, b), count, np.c_[a[i], b[j]], stretched(cosines[i, j])
                )
