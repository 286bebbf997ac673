"""How often strangers get a name: by cohort, by kind of picture on each side, by the gallery's size, and in sets.

Everybody comes from the `benchmark` and `strangers` folders, which no network and no threshold has seen. Each gallery
is drawn from one cohort and met by the rest of that cohort, which is the hardest case.
"""

import zlib
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from partface import frame, methods
from partface.matching.space import RUNNERS_UP, Space, gallery_scores
from partface.media.pictures import read_picture
from partface.options import SearchOptions
from partface.parallel import ordered_map
from partface.recognition.grouping import same_people
from partface.recognition.models import Models
from training import probes
from training.photos import Photo, photos_in

METHODS = "fused", "local"
POOR = "dark", "noisy", "dithered", "tiny", "masked", "fragment", "old print", "set"
YOUNG, POOR_FOR_OTHERS, FRAMES = ("infants", "children"), 12, 6
"""Every photo of the young is made poor in each way, and one in so many of the others."""
SIZES, LARGEST, DRAWS = (1, 10, 100), 3000, {1: 30, 10: 10, 100: 6}
NAMED_SIZES, NAMED_DRAWS = (1, 10, 60), 30
REPEATED = 5.5
"""FairFace holds a few people twice. Two clean photos that `fused` finds this rarely alike are not called strangers."""


@dataclass
class Faces:
    """One method's vectors of one kind of picture."""

    vectors: np.ndarray
    photos: np.ndarray
    """Each one's number among all the photos."""


def described(photos: list[Photo]) -> dict[tuple[str, str], Faces]:
    """By method and kind."""
    finder, encoders = Models().best_finder, [methods.create(name, Models()).encoder for name in METHODS]

    def describe(photo: Photo) -> dict[str, list[np.ndarray]]:
        pixels, rng = photo.pixels(), np.random.default_rng(zlib.crc32(photo.path.name.encode()))
        if not (clean := probes.subject(finder, pixels)):
            return {}
        faces, to_frame = {"whole": [clean]}, frame.in_picture(clean)
        for kind in POOR if photo.cohort in YOUNG or rng.integers(POOR_FOR_OTHERS) == 0 else ():
            alterations = [probes.poor_frame] * FRAMES if kind == "set" else [probes.KINDS[kind]]
            faces[kind] = [
                *filter(None, (probes.subject(finder, alter(pixels, to_frame, rng)) for alter in alterations))
            ]
        return {kind: [each.encode(some).vector for each in encoders] for kind, some in faces.items() if some}

    found = defaultdict(dict)
    for number, kinds in enumerate(ordered_map(describe, photos)):
        for kind, vectors in kinds.items():
            for method, vector in zip(METHODS, vectors, strict=True):
                found[method, kind][number] = vector
    return {key: Faces(np.stack([*each.values()]), np.array([*each])) for key, each in found.items()}


def best_scores(space: Space, enrolled: np.ndarray, strangers: np.ndarray) -> list[float]:
    """Each stranger's score against a gallery with one picture of each person, as `identify` works it out."""
    people, met = space.points(enrolled), space.points(strangers)
    best = np.argsort(-(met.directions @ people.directions.T), axis=1)[:, : 1 + RUNNERS_UP]
    return [gallery_scores(row, len(enrolled))[0] for row in np.take_along_axis(space.rarities(met, people), best, 1)]


def met(
    space: Space, enrolled: Faces, strangers: Faces, pool: np.ndarray, size: int, others: np.ndarray
) -> list[float]:
    """The scores of the pool's photos against galleries of `size` others of the pool, together with the `others`."""
    rng, scores = np.random.default_rng(size), []
    rows, outside = np.flatnonzero(np.isin(enrolled.photos, pool)), np.isin(strangers.photos, pool)
    for _ in range(DRAWS.get(size, 3)):
        chosen = rng.choice(rows, size, replace=False)
        gallery = np.concatenate([enrolled.vectors[chosen], others])
        scores += best_scores(
            space, gallery, strangers.vectors[outside & ~np.isin(strangers.photos, enrolled.photos[chosen])]
        )
    return scores


