"""Painted views for the locator: faces and fragments as it will meet them, and things that are no face."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from partface import frame
from partface.detection.locator import FRAME_TO_VIEW, SIDE
from training import covers
from training.alterations import dark, dithered, log_uniform, old_print, relit, tinted, worn
from training.labels import MIRRORED_POINTS
from training.scenes import FEWEST_PIXELS, HEAD
from training.stock import MIRROR, WELL_PLACED, Label, Picture, Stock, affine, jitter, laid_over, pick, rendered

CELLS = SIDE // 2
KINDS = {"lfw": 0.32, "fairface": 0.27, "cfp": 0.07, "profiles": 0.08, "streets": 0.14, "bystanders": 0.12}
FRAGMENT_KINDS = {"lfw": 0.58, "fairface": 0.25, "cfp": 0.15, "profiles": 0.02}
"""Only large faces are cut to fragments."""
_GRID = np.stack(np.meshgrid(*[np.arange(CELLS) * 2 + 0.5] * 2), -1)
_MIDDLE = (SIDE - 1) / 2


class FaceView(NamedTuple):
    pixels: np.ndarray
    """(SIDE, SIDE, 4) uint8."""
    to_frame: np.ndarray
    points: np.ndarray
    """The landmarks in the frame."""
    trust: float
    """How much the labels count."""
    covered: np.ndarray
    """(CELLS, CELLS) from 0 to 1, and -1 where it is not known."""


def window(rng: Generator, sides: np.ndarray) -> np.ndarray:
    """From a view to a random window of the frame, whose two sides are in frames."""
    angle = rng.normal(0, 0.2) if rng.random() < 0.88 else rng.uniform(-0.85, 0.85)
    centre = (rng.random(2) - 0.5) * (np.abs(1 - sides) + 0.12) * 150
    return frame.compose(affine(1, angle, 0, [frame.CENTRE] * 2), affine(sides * 150 / SIDE, 0, _MIDDLE, centre))


def framing(rng: Generator, fragment: bool) -> tuple[np.ndarray, np.ndarray, bool]:
    """A view's map into the frame, where in it the picture is, and whether it is a first look.

    A first look sees a whole fragment or portrait. A later one sees about the frame, blank outside the picture.
    """
    sides = rng.uniform(0.35, 1.1, 2) if fragment else rng.uniform(0.8, 1.8) * rng.uniform(0.8, 1.25, 2)
    picture, whole = window(rng, sides), np.full((SIDE, SIDE), 255, np.uint8)
    if rng.random() < (0.45 if fragment else 0.15):
        return picture, whole, True
    later = frame.compose(jitter(rng, 0.5 + rng.uniform(0, 2.5) ** 2), frame.invert(FRAME_TO_VIEW))
    if not fragment and rng.random() < 0.65:
        return later, whole, False
    if not fragment and rng.random() < 0.5:  # At an edge or a corner of a large picture.
        shift = rng.choice([-1, 0, 1], 2) * rng.uniform(150, 235, 2)
        picture = affine(450 / SIDE, rng.normal(0, 0.2), _MIDDLE, frame.CENTRE + shift)
    return later, cv2.warpAffine(whole, frame.compose(frame.invert(later), picture), (SIDE, SIDE)), False


def finished(rng: Generator, pixels: np.ndarray, inside: np.ndarray, least_scale: float) -> np.ndarray:
    if (kind := rng.random()) < 0.06:
        alter = dithered if kind < 0.02 else old_print if kind < 0.04 else dark
        side = rng.integers(SIDE, 3 * SIDE)
        pixels = cv2.resize(alter(cv2.resize(pixels, (side, side)), rng), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    else:
        pixels = worn(relit(pixels, rng), rng, least_scale, 0.35)
    return cv2.multiply(cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA), cv2.merge([inside] * 4), scale=1 / 255)


def _inside_photo(picture: Picture, to_view: np.ndarray) -> np.ndarray:
    height, width = picture.pixels.shape[:2]
    return cv2.warpAffine(np.full((height, width), 255, np.uint8), to_view, (SIDE, SIDE))


def _neighbour(stock: Stock, rng: Generator, frame_to_view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Somebody else's head, in front and to one side."""
    other, angle = stock.face(rng, FRAGMENT_KINDS), rng.uniform(-0.3, np.pi + 0.3)
    shift = rng.uniform(95, 160) * np.array([np.cos(angle), 1.3 * np.sin(angle)])
    placed = affine(log_uniform(rng, 0.9, 1.3), rng.normal(0, 0.2), frame.CENTRE, frame.CENTRE + shift)
    to_view, size = frame.compose(frame_to_view, placed), (SIDE, SIDE)
    colour = rendered(other.picture.pixels, frame.compose(to_view, other.to_frame), size, cv2.BORDER_REPLICATE)
    return colour, rendered(HEAD, frame.compose(to_view, covers.TO_FRAME), size)


def _real_cover(face: Label, to_frame: np.ndarray) -> np.ndarray:
    """What is known of the cover on a face as it was photographed."""
    if face.subject:
        return np.zeros((CELLS, CELLS), np.float32)
    x, y = np.abs(frame.moved(to_frame, _GRID) - [frame.CENTRE, 0]).transpose(2, 0, 1)
    covered = np.full((CELLS, CELLS), -1, np.float32)
    if face.picture.photo.source == "streets":
        covered[(x < 36) & (y > 34) & (y < 52)] = 0
        covered[(x < 30) & (y > 88) & (y < 125)] = face.masked
    return covered


