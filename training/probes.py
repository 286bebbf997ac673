"""Faces of the kinds that users bring, made from clean photos and placed by the product's own finder."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from partface import frame
from partface.detection.crops import resized
from partface.detection.finder import Finder
from partface.evaluation.photos import remoteness
from partface.types import FRAME, Face
from training import alterations, covers
from training.alterations import log_uniform

Alteration = Callable[[np.ndarray, np.ndarray, Generator], np.ndarray]
"""(photo, its map into the frame, random numbers) -> a picture."""


def at_size(photo: np.ndarray, to_frame: np.ndarray, pixels: float) -> np.ndarray:
    """The photo with its face this many pixels across."""
    scale = pixels / frame.pixels_across(to_frame)
    return resized(photo, [max(8, round(side * scale)) for side in photo.shape[1::-1]])


def whole(photo: np.ndarray, _to_frame: np.ndarray, _rng: Generator) -> np.ndarray:
    return photo


def fragment(photo: np.ndarray, to_frame: np.ndarray, rng: Generator, sides: tuple[float, float]) -> np.ndarray:
    turn = cv2.getRotationMatrix2D((frame.CENTRE, frame.CENTRE), rng.normal(0, 10), 1)
    window, size = rng.uniform(*sides, 2) * FRAME, rng.integers(64, 129, 2)
    cut = frame.scaling(*(size / window), *(rng.random(2) * (FRAME - window)))
    to_picture = frame.compose(cut, frame.compose(turn, to_frame))
    picture = cv2.warpAffine(photo, to_picture, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
    return alterations.tinted(picture, 0) if rng.random() < 0.6 else picture


def covered(photo: np.ndarray, to_frame: np.ndarray, rng: Generator, kinds: range) -> np.ndarray:
    seed = len(covers.KINDS) * rng.integers(10**6, 10**7) + rng.choice(kinds)
    sprite = covers.sprite(seed, cv2.resize(photo[-len(photo) // 8 :], (covers.SIDE,) * 2))
    sprite = cv2.warpAffine(sprite, frame.compose(frame.invert(to_frame), covers.TO_FRAME), photo.shape[1::-1])
    opacity = sprite[..., 3:] / 255
    return (photo * (1 - opacity) + sprite[..., :3] * opacity).astype(np.uint8)


def blurred(photo: np.ndarray, to_frame: np.ndarray, rng: Generator) -> np.ndarray:
    """Out of focus, or shaken."""
    picture = at_size(photo, to_frame, 100)
    if rng.random() < 0.6:
        return cv2.GaussianBlur(picture, (0, 0), log_uniform(rng, 1, 5))
    return alterations.shaken(picture, rng, log_uniform(rng, 5, 20))


def tiny(photo: np.ndarray, to_frame: np.ndarray, rng: Generator) -> np.ndarray:
    return alterations.compressed(at_size(photo, to_frame, log_uniform(rng, 14, 36)), rng.integers(50, 96))


def noisy(photo: np.ndarray, to_frame: np.ndarray, rng: Generator) -> np.ndarray:
    picture = at_size(photo, to_frame, log_uniform(rng, 50, 140))
    return alterations.noisy(picture, rng, log_uniform(rng, 10, 55), rng.choice([1, 1, 1.5, 2]))


def sized(photo: np.ndarray, to_frame: np.ndarray, rng: Generator, alter: Callable) -> np.ndarray:
    """How much a grain or a screen of dots hides depends on the face's size in pixels."""
    return alter(at_size(photo, to_frame, log_uniform(rng, 45, 180)), rng)


def poor_frame(photo: np.ndarray, to_frame: np.ndarray, rng: Generator) -> np.ndarray:
    """A face from bad footage: tiny, loosely cropped and partly hidden."""
    side, hidden = int(rng.integers(32, 57)), covered(photo, to_frame, rng, range(4, 12))
    return resized(fragment(hidden, to_frame, rng, (0.8, 1)), (side, side))


def mixed(photo: np.ndarray, to_frame: np.ndarray, rng: Generator) -> np.ndarray:
    """Several troubles at once."""
    if rng.random() < 0.5:
        photo = covered(photo, to_frame, rng, range(len(covers.KINDS) if rng.random() < 0.5 else covers.MASKS))
    picture = alterations.relit(at_size(photo, to_frame, log_uniform(rng, 25, 100)), rng)
    return alterations.worn(picture, rng, 0.4, 0.5)


KINDS: dict[str, Alteration] = {
    "whole": whole,
    "fragment": partial(fragment, sides=(0.5, 1)),
    "small": partial(fragment, sides=(0.4, 0.8)),
    "masked": partial(covered, kinds=range(covers.MASKS)),
    "covered": partial(covered, kinds=range(covers.MASKS, len(covers.KINDS))),
    "blurred": blurred,
    "tiny": tiny,
    "noisy": noisy,
    "dark": partial(sized, alter=alterations.dark),
    "dithered": partial(sized, alter=alterations.dithered),
    "old print": partial(sized, alter=alterations.old_print),
    "poor": poor_frame,
    "mixed": mixed,
}


def subject(finder: Finder, picture: np.ndarray) -> Face | None:
    return min(finder.find(np.ascontiguousarray(picture)), key=remoteness, default=None)