def rates(scores: list[float]) -> str:
    bars = SearchOptions().match_score, SearchOptions().possible_score
    return " / ".join(f"{100 * np.mean(np.array(scores) >= bar):.2f}" for bar in bars)


def first_photos(data: Path) -> list[Photo]:
    """One photo of each person, as far as the data sets' names tell."""
    photos = photos_in(data, "benchmark", ("fairface", "lfw")) + photos_in(data, "strangers", ("lfw",))
    return [*{photo.person: photo for photo in photos}.values()]


def with_names(folder: Path) -> list:
    """Some people enrolled from one photo each, and met by all photos of the rest. Nobody is here twice."""
    finder, files = Models().best_finder, sorted(folder.glob("*/*.jpg"))
    found = ordered_map(lambda file: probes.subject(finder, read_picture(file)), files)
    faces = {file: face for file, face in zip(files, found, strict=True) if face}
    _, first, person = np.unique([file.parent.name for file in faces], return_index=True, return_inverse=True)
    cells = []
    for name in METHODS:
        encoder, rng = methods.create(name, Models()).encoder, np.random.default_rng(0)
        vectors = np.stack([*ordered_map(encoder.vector_of, faces.values())])
        for size in NAMED_SIZES:
            draws = (rng.permutation(len(first))[:size] for _ in range(NAMED_DRAWS))
            pairs = ((vectors[first[chosen]], vectors[~np.isin(person, chosen)]) for chosen in draws)
            cells.append(rates([score for pair in pairs for score in best_scores(encoder.space, *pair)]))
    return [folder.parent.name, *cells]


def run(args: Namespace) -> Iterator[list]:
    photos = first_photos(args.data)
    faces, cohort = described(photos), np.array([photo.cohort for photo in photos])
    spaces = {name: methods.create(name, Models()).encoder.space for name in METHODS}
    clean = spaces["fused"].points(faces["fused", "whole"].vectors)
    kept = faces["fused", "whole"].photos[~np.tril(spaces["fused"].rarities(clean, clean) > REPEATED, -1).any(1)]
    yield [f"{len(kept):,} people, after leaving out {len(clean.traits) - len(kept)} photos as repeats"]
    pools = {name: kept[cohort[kept] == name] for name in np.unique(cohort)}
    young, adults = (kept[np.isin(cohort[kept], YOUNG, invert=invert)] for invert in (False, True))
    yield ["People with names", *(f"{method}: {size} enrolled" for method in METHODS for size in NAMED_SIZES)]
    for folder in "rmfd/bare", "cfp/benchmark":
        yield with_names(args.data / folder)
    for method, space in spaces.items():
        whole = faces[method, "whole"]
        nobody, lfw = whole.vectors[:0], whole.vectors[np.isin(whole.photos, pools["lfw"])]
        yield [f"{method}: % match / % named", *(f"{size} enrolled" for size in SIZES), "1 among 99 of LFW", "Grouped"]
        for name, pool in pools.items():
            cells = [rates(met(space, whole, whole, pool, size, nobody)) for size in SIZES]
            alone = "" if name == "lfw" else rates(met(space, whole, whole, pool, 1, lfw[:99]))
            yield [name, *cells, alone, grouped(space, whole, pool)]
        yield [f"Everybody, {LARGEST:,} enrolled", rates(met(space, whole, whole, kept, LARGEST, nobody))]
        for who, pool in ("infants and children", young), ("adults", adults):
            yield [
                f"{method}: {who}",
                *(f"{size} enrolled" for size in SIZES),
                "100 enrolled from clean photos",
                "Grouped",
            ]
            for kind in POOR:
                poor = faces[method, kind]
                cells = [rates(met(space, poor, poor, pool, size, nobody)) for size in SIZES]
                yield [kind, *cells, rates(met(space, whole, poor, pool, 100, nobody)), grouped(space, poor, pool)]


def grouped(space: Space, faces: Faces, pool: np.ndarray) -> str:
    """How many of the pool's strangers `group` puts with another."""
    vectors = faces.vectors[np.isin(faces.photos, pool)]
    people = same_people(vectors, [set()] * len(vectors), space)
    return f"{np.count_nonzero(np.bincount(people)[people] > 1)} of {len(people)}"
