"""Weighing the networks' opinions on each candidate, and its company in the picture."""

from collections.abc import Sequence

import numpy as np

from partface.types import Array

SURE = 2.5
"""The logit from which a face vouches for others of its size."""
_SAME_SIZE, _MOST_ODD = 0.4, 1.5
"""In natural logs of the ratio of two sizes."""


def with_company(opinions: Array, sizes: Array, first: Sequence[float]) -> Array:
    """The (n, k) opinions and two more: how many sure faces have about that size, and how far off the nearest is.

    People in one photo mostly stand at similar distances, so a huge face among small ones is likelier a hand or a lamp.
    """
    if len(opinions) == 1:
        return np.append(opinions, [[0, 0]], 1)
    sure = np.flatnonzero(opinions @ first > SURE)
    apart = np.where(np.arange(len(sizes))[:, None] == sure, np.inf, np.abs(np.log(sizes[:, None] / sizes[sure])))
    nearest = apart.min(1, initial=np.inf)
    odd = np.where(np.isinf(nearest), 0, np.minimum(nearest, _MOST_ODD))
    return np.column_stack([opinions, np.log1p((apart < _SAME_SIZE).sum(1)), odd])


def locator_needs(detectors: Sequence[float], weights: Sequence[Sequence[float]], logit: float) -> float:
    """What the locator must say for a candidate to reach this logit, if the two detectors keep to their first word."""
    constant, ours, yunet, locator, ours_again, yunet_again = weights[0]
    return (logit - constant - (ours + ours_again) * detectors[0] - (yunet + yunet_again) * detectors[1]) / locator


def logits(opinions: Array, sizes: Array, weights: Sequence[Sequence[float]]) -> Array:
    """(n,) of being a face, by the profile's weights without company and with it."""
    first, second = weights
    found: Array = with_company(opinions, sizes, first) @ second
    return found
