"""Fit the `Space` of `fused` and of `local` to the samples, so that strangers of every kind are alike equally rarely.

python -m training.spaces WORK [METHOD ...]

Cohorts and kinds of picture only say which strangers are paired. What is fitted sees nothing but the vectors.
"""

import math
import sys
import zlib
from pathlib import Path

import numpy as np

from partface.library_threads import serial_libraries
from partface.matching.embeddings import person_means, starts_of, unit
from partface.matching.space import Points, Space, as_vectors, directions_of, traits_of
from partface.models.embedding import load_network
from partface.models.runtime import SHIPPED
from partface.parallel import ordered_map
from partface.recognition.encoder import Encoder
from partface.recognition.models import Models
from partface.recognition.square import Square
from partface.recognition.student import Student
from training import profile, samples
from training.strangers import groups_of, numbered, with_means, without_repeats
from training.tails import fit_tail

SETTINGS = {"fused": (512, 0.1, 0.4), "local": (256, 0.2, 0.6)}
"""The length of a vector, and how strongly the scatter of all faces and that within one person are damped."""
CENTRES, FEWEST_IN_CENTRE, FOLDS = 384, 20, 3
REPEATED, REPEATED_IF_YOUNG = 4.5, 6.5
"""The data sets without names hold some people twice. Two clean photos of this rarity are taken for such a person.
Two small children may well be as alike without being one, and leaving those out would loosen their threshold."""


def axes_for(embeddings: np.ndarray, person: np.ndarray, method: str) -> np.ndarray:
    """Partial whitening, turned so that the first axes hold the most, and scaled to vectors of about length 1."""
    length, total_share, within_share = SETTINGS[method]
    order = np.argsort(person, kind="stable")
    means = person_means(embeddings[order], np.ones(len(order), np.float32), person[order])
    total, within = np.cov(embeddings.T), np.cov((embeddings - means[numbered(person)]).T)
    parts = (share * len(part) * part / part.trace() for share, part in [(total_share, total), (within_share, within)])
    variances, axes = np.linalg.eigh(np.eye(len(total)) + sum(parts))
    axes = axes / np.sqrt(variances)
    variances, turn = np.linalg.eigh(axes.T @ total @ axes)
    return (axes @ turn[:, : -length - 1 : -1] / math.sqrt(variances[-length:].sum())).astype(np.float32)


def centres_of(directions: np.ndarray, person: np.ndarray, cohorts: np.ndarray) -> np.ndarray:
    """Spherical k-means, without any centre that stands for only a few people.

    Each cohort supplies equally many faces, or the best-served one would look crowded for being the best stocked.
    """
    rng, cohort = np.random.default_rng(0), numbered(cohorts)
    counts = np.bincount(cohort)
    kept = rng.permutation(np.flatnonzero(rng.random(len(cohort)) < np.median(counts) / counts[cohort]))
    directions, person = directions[kept], person[kept]
    centres = directions[rng.choice(len(directions), CENTRES, replace=False)]
    for _ in range(8):
        nearest = (directions @ centres.T).argmax(1)
        # One face of each person in each cluster, so that no centre is mostly one person's many pictures.
        _, order = np.unique(nearest * (person.max() + 1) + person, return_index=True)
        starts = starts_of(nearest[order])
        centres = unit(np.add.reduceat(directions[order], starts))[
            np.diff(starts, append=len(order)) >= FEWEST_IN_CENTRE
        ]
    return centres


def crossed_traits(vectors: np.ndarray, labels: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Each face's traits among centres that were found without its person, as a user's faces will be."""
    folds = np.array([zlib.crc32(name.encode()) % FOLDS for name in labels["person"]])
    traits = [
        traits_of(vectors[own], centres_of(directions_of(vectors[~own]), person[~own], labels["cohort"][~own]))
        for own in folds == np.arange(FOLDS)[:, None]
    ]
    return np.concatenate(traits, dtype=float)[np.argsort(np.argsort(folds, kind="stable"))]


def embedded(work: Path, method: str) -> np.ndarray:
    """Each sample's embedding and sharpness. Delete them from WORK when a network or the samples change."""
    if not (file := work / f"{method}.npy").exists():
        encoder = Encoder(load_network() if method == "fused" else Student("cpu"), None, lambda: Models().locator)

        def embed(square: Square) -> np.ndarray:
            return np.r_[encoder.embedding(square), square.sharpness()].astype(np.float32)

        np.save(file, [*ordered_map(embed, samples.load(work)[1])])
    return np.load(file)


def vectors_in(work: Path, method: str) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The origin and the axes, then the vectors and the labels of the samples and their means."""
    labels, described = samples.load(work)[0], embedded(work, method)
    embeddings, sharpness = described[:, :-1], described[:, -1]
    origin, axes = embeddings.mean(0), axes_for(embeddings, numbered(labels["person"]), method)
    return origin, axes, *with_means(as_vectors((embeddings - origin) @ axes, labels["visible"], sharpness), labels)


def near_copies(directions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(m, 2) rows of clean photos whose cosine leaves no doubt, even between infants."""
    rows = np.flatnonzero((labels["kind"] == "whole") & (labels["cohort"] != "objects"))
    bars = np.where(labels["cohort"][rows] == "infants", 0.8, 0.6)
    return rows[np.argwhere(directions[rows] @ directions[rows].T > bars)]


def repeats(space: Space, points: Points, labels: np.ndarray) -> np.ndarray:
    """(m, 2) rows that `fused` takes for one person, among the clean photos that have no name."""
    rows = np.flatnonzero((labels["kind"] == "whole") & ~np.isin(labels["cohort"], ["lfw", "cfp", "objects"]))
    bars = np.where(np.isin(labels["cohort"][rows], ["infants", "children"]), REPEATED_IF_YOUNG, REPEATED)
    return rows[np.argwhere(space.rarities(points.at(rows), points.at(rows)) > np.maximum.outer(bars, bars))]


def main(work: str, *methods: str) -> None:
    """`fused` is fitted twice the first time: once to find who is repeated, and again without those pairs."""
    known = Path(work, "people.npy")
    with serial_libraries():
        for method in methods or SETTINGS:
            origin, axes, vectors, labels = vectors_in(Path(work), method)
            directions = directions_of(vectors)
            person = np.load(known) if known.exists() or method != "fused" else numbered(labels["person"])
            traits, centres = crossed_traits(vectors, labels, person), centres_of(directions, person, labels["cohort"])
            things = vectors[(labels["cohort"] == "objects") & (labels["kind"] == "whole"), :-2]
            blank = np.median(np.linalg.norm(things, axis=1))
            if not known.exists():
                same = near_copies(directions, labels)
                groups = [*groups_of(directions, labels, without_repeats(person, same))]
                first = Space(origin, axes, centres, *fit_tail(traits, groups, 1), blank)
                # By the crossed traits: among centres that hold a face's own samples, it would seem too crowded.
                repeated = repeats(first, Points(directions, traits), labels)
                np.save(known, person := without_repeats(person, np.r_[same, repeated]))
            space = Space(origin, axes, centres, *fit_tail(traits, [*groups_of(directions, labels, person)]), blank)
            arrays = {name: array.astype("f2" if array.size > 999 else "f4") for name, array in space._asdict().items()}
            np.savez(SHIPPED / f"{method}.npz", **arrays)
    profile.update()


if __name__ == "__main__":
    main(*sys.argv[1:])