def face_view(stock: Stock, rng: Generator) -> FaceView:
    fragment = rng.random() < 0.38
    face = stock.face(rng, FRAGMENT_KINDS if fragment else KINDS)
    while face.size < (60 if fragment else FEWEST_PIXELS):
        face = stock.face(rng, FRAGMENT_KINDS if fragment else KINDS)
    (to_frame, inside, first), mirrored = framing(rng, fragment), rng.random() < 0.5
    frame_to_view, into_frame = (
        frame.invert(to_frame),
        frame.compose(MIRROR, face.to_frame) if mirrored else face.to_frame,
    )
    to_view = frame.compose(frame_to_view, into_frame)
    pixels = rendered(face.picture.pixels, to_view, (SIDE, SIDE), cv2.BORDER_REPLICATE)
    if not first and not fragment and (not face.subject or rng.random() < 0.5):
        inside = cv2.min(inside, _inside_photo(face.picture, to_view))
    covered = _real_cover(face, to_frame)
    if face.subject and rng.random() < (0.3 if fragment else 0.5):
        beside = not first and rng.random() < 0.12
        colour, opacity = (
            _neighbour(stock, rng, frame_to_view) if beside else stock.cover(rng, frame_to_view, (SIDE,) * 2)
        )
        core = (np.abs(frame.moved(to_frame, _GRID) - frame.CENTRE).max(2) < 62) & (inside[::2, ::2] > 128)
        share = cv2.resize(opacity, (CELLS, CELLS)) / np.float32(255)
        if (1 - share)[core].sum() > 0.3 * core.sum():  # A cover over nearly all leaves nothing to learn from.
            pixels, covered = laid_over(pixels, colour, opacity), share
    points = frame.moved(into_frame, face.points)[MIRRORED_POINTS if mirrored else slice(None)]
    trust = (WELL_PLACED / max(face.scatter, WELL_PLACED)) ** 2 * (1 if face.subject else 0.5)
    is_small = face.size < 40 or (fragment and not first)  # It has few pixels to lose.
    return FaceView(finished(rng, pixels, inside, 0.55 if is_small else 0.2), to_frame, points, trust, covered)


class Spot(NamedTuple):
    """A place in a picture, as if a face lay there."""

    picture: Picture
    to_frame: np.ndarray

    def is_faceless(self) -> bool:
        centre, size = frame.centre_of(self.to_frame), frame.pixels_across(self.to_frame)
        if not (10 < size < 600 and (centre > 0).all() and (centre < self.picture.pixels.shape[1::-1]).all()):
            return False
        # A far smaller face inside is no more than a pattern.
        faces = (face for face in self.picture.faces if face.size > size / 4)
        return all(np.hypot(*(face.centre - centre)) > 0.5 * face.size + 0.3 * size for face in faces)


def any_spot(stock: Stock, rng: Generator) -> Spot:
    while True:
        source = rng.choice(["streets", "objects", "lfw", "scenery"], p=[0.3, 0.27, 0.3, 0.13])
        picture = pick(rng, stock.pictures[source])
        sides = np.array(picture.pixels.shape[1::-1])
        size, centre = log_uniform(rng, 16, 0.8 * min(sides)), rng.random(2) * sides
        if source == "objects" and rng.random() < 0.5:
            size, centre = rng.uniform(0.35, 1.1) * min(sides), rng.uniform(0.3, 0.7, 2) * sides
        angle = rng.normal(0, 0.2) if rng.random() < 0.6 else rng.uniform(0, 7)
        spot = Spot(picture, affine(np.array([rng.choice([1, -1]), 1]) * 150 / size, angle, centre, [frame.CENTRE] * 2))
        if spot.is_faceless():
            return spot


def other_view(stock: Stock, rng: Generator, spot: Spot) -> tuple[np.ndarray, np.ndarray]:
    """A view of a faceless spot, and the map into it from the picture."""
    fragment = rng.random() < 0.25
    to_frame, inside, first = framing(rng, fragment)
    frame_to_view = frame.invert(to_frame)
    to_view = frame.compose(frame_to_view, spot.to_frame)
    if first and not Spot(spot.picture, frame.compose(frame.invert(FRAME_TO_VIEW), to_view)).is_faceless():
        return other_view(stock, rng, spot)
    pixels = rendered(spot.picture.pixels, to_view, (SIDE, SIDE), cv2.BORDER_REPLICATE)
    if not first and rng.random() < 0.6:
        inside = cv2.min(inside, _inside_photo(spot.picture, to_view))
    if rng.random() < 0.1:
        pixels = tinted(pixels, 0.2, rng.uniform([1.1, 0.9, 0.7], [1.4, 1, 0.9]))
    if rng.random() < 0.25:
        pixels = laid_over(pixels, *stock.cover(rng, frame_to_view, (SIDE, SIDE)))
    return finished(rng, pixels, inside, 0.55 if fragment and not first else 0.2), to_view


def turned_view(stock: Stock, rng: Generator) -> np.ndarray:
    """A face on its side or its head, which the locator must not take for an upright one."""
    return np.rot90(face_view(stock, rng).pixels, rng.integers(1, 4))
