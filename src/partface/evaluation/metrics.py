"""Figures from outcomes, in percent. A probe that failed is among them, as a miss."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import NormalDist
from typing import Any, TypeVar

import numpy as np

from partface.evaluation.runner import RANKS, Outcome
from partface.types import Array

Key = TypeVar("Key", bound=Hashable)

CONFIDENCE = 0.95
MOST_CONFUSIONS = 50
_CURVE_POINTS = 60


def percent(hits: Iterable[bool] | Array) -> float:
    return round(100 * float(np.mean(list(hits))), 2)


def interval(hits: Array, people: Sequence[str]) -> list[float]:
    """The confidence interval of the mean of (n,) hits, where the same person's probes are not independent.

    It is Wilson's, for as many independent probes as would have the variance that is seen between people. That number
    lies between the people and the probes, and is the people where every probe came out the same.
    """
    _, person = np.unique(people, return_inverse=True)
    rate, count = float(np.mean(hits)), int(person.max()) + 1
    variance = np.sum(np.bincount(person, hits - rate) ** 2) / len(hits) ** 2 * count / max(1, count - 1)
    size = np.clip(rate * (1 - rate) / max(variance, 1e-12), count, len(hits) if count > 1 else 1)
    spread = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / size
    half = np.sqrt(spread * rate * (1 - rate) + spread**2 / 4)
    return [abs(round(float(100 * (rate + spread / 2 + side * half) / (1 + spread)), 2)) for side in (-1, 1)]


def accuracy(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """How often the right person came first."""
    hits = np.array([outcome.rank == 1 for outcome in outcomes])
    people = [outcome.probe.person for outcome in outcomes]
    return {"rank1": percent(hits), "rank1_interval": interval(hits, people), "probes": len(hits)}


def _grouped(outcomes: Iterable[Outcome], key: Callable[[Outcome], Key]) -> dict[Key, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return groups


def by_visible_area(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """The accuracy in each tenth of visible area, as the protocol made it or else as it was judged."""
    made = {outcome: outcome.probe.visible for outcome in outcomes if outcome.probe.visible is not None}
    areas = made or {outcome: outcome.visible for outcome in outcomes if outcome.visible is not None}
    tenths = _grouped(areas, lambda outcome: round(10 * areas[outcome]))
    return [
        {"visible": round(100 * float(np.mean([areas[outcome] for outcome in group])), 1), **accuracy(group)}
        for _, group in sorted(tenths.items())
    ]


def confusions(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """Who was taken for whom, most often first: enrolled people ranked under another, and strangers who were named."""
    wrong = [each for each in outcomes if each.best and each.rank > 1 and (not each.stranger or _named(each))]
    pairs = _grouped(wrong, lambda outcome: (outcome.probe.person, outcome.best))
    return [
        {
            "person": person,
            "taken_for": other,
            "probes": len(group),
            "named": sum(map(_named, group)),
            "example": max(group, key=lambda outcome: outcome.score).probe.sample.source,
        }
        for (person, other), group in sorted(pairs.items(), key=lambda pair: -len(pair[1]))[:MOST_CONFUSIONS]
    ]


def _named(outcome: Outcome) -> bool:
    return outcome.status in ("match", "possible")


def _accepted(right: Array, rivals: Array, allowed: int) -> float:
    """The share of the `right` scores that pass a threshold which lets at most so many of the `rivals` through."""
    return percent(right > np.append(np.sort(rivals)[::-1], -np.inf)[allowed])


def accepted_at(right: Array, rivals: Array, one_in: int) -> float | None:
    """The same where one in so many rivals may pass, if there are that many."""
    return _accepted(right, rivals, len(rivals) // one_in) if len(rivals) >= one_in else None


def trade_off(right: Array, rivals: Array) -> list[list[float]]:
    """The shares of the rivals and of the right scores that pass as the threshold falls, for a logarithmic axis."""
    allowed = np.unique(np.geomspace(1, len(rivals), _CURVE_POINTS).round().astype(int)).tolist() if len(rivals) else []
    return [[round(100 * count / len(rivals), 3), _accepted(right, rivals, count)] for count in allowed]


def open_set(outcomes: Sequence[Outcome], calibrated: bool) -> dict[str, Any] | None:
    """For each share of strangers that a threshold lets through, the share of enrolled people that it names rightly."""
    known, strangers = ([each for each in outcomes if each.stranger == wanted] for wanted in (False, True))
    if not known or not strangers:
        return None
    right = np.array([outcome.score if outcome.rank == 1 else -np.inf for outcome in known])
    rivals = np.array([outcome.score for outcome in strangers])
    figures = {
        "probes": len(known),
        "strangers": len(strangers),
        "named_at_1": accepted_at(right, rivals, 100),
        "curve": trade_off(right, rivals),
    }
    if not calibrated:
        return figures
    passed = {"strangers_named": map(_named, strangers), "strangers_matched": (s.status == "match" for s in strangers)}
    return figures | {name: percent(hits) for name, hits in passed.items()}


def decisions(known: Sequence[Outcome]) -> dict[str, float]:
    """What a calibrated method answered at the default false-match rate."""
    return {
        "named": percent(_named(outcome) and outcome.rank == 1 for outcome in known),
        "matched": percent(outcome.status == "match" and outcome.rank == 1 for outcome in known),
        "misnamed": percent(_named(outcome) and outcome.rank > 1 for outcome in known),
    }


def summary(trials: Sequence[Sequence[Outcome]], opened: Sequence[Outcome], calibrated: bool) -> dict[str, Any]:
    """All of one method's figures, from the protocol's `trials` and the one that was `opened` to strangers, if any."""
    everything = [outcome for trial in trials for outcome in trial]
    known = [outcome for outcome in everything if not outcome.stranger]
    ranks = np.array([outcome.rank for outcome in known])
    by_trial = [percent(hits) for trial in trials if (hits := [each.rank == 1 for each in trial if not each.stranger])]
    to_prepare, to_match = 1000 * np.mean([(each.seconds_to_prepare, each.seconds_to_match) for each in everything], 0)
    conditions = _grouped(known, lambda outcome: outcome.probe.condition)
    return {
        **accuracy(known),
        "rank5": percent(ranks <= 5),
        "failed": sum(outcome.best is None for outcome in known),
        **(decisions(known) if calibrated else {}),
        "ms_per_probe": round(float(to_prepare + to_match), 2),
        "ms_matching": round(float(to_match), 2),
        "rank1_by_trial": by_trial,
        "rank1_deviation": round(float(np.std(by_trial, ddof=1)), 2) if len(by_trial) > 1 else None,
        "conditions": {name: accuracy(group) for name, group in conditions.items() if name},
        "cmc": [percent(ranks <= rank) for rank in range(1, RANKS + 1)],
        "by_visible_area": by_visible_area(known),
        "open_set": open_set(opened or everything, calibrated),
        "confusions": confusions(everything),
    }
