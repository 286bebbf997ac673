"""The part of a picture round one face, and the face that an estimate makes of it."""

import math
from typing import NamedTuple

from partface import frame
from partface.detection.crops import LONGEST_SIDE, reduced
from partface.detection.locator import Estimate, placement, with_alpha
from partface.types import Array, Face, Pixels, Size

CROP_MARGIN = 1.7
"""The side of a face's crop, in frames."""
LEAST_VISIBLE = 0.06


class Cut(NamedTuple):
    """A part of a picture, small enough to work on and to keep."""

    pixels: Pixels
    rgba: Array
    from_picture: Array
    picture_size: Size


class Placed(NamedTuple):
    face: Face
    to_frame: Array
    """From the picture."""
    estimate: Estimate


def cut_out(picture: Pixels, left: float, top: float, right: float, bottom: float) -> Cut:
    height, width = picture.shape[:2]
    x, y = min(max(round(left), 0), width - 1), min(max(round(top), 0), height - 1)
    pixels = picture[y : max(round(bottom), y + 1), x : max(round(right), x + 1)]
    rows, columns = pixels.shape[:2]
    scale = LONGEST_SIDE / max(rows, columns)
    # A copy, so that a face does not keep its whole picture alive.
    pixels = reduced(pixels, (math.ceil(columns * scale), math.ceil(rows * scale))) if scale < 1 else pixels.copy()
    from_picture = frame.scaling(pixels.shape[1] / columns, pixels.shape[0] / rows, x, y)
    return Cut(pixels, with_alpha(pixels), from_picture, (width, height))


def from_cut(cut: Cut, to_frame: Array) -> Array:
    return frame.compose(to_frame, frame.invert(cut.from_picture))


def cut_around(picture: Pixels, to_frame: Array, margin: float = CROP_MARGIN) -> Cut:
    (x, y), reach = frame.centre_of(to_frame).tolist(), frame.pixels_across(to_frame) * margin / 2
    return cut_out(picture, x - reach, y - reach, x + reach, y + reach)


def placed_in(cut: Cut, estimate: Estimate, least_logit: float) -> Placed | None:
    if estimate.logit < least_logit:
        return None
    placed = placement(estimate, cut.rgba)
    if placed.visible < LEAST_VISIBLE:
        return None
    to_frame = frame.compose(estimate.to_frame, cut.from_picture)
    inner = frame.box_of(estimate.to_frame, (cut.pixels.shape[1], cut.pixels.shape[0]))
    return Placed(
        Face(cut.pixels, inner, frame.box_of(to_frame, cut.picture_size), cut.picture_size, placed), to_frame, estimate
    )
