"""Fit how the finder weighs its networks' opinions, on the scenes that were held out of their training.

python -m training.finding DATA WORK
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import minimize

from partface import frame
from partface.detection.confidence import with_company
from partface.detection.finder import Candidate, Finder
from partface.parallel import ordered_map
from partface.recognition.models import Models
from training import profile
from training.stock import Picture, Stock

SCALES = {"streets": (1, 1.6, 2.5), "objects": (1, 1.6, 2.5), "scenery": (1, 2), "lfw": (1,)}


def truth_of(candidate: Candidate, picture: Picture, scale: float) -> float:
    """1 for a face and 0 for anything else, but NaN on a doubtful face or on an easy one, the subject."""
    centre, size = frame.centre_of(candidate.found.to_frame) / scale, candidate.size / scale
    near = [
        face
        for face in picture.faces
        if np.hypot(*(face.centre - centre)) < max(face.size, size) / 2 and abs(np.log(face.size / size)) < 0.7
    ]
    return 1 if any(face.sure and not face.subject for face in near) else np.nan if near else 0


def logistic(terms: np.ndarray, truth: np.ndarray) -> list[float]:
    """Weights for the terms, the first of which is 1. Any other that never varies gets none."""
    terms, signs = (terms * np.r_[True, terms.std(0)[1:] > 0])[~np.isnan(truth)], 2 * truth[~np.isnan(truth)] - 1

    def loss(weights: np.ndarray) -> float:
        return np.logaddexp(0, -signs * (terms @ weights)).sum() + 0.5 * weights @ weights

    return minimize(loss, np.zeros(terms.shape[1])).x.round(3).tolist()


def fitted(finder: Finder, stock: Stock) -> list[list[float]]:
    def looked_at(job: tuple[Picture, float]) -> list[list[float]]:
        candidates = finder.candidates(cv2.resize(job[0].pixels, None, fx=job[1], fy=job[1]), shortcuts=False)
        return [[truth_of(each, *job), each.size, *each.opinions] for each in candidates]

    jobs = [(each, scale) for source, scales in SCALES.items() for each in stock.pictures[source] for scale in scales]
    pictures = [np.array(rows) for rows in ordered_map(looked_at, jobs) if rows]
    everything = np.concatenate(pictures)
    first = logistic(everything[:, 2:], everything[:, 0])
    terms = np.concatenate([with_company(rows[:, 2:], rows[:, 1], first) for rows in pictures])
    return [first, logistic(terms, everything[:, 0])]


def main(data: str, work: str) -> None:
    cv2.setNumThreads(1)
    stock = Stock(Path(data), Path(work), held=True)
    profile.update(
        finding={"alone": fitted(Models().own_finder, stock), "with_yunet": fitted(Models().best_finder, stock)}
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
