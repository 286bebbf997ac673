"""Measure the usual values of every layer of the two fetched networks, which run in 8 bits within those ranges.

python -m training.ranges DATA
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
import onnx

from partface.detection.detector import padded
from partface.detection.locator import with_alpha
from partface.models import catalogue, converted
from partface.models.catalogue import Model
from partface.models.embedding import brightened
from partface.models.runtime import open_session
from partface.parallel import ordered_map
from partface.recognition.models import Models
from partface.recognition.square import Square
from training import samples
from training.photos import Photo, photos_in

UNCLIPPED = {catalogue.YUNET: 0.95, catalogue.DEFAULT: 0.98}
"""In this share of the pictures a channel stays within its range. A wider range would have coarser steps."""
LONE_MARGIN = 0.3
ONE_PHOTO_IN, MOST_OF_A_PHOTO = 30, 3


def measure(model: Model, pictures: Iterable[np.ndarray]) -> None:
    """Write the (3, channels) lowest, highest and mean values of each node's result."""
    network = converted.in_floats(model)
    last = {each.name for each in network.graph.output}
    names = [node.output[0] for node in network.graph.node[1:] if node.output[0] not in last]
    del network.graph.output[:]
    network.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session, axes, share = open_session(network.SerializeToString()), (0, 2, 3), UNCLIPPED[model]

    def of(picture: np.ndarray) -> list[np.ndarray]:
        results = session.run(names, {"pictures": picture[None]})
        return [np.stack([each.min(axes), each.max(axes), each.mean(axes)]) for each in results]

    ranges = {}
    for name, seen in zip(names, zip(*ordered_map(of, pictures), strict=True), strict=True):
        lows, highs, means = np.stack(seen, 1)
        low, high = np.quantile(lows, 1 - share, 0), np.quantile(highs, share, 0)
        # In a layer of one cell, as the embedding is, a clipped value has no neighbours to stand in for it.
        margin = LONE_MARGIN * (high - low) * np.array_equal(lows, highs)
        ranges[name] = np.float16([low - margin, high + margin, means.mean(0)])
    np.savez_compressed(converted.ranges_file(model), **ranges)


def faces(photos: list[Photo]) -> Iterator[np.ndarray]:
    """Without halftones, whose dots would widen the first layers' ranges for everybody."""
    models = Models()
    for number, photo in enumerate(photos):
        for _, kind, face in [*samples.altered(models, photo)][:MOST_OF_A_PHOTO]:
            if kind != "dithered":
                square = Square.of(face)
                yield brightened(square.pixels if number % 3 else square.uncovered_pixels)


def main(data: str) -> None:
    cv2.setNumThreads(1)
    photos = photos_in(Path(data))
    scenes = [*photos_in(Path(data), sources=("streets", "objects"))[::5], *photos[:: 3 * ONE_PHOTO_IN]]
    measure(catalogue.YUNET, (with_alpha(padded(photo.pixels())) for photo in scenes))
    measure(catalogue.DEFAULT, faces(photos[::ONE_PHOTO_IN]))


if __name__ == "__main__":
    main(*sys.argv[1:])
