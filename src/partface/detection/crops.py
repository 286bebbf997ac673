"""Cutting faces out of pictures, and plain crops of them for the methods that need no placement."""

import math
from dataclasses import replace
from typing import cast

import cv2

from partface import frame
from partface.types import Array, Face, Pixels, Size

LONGEST_SIDE = 256
"""No method uses more detail than this, and a gallery need not keep more."""


def resized(pixels: Pixels, size: Size) -> Pixels:
    """Grey or RGB pixels at another size, without aliasing."""
    shrinks = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    return cast("Pixels", cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR))


def reduced(pixels: Pixels, size: Size) -> Pixels:
    """Like `resized` to a smaller size and several times quicker: bilinear steps of at most a half hardly alias."""
    while (now := pixels.shape[1::-1]) != size:
        pixels = cast("Pixels", cv2.resize(pixels, (max(now[0] // 2, size[0]), max(now[1] // 2, size[1]))))
    return pixels


def scaled_down(picture: Pixels, scale: float) -> tuple[Pixels, Array]:
    """The picture at this scale, but never enlarged, and the map to it."""
    (height, width), scale = picture.shape[:2], min(scale, 1)
    small = reduced(picture, (math.ceil(width * scale), math.ceil(height * scale)))
    return small, frame.scaling(small.shape[1] / width, small.shape[0] / height)


def as_face(picture: Pixels) -> Face:
    """A picture that the user has already cropped to one face or a part of one."""
    height, width = picture.shape[:2]
    scale = LONGEST_SIDE / max(width, height)
    if scale < 1:
        picture = resized(picture, (max(1, round(width * scale)), max(1, round(height * scale))))
    return Face(picture, (0, 0, picture.shape[1], picture.shape[0]), (0, 0, width, height), (width, height))


def shrunk(face: Face, longest: int) -> Face:
    """A placed face whose pixels are at most so long."""
    height, width = face.pixels.shape[:2]
    if (scale := longest / max(width, height)) >= 1:
        return face
    size, placed = (max(1, round(width * scale)), max(1, round(height * scale))), frame.placement_of(face)
    to_frame = frame.compose(placed.to_frame, frame.scaling(width / size[0], height / size[1]))
    inner = frame.box_of(to_frame, size)
    return Face(resized(face.pixels, size), inner, face.box, face.size, replace(placed, to_frame=to_frame))


def grey_crop(face: Face, size: Size | None = None) -> Pixels:
    """(height, width) grey pixels of the face without its margin, stretched to `size` if given."""
    x, y, width, height = face.inner
    grey = cast("Pixels", cv2.cvtColor(face.pixels[y : y + height, x : x + width], cv2.COLOR_RGB2GRAY))
    return resized(grey, size) if size else grey
