"""Finding a head again by its pixels alone: one that has not changed, or one that the locator cannot place."""

from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from partface import frame
from partface.detection.crops import reduced
from partface.detection.locator import CELLS
from partface.tracking.observations import Observation
from partface.types import FRAME, Array, Face, Pixels

SIDE, REACH = 48, 18
"""In cells: the longer side of a head's box, and how far from where it was it may be."""
GRAIN, LIGHTING = (5, 5), (15, 15)
"""In cells. Detail that is finer than the first or wider than the second says nothing of where a head is."""
_FEWEST_CELLS = 12
_TO_UNCOVERED = frame.scaling(CELLS / FRAME, CELLS / FRAME)


def held(last: Observation, grey: Pixels, index: int, seconds: float) -> tuple[Observation, float]:
    """The last observation, moved to where this frame is most like it, and the correlation there of what showed."""
    x, y, width, height = last.face.box
    scale = SIDE / max(width, height)
    reach = round(REACH / scale)
    left, top = max(x - reach, 0), max(y - reach, 0)
    room = _detail(grey[top : y + height + reach, left : x + width + reach], scale)
    head, shows = last.head = last.head or _head(last.face)
    if min(head.shape) < _FEWEST_CELLS or np.less(room.shape, head.shape).any():
        return last, 0
    column, row = cv2.minMaxLoc(cv2.matchTemplate(room, head, cv2.TM_CCORR_NORMED))[3]
    there = room[row:, column:][: head.shape[0], : head.shape[1]] * shows
    correlation = float(np.vdot(head, there) / (cv2.norm(head) * cv2.norm(there) + 1e-6))
    new_x = min(left + round(column / scale), grey.shape[1] - width)
    new_y = min(top + round(row / scale), grey.shape[0] - height)
    face, centre = replace(last.face, box=(new_x, new_y, width, height)), last.centre + complex(new_x - x, new_y - y)
    return replace(last, index=index, seconds=seconds, face=face, centre=centre), correlation


def _head(face: Face) -> tuple[Array, Array]:
    """The detail in a face's box, and where that is clear of any cover, which would not move with it."""
    scale, placement = SIDE / max(face.inner[2:]), frame.placement_of(face)
    left, top, across, down = (round(each * scale) for each in face.inner)
    grey = cast("Pixels", cv2.cvtColor(face.pixels, cv2.COLOR_RGB2GRAY))
    # The box is cut out last, as its edges would otherwise differ from those of the same head in a frame.
    head = _detail(grey, scale)[top : top + down, left : left + across]
    to_head = frame.compose(
        frame.scaling(scale, scale, *face.inner[:2]), frame.invert(frame.compose(_TO_UNCOVERED, placement.to_frame))
    )
    uncovered = cv2.warpAffine(placement.uncovered, to_head, head.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    shows = cv2.erode(uncovered, np.ones(GRAIN, np.uint8)) > 0.5
    return head * shows, shows


def _detail(grey: Pixels, scale: float) -> Array:
    cells = reduced(grey, (max(round(grey.shape[1] * scale), 1), max(round(len(grey) * scale), 1))).astype(np.float32)
    fine: Array = cv2.GaussianBlur(cells, GRAIN, 0) - cv2.blur(cells, LIGHTING)
    return fine
