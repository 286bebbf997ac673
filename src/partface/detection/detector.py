"""Proposing faces in a picture of any size, with a centre-point network run on a pyramid of tiles."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from partface import frame
from partface.detection.crops import reduced
from partface.detection.proposals import Proposal, peaks, strongest
from partface.models.runtime import SHIPPED, open_session
from partface.parallel import ordered_map
from partface.types import FRAME, Array, Device, Pixels

SMALLEST = 20
"""The smallest face, in pixels, that the network finds in a picture at its own size."""
STRIDE, COARSEST_STRIDE = 8, 32
USUAL_SIZE = 48
"""The network gives the log of a face's size over this."""
LARGEST_FRAME, PYRAMID_STEP = 120, 4
TILE, OVERLAP = 1536, 64
LEAST_LOGIT = -1.4


class _Tile(NamedTuple):
    level: Pixels
    to_level: Array
    left: int
    top: int


def _tiles(picture: Pixels) -> Iterator[_Tile]:
    (height, width), level, scale = picture.shape[:2], picture, 1.0
    while True:
        rows, columns = level.shape[:2]
        to_level = frame.scaling(columns / width, rows / height)
        yield from (_Tile(level, to_level, x, y) for y in range(0, rows, TILE) for x in range(0, columns, TILE))
        if min(rows, columns) < 0.8 * LARGEST_FRAME:
            return
        scale /= PYRAMID_STEP
        level = reduced(level, (max(1, round(width * scale)), max(1, round(height * scale))))


def padded(picture: Pixels) -> Array:
    """With black below and beside it, up to whole cells of the coarsest layer."""
    below, beside = (-side % COARSEST_STRIDE for side in picture.shape[:2])
    return cv2.copyMakeBorder(picture, 0, below, 0, beside, cv2.BORDER_CONSTANT) if below or beside else picture


class Detector:
    """Finds where faces may be, at any angle; the locator has the last word."""

    def __init__(self, device: Device) -> None:
        self._session = open_session(SHIPPED / "detector.onnx", device)

    def propose(self, picture: Pixels) -> list[Proposal]:
        """The strongest first."""
        spread = ordered_map if max(picture.shape) > TILE else map
        return strongest([found for some in spread(self._in_tile, _tiles(picture)) for found in some])

    def logits(self, picture: Pixels) -> Array:
        """(rows, columns) in a picture of whole cells."""
        logits: Array = self._cells(picture)[0]
        return logits

    def _cells(self, picture: Pixels) -> Array:
        # The network takes four pixels side by side as one of twelve channels, which runs faster.
        cells: Array = self._session.run(None, {"pictures": picture.reshape(1, len(picture), -1, 12)})[0][0]
        return cells

    def _in_tile(self, tile: _Tile) -> list[Proposal]:
        left, top = max(tile.left - OVERLAP, 0), max(tile.top - OVERLAP, 0)
        part = padded(tile.level[top : tile.top + TILE + OVERLAP, left : tile.left + TILE + OVERLAP])
        cells = self._cells(part)
        proposals = []
        for row, column in peaks(cells[0], LEAST_LOGIT):
            x, y = left + (column + 0.5) * STRIDE - 0.5, top + (row + 0.5) * STRIDE - 0.5
            # A cell just past the seam counts too, as the two tiles may disagree on which cell is the peak.
            if max(abs(x - tile.left - TILE / 2), abs(y - tile.top - TILE / 2)) > TILE / 2 + STRIDE:
                continue
            logit, right, down, log_size, cos, sin = cells[:, row, column].tolist()
            size = USUAL_SIZE * math.exp(log_size)
            x, y, angle = x + right * size / 4, y + down * size / 4, math.atan2(sin, cos)
            cos, sin = math.cos(angle) * FRAME / size, math.sin(angle) * FRAME / size
            to_frame = [[cos, sin, frame.CENTRE - cos * x - sin * y], [-sin, cos, frame.CENTRE + sin * x - cos * y]]
            proposals.append(Proposal(frame.compose(np.array(to_frame), tile.to_level), logit))
        return proposals
