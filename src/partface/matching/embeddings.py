"""Vectors that stand for faces and for people."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from partface.types import Array

Item = TypeVar("Item")

_HIGHEST = 0.99


def evenly(items: Sequence[Item] | Array, most: int) -> list[Item]:
    """At most so many of the items, spread over all of them."""
    return [items[int(place)] for place in np.linspace(0, len(items), min(most, len(items)), endpoint=False)]


def unit(vectors: Array) -> Array:
    """Vectors along the last axis at length 1; zero stays zero."""
    vectors = vectors if vectors.dtype.kind == "f" else vectors.astype(float)
    scaled: Array = vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-12)
    return scaled


def stretched(cosines: Array) -> Array:
    """Fisher's transform, after which a cosine's spread no longer shrinks towards 1."""
    values: Array = np.arctanh(np.minimum(np.maximum(cosines, -_HIGHEST), _HIGHEST))
    return values


def starts_of(person: Array) -> Array:
    """Where each person's run begins in an ascending (faces,) array."""
    return np.flatnonzero(np.diff(person, prepend=-1))


def person_means(vectors: Array, weights: Array, person: Array) -> Array:
    """(people, d) the mean of each person's (faces, d) vectors, by their (faces,) positive weights."""
    if len(person) and person[0] == person[-1]:
        only: Array = np.atleast_2d(weights @ vectors / weights.sum())
        return only
    starts = starts_of(person)
    counts = np.diff(starts, append=len(person))
    means = np.empty((len(starts), vectors.shape[1]), np.result_type(vectors, weights, 1.0))
    # All who have as many faces at once, as `np.add.reduceat` is many times slower down columns.
    for count in set(counts.tolist()):
        faces = starts[counts == count, None] + np.arange(count)
        shares = weights[faces] / weights[faces].sum(1, keepdims=True)
        means[counts == count] = np.einsum("pf,pfd->pd", shares, vectors[faces])
    return means


def runs_of(person: Array, people: Array) -> Array:
    """The places in an ascending (faces,) array of all the faces of some people, who are in ascending order too."""
    starts, ends = np.searchsorted(person, [people, people + 1])
    places: Array = np.repeat(ends - np.cumsum(ends - starts), ends - starts) + np.arange((ends - starts).sum())
    return places
