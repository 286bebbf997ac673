"""Identifying photos, against the ArcFace script."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import skimage.data

import partface
from benchmarks.support.bench import PEER, Bench, leaders
from benchmarks.support.peers import ArcFace
from benchmarks.support.table import Row
from benchmarks.support.timing import median_time

GROUP_COLUMNS, GROUP_ROWS = 4, 3


def same_min_face(width: int) -> int:
    """The script reduces a photo to 1,280 pixels, in which it finds faces of about 20."""
    return round(20 * width / 1280)


def on_a_backdrop(portraits: dict[tuple[int, int], Path], side: int, width: int, file: Path) -> Path:
    """Each portrait at its (x, y), with the grain that makes a camera's JPEG slow to decode."""
    height = width * 2 // 3
    picture = cv2.resize(skimage.data.rocket()[..., ::-1], (width, height), interpolation=cv2.INTER_CUBIC)
    for (x, y), portrait in portraits.items():
        picture[y : y + side, x : x + side] = cv2.resize(cv2.imread(str(portrait)), (side, side))
    grain = np.random.default_rng(0).integers(0, 9, (height, width, 1), np.uint8).repeat(3, 2)
    cv2.imwrite(str(file), cv2.add(picture, grain), [cv2.IMWRITE_JPEG_QUALITY, 92])
    return file


def group_photo(portraits: list[Path], width: int, file: Path) -> Path:
    side, cells = width // 12, np.ndindex(GROUP_COLUMNS, GROUP_ROWS)
    places = ((x * width // GROUP_COLUMNS + side, y * (width * 2 // 3) // GROUP_ROWS + side) for x, y in cells)
    return on_a_backdrop(dict(zip(places, portraits, strict=False)), side, width, file)


def large_portrait(portrait: Path, width: int, file: Path) -> Path:
    return on_a_backdrop({(width // 4, width // 12): portrait}, width // 2, width, file)


def compare(job: str, photos: list[Path], gallery: partface.Gallery, peer: ArcFace, min_face: int = 0) -> Row:
    ours, our_faces = median_time(lambda: leaders(gallery.identify(photos, min_face=min_face)), 2)
    theirs, their_faces = median_time(lambda: peer.identify(photos), 2)
    notes = f"mean of {len(photos):,}; we gave {len(our_faces):,} rows, and it found {len(their_faces):,} faces"
    return Row(job, ours / len(photos), PEER, theirs / len(photos), faster=2, notes=notes)


def run(bench: Bench) -> Iterator[Row]:
    suite, count, folder = bench.suite("whole"), bench.size(6, 1), bench.folder("groups")
    photos, peer = suite.photos(), ArcFace(suite.people)
    with partface.Gallery(bench.gallery(), bench.method) as gallery:
        yield compare("Identify a 250 px photo", photos[::2], gallery, peer)
        for width in bench.size([4240, 6000], [1800]):
            groups = [group_photo(photos[number::count], width, folder / f"{number}.jpg") for number in range(count)]
            job = f"Identify a {width**2 * 2 / 3e6:.0f}-megapixel group photo"
            min_face = same_min_face(width)
            yield compare(f"{job}, with `min_face={min_face}`", groups, gallery, peer, min_face)
        yield compare(f"{job}, where we look for faces of 20 pixels", groups, gallery, peer)
