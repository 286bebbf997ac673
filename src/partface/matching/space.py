"""The one comparison of faces: a cosine, judged by how crowded the surroundings of both faces are.

A network packs the kinds of face that it seldom saw close together, so one cosine is rare between two adults and
common between two infants, or two dark pictures. The bar that a pair must pass therefore depends on traits of both.

A face's vector is its embedding followed by two numbers, how hidden and how blurred it is. The mean of several vectors
is again a vector, so people, sets and tracks are compared just as single faces are.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from partface.matching.embeddings import stretched, unit
from partface.types import Array

BAR_RARITY = 3
"""At most one pair of like strangers in 10^3 passes the bar."""
NEAREST = 4, 32
"""Crowding is measured over this many centres."""
LOG_STEPS = math.log(0.04), math.log(0.3)
"""The range of what was measured."""
COPY_COSINE, COPY_RARITY = 0.9, 4
"""Two photos seldom reach both unless they are copies, or were taken a moment apart."""
RUNNERS_UP = 9
FEWEST_CHANCES = 25
"""A small gallery is judged as one of about this many people. Those who meet it are often more like its members than
any measured cohort is: relatives, or people of one age and style in one photographer's light."""
_MARGIN, _MOST_RELIEF = 0.4, 0.4
"""In tenfold steps. The bar has about the first to spare, so runners-up that are no lower say nothing."""
_BULK, _LUCK = 1.33, 0.25
"""Below the bar, like strangers' rarities fall so much faster than the tail says. Runners-up stray by the second."""
_CROWD_TAIL = 1.5
"""A crowd's best stranger is further above the usual than its runners-up are."""
_APART = 1e-3
"""Keeps two candidates from sharing a score."""
_LENGTH = 1 + len(NEAREST)
"""Which trait is the embedding's length."""
_BLOCK = 2048


class Points(NamedTuple):
    """Faces or people, ready to be compared."""

    directions: Array
    """(n, d) of length 1."""
    traits: Array
    """(n, t)."""

    def at(self, rows: Array | int | slice) -> Points:
        return Points(self.directions[rows], self.traits[rows])

    def vectors(self) -> Array:
        """What they were made of."""
        return np.hstack([self.directions * self.traits[:, _LENGTH, None], self.traits[:, -2:]])


class Space(NamedTuple):
    """What was fitted to one method's embeddings. It holds nobody's face, and no label of any kind."""

    origin: Array
    """(e,) the mean embedding."""
    axes: Array
    """(e, d) a map that damps what varies within one person. The first axes hold the most."""
    centres: Array
    """(k, d) each the mean direction of many people."""
    bar: Array
    """(t, t) symmetric: the bar of a pair is `traits @ bar @ other_traits`."""
    log_step: Array
    """The same for the log of its step, by which a cosine becomes ten times as rare."""
    blank: Array
    """() the usual length of the embedding of something that is no face."""

    def points(self, vectors: Array) -> Points:
        """Of (n, d + 2) vectors."""
        blocks = (vectors[start : start + _BLOCK] for start in range(0, len(vectors), _BLOCK))
        traits = np.concatenate([traits_of(block, self.centres) for block in blocks])
        return Points(directions_of(vectors), traits)

    def rarities(self, some: Points, others: Points) -> Array:
        """(m, n) -log10 of the chance that two strangers of these kinds are as alike."""
        bars, log_steps = (some.traits @ form @ others.traits.T for form in (self.bar, self.log_step))
        trust = np.outer(self._trust(some.traits), self._trust(others.traits))
        return rarity(some.directions @ others.directions.T, bars, log_steps, trust)

    def paired(self, some: Points, others: Points) -> Array:
        """(...,) the same of each point with the one at its place among the others."""
        return self.of_cosines(np.vecdot(some.directions, others.directions), some.traits, others.traits)

    def of_cosines(self, cosines: Array, traits: Array, other_traits: Array) -> Array:
        """(...,) the same of cosines that are known, from both sides' (..., t) traits."""
        bars, log_steps = (np.vecdot(traits @ form, other_traits) for form in (self.bar, self.log_step))
        return rarity(cosines, bars, log_steps, self._trust(traits) * self._trust(other_traits))

    def _trust(self, traits: Array) -> Array:
        """Below 1 where the network saw no more than in a non-face. Coarse halftones are alike by their dots."""
        trust: Array = np.minimum(traits[..., _LENGTH] / self.blank, 1) ** 2
        return trust


