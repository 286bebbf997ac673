"""Geometry of the face frame. An affine map is a (2, 3) array, and pixel centres lie on whole numbers."""

import math
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from partface.types import FRAME, Array, Box, Face, Placement, Size

LANDMARKS = np.array([[46.5, 45.3], [103.5, 45.3], [75, 79.6], [50, 104.1], [100, 104.1]])
"""Eyes, nose and mouth corners of an average face."""
_AS_COMPLEX = np.array([1, 1j])
_COMPLEX_LANDMARKS = LANDMARKS @ _AS_COMPLEX
_LANDMARKS_MIDDLE = _COMPLEX_LANDMARKS.mean()
CENTRE = (FRAME - 1) / 2
OVAL_CENTRE, OVAL_RADII = (CENTRE, 64.0), (61.0, 80.0)
"""From hairline to chin and from cheek to cheek."""


def compose(outer: Array, inner: Array) -> Array:
    """The map that applies `inner`, then `outer`."""
    both: Array = outer[:, :2] @ inner
    both[:, 2] += outer[:, 2]
    return both


def invert(affine: Array) -> Array:
    """The inverse map."""
    (a, b, x), (c, d, y) = affine.tolist()
    inverse: Array = np.array([[d, -b, b * y - d * x], [-c, a, c * x - a * y]]) / (a * d - b * c)
    return inverse


def moved(affine: Array, points: Array) -> Array:
    """(..., 2) points under the map."""
    mapped: Array = points @ affine[:, :2].T + affine[:, 2]
    return mapped


def from_landmarks(points: Array) -> Array:
    """The least-squares similarity that takes five (5, 2) landmarks into the frame."""
    seen = points @ _AS_COMPLEX
    centred = seen - (middle := seen.sum() / len(seen))
    turn = complex(np.vdot(centred, _COMPLEX_LANDMARKS) / np.vdot(centred, centred))
    shift = _LANDMARKS_MIDDLE - turn * middle
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def scaling(x: float, y: float, left: float = 0, top: float = 0) -> Array:
    """What cutting a picture at (left, top) and then resizing it by (x, y) does to coordinates."""
    return np.array([[x, 0, (0.5 - left) * x - 0.5], [0, y, (0.5 - top) * y - 0.5]])


def pixels_across(to_frame: Array) -> float:
    """How many of a picture's pixels span the frame."""
    (a, b, _), (c, d, _) = to_frame.tolist()
    return FRAME / math.sqrt(abs(a * d - b * c) + 1e-12)


def _source_of(to_frame: Array, point: tuple[float, float]) -> tuple[float, float]:
    (a, b, x), (c, d, y) = to_frame.tolist()
    x, y, determinant = point[0] - x, point[1] - y, a * d - b * c
    return (d * x - b * y) / determinant, (a * y - c * x) / determinant


def centre_of(to_frame: Array) -> Array:
    """The (2,) point of the picture at the centre of the frame."""
    return np.array(_source_of(to_frame, (CENTRE, CENTRE)))


def box_of(to_frame: Array, size: Size) -> Box:
    """The upright box round the face's oval, inside a picture of that size and never empty."""
    (x, y), (width, height) = _source_of(to_frame, OVAL_CENTRE), size
    across, down = (math.hypot(a * OVAL_RADII[0], b * OVAL_RADII[1]) for a, b, _ in invert(to_frame).tolist())
    left, top = min(max(round(x - across), 0), width - 1), min(max(round(y - down), 0), height - 1)
    return left, top, max(min(round(x + across), width) - left, 1), max(min(round(y + down), height) - top, 1)


def warped(pixels: Array, affine: Array, side: int) -> Array:
    """A (side, side, ...) view of the pixels under the map, 0 outside them."""
    return cv2.warpAffine(pixels, affine, (side, side))


def aligned(face: Face, side: int) -> Array:
    """The face frame at this size; or, of a face that is not placed, all its pixels."""
    in_frame = warped(face.pixels, face.placement.to_frame, FRAME) if face.placement else face.pixels
    return cv2.resize(in_frame, (side, side), interpolation=cv2.INTER_AREA)


@cache
def oval(cells: int) -> Array:
    """(cells, cells) weights over the frame, summing to 1, that are 0 off the face."""
    x, y = np.meshgrid(*[(np.arange(cells) + 0.5) * FRAME / cells] * 2)
    inside = np.hypot((x - OVAL_CENTRE[0]) / OVAL_RADII[0], (y - OVAL_CENTRE[1]) / OVAL_RADII[1]) < 1
    weights: Array = (inside / inside.sum()).astype(np.float32)
    return weights


def firsts(to_frames: Sequence[Array], within: float) -> list[int]:
    """For each map, the first one of the same face: of about its size, and nearer than `within` of the smaller."""
    if len(to_frames) < 2:
        return list(range(len(to_frames)))
    centres = np.array([complex(*_source_of(to_frame, (CENTRE, CENTRE))) for to_frame in to_frames])
    sizes = np.array([pixels_across(to_frame) for to_frame in to_frames])
    first, reaches, logs = np.full(len(sizes), -1), within * sizes, np.log(sizes)
    for i in range(len(first)):
        if first[i] < 0:
            near = np.abs(centres - centres[i]) < np.minimum(reaches, reaches[i])
            first[near & (np.abs(logs - logs[i]) < 0.8) & (first < 0)] = i
    return list(first.tolist())


def distinct(to_frames: Sequence[Array], within: float) -> list[int]:
    """Which maps are the first of their face."""
    return sorted(set(firsts(to_frames, within)))


def placement_of(face: Face) -> Placement:
    """The placement of a face that the finder found or placed."""
    if face.placement is None:
        raise ValueError("this face has not been placed")
    return face.placement


def inside_cells(face: Face, cells: int) -> Array:
    """(cells, cells) over the frame: whether a placed face is inside its picture there."""
    to_cells = compose(scaling(cells / FRAME, cells / FRAME), placement_of(face).to_frame)
    inside: Array = warped(np.ones(face.pixels.shape[:2], np.uint8), to_cells, cells) > 0
    return inside


def shown_cells(face: Face, cells: int) -> Array:
    """The same, and uncovered."""
    shown: Array = inside_cells(face, cells) & (cv2.resize(placement_of(face).uncovered, (cells, cells)) > 0.5)
    return shown


def in_picture(face: Face) -> Array:
    """The map from a placed face's whole picture into the frame, to within a pixel."""
    (x, y, width, height), (left, top, across, down) = face.box, face.inner
    scale = max(across, down) / max(width, height)
    to_crop = scaling(
        scale, scale, x + (width - across / scale) / 2 - left / scale, y + (height - down / scale) / 2 - top / scale
    )
    return compose(placement_of(face).to_frame, to_crop)
