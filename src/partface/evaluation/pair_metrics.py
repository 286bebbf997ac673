"""Figures from the (n,) scores of pairs and whether each is of the `same` person. A pair that failed scores -inf."""

from typing import Any

import numpy as np

from partface.evaluation.metrics import accepted_at, percent, trade_off
from partface.types import Array


def folds_of(same: Array, count: int) -> Array:
    """(n,) each pair's fold. Each kind is cut into runs in the list's order, which gives LFW's own folds."""
    folds = np.zeros(len(same), int)
    for kind in (same, ~same):
        folds[kind] = np.arange(kind.sum()) * count // kind.sum()
    return folds


def best_threshold(scores: Array, same: Array) -> float:
    """The one that answers most pairs rightly, midway between two of their scores. Those above it are accepted."""
    compared = np.isfinite(scores)
    values, place = np.unique(scores[compared], return_inverse=True)
    gained = np.bincount(place, np.where(same[compared], -1, 1)).cumsum()
    thresholds = np.r_[-np.inf, (values[:-1] + values[1:]) / 2, np.inf]
    return float(thresholds[np.r_[0, gained].argmax()])


def fold_accuracies(scores: Array, same: Array, folds: Array) -> list[float]:
    """Each fold's, at the threshold that is best for the others. A pair that failed is wrong, whatever its kind."""
    accuracies = []
    for own in (folds == fold for fold in np.unique(folds)):
        accepted = scores[own] > best_threshold(scores[~own], same[~own])
        accuracies.append(percent((accepted == same[own]) & np.isfinite(scores[own])))
    return accuracies


def pair_summary(scores: Array, same: Array, folds: Array) -> dict[str, Any]:
    """All of one method's figures, in percent."""
    by_fold = fold_accuracies(scores, same, folds)
    # Pairs that failed would make false accepts look rarer, so they are not among these.
    right, rivals = scores[same], scores[~same & np.isfinite(scores)]
    return {
        "accuracy": round(float(np.mean(by_fold)), 2),
        "accuracy_error": round(float(np.std(by_fold, ddof=1) / np.sqrt(len(by_fold))), 2),
        "accuracy_by_fold": by_fold,
        "failed": int(np.isinf(scores).sum()),
        "true_accepts_at_1": accepted_at(right, rivals, 100),
        "true_accepts_at_0.1": accepted_at(right, rivals, 1000),
        "roc": trade_off(right, rivals),
    }