def rarity(cosines: Array, bars: Array, log_steps: Array, trust: Array) -> Array:
    """On an exponential tail."""
    steps = np.exp(np.minimum(np.maximum(log_steps, LOG_STEPS[0]), LOG_STEPS[1]))
    rarities = BAR_RARITY + (stretched(cosines) - bars) / steps
    trusted: Array = np.minimum(rarities, rarities * trust)
    return trusted


def as_vectors(embeddings: Array, visible: float | Array, sharpness: float | Array) -> Array:
    """(..., d + 2) float32."""
    return np.concatenate([embeddings, 1 - np.stack([visible, sharpness], -1)], -1, dtype=np.float32)


def directions_of(vectors: Array) -> Array:
    return unit(vectors[..., :-2])


def visible_of(vectors: Array) -> Array:
    return 1 - vectors[..., -2]


def traits_of(vectors: Array, centres: Array) -> Array:
    """(n, t): 1, the mean cosines to the nearest centres, the embedding's length, how hidden and how blurred."""
    nearest = np.sort(directions_of(vectors) @ centres.T, axis=1)[:, : -NEAREST[-1] - 1 : -1].cumsum(1)
    crowding = [nearest[:, count - 1] / count for count in NEAREST]
    length = np.linalg.norm(vectors[:, :-2], axis=1)
    return np.column_stack([np.ones_like(length), *crowding, length, vectors[:, -2:]])


def chances(people: int) -> float:
    """How many chances a stranger has of resembling one of so many people."""
    return math.hypot(people, FEWEST_CHANCES)


def crowd_of(runners_up: Array, people: int) -> Array:
    """(..., k) -> (..., 1) by how many tenfold steps more chances a probe has than `chances` says.

    If its runners-up are rarer than their ranks allow, the probe and the gallery share something that the space does
    not know of. If they are far less so, few of the enrolled are of the probe's kind. That is believed only a little.
    """
    if (count := runners_up.shape[-1]) < 2:
        return np.zeros(1)
    by_rank = np.log10(chances(people) / np.arange(count, 0, -1))
    usual = np.stack([by_rank, np.minimum(by_rank, BAR_RARITY + _BULK * (by_rank - BAR_RARITY))])
    # The lower median, so that a twin or a person enrolled twice is no crowd.
    excess = np.sort(np.sort(runners_up)[..., None, :] - usual)[..., (count - 1) // 2]
    relief = np.minimum(-excess[..., :1] - _MARGIN, min(_MOST_RELIEF, math.log10(chances(people) / chances(1))))
    crowd: Array = _CROWD_TAIL * np.maximum(excess[..., 1:] - _LUCK, 0) - np.maximum(relief, 0)
    return crowd


def gallery_scores(rarities: Array, people: int) -> Array:
    """-log10 of the chance that a stranger does as well against anybody, for (..., k) candidates, best first."""
    descending = np.minimum.accumulate(rarities, -1, np.float64) - _APART * np.arange(rarities.shape[-1])
    log_odds = descending - math.log10(chances(people)) - crowd_of(rarities[..., 1 : 1 + RUNNERS_UP], people)
    scores: Array = np.logaddexp(0, log_odds * math.log(10)) / math.log(10)  # Above 0 and in order, however low.
    return scores


def least_rarity(score: float) -> float:
    """Below this, a face does not reach the score in any gallery."""
    return math.log10(chances(1) * (10**score - 1))
