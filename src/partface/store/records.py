"""A face as bytes, and back."""

from __future__ import annotations

import hashlib
import struct
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from partface.errors import GalleryError
from partface.types import Box, Face, Pixels, Placement, Size

LOSSLESS_PIXELS = 96 * 96
"""In a crop this small, JPEG's blocks are as large as an eye, and PNG costs little more."""
JPEG_QUALITY, COMPACT_QUALITY = 95, 85

# inner, and whether a placement follows; then the picture file.
_HEAD = struct.Struct("<4i?")
_PLACEMENT = np.dtype(
    [("to_frame", "<f4", (2, 3)), ("uncovered", "<f4", (16, 16)), ("visible", "<f8"), ("confidence", "<f8")]
)


def photo_hash(content: bytes | memoryview) -> bytes:
    """What tells a photo from others, whatever its path."""
    return hashlib.sha256(content).digest()


@dataclass(frozen=True)
class Record:
    """One face, ready to be kept. Making one takes a millisecond and no lock, so do it on a worker."""

    source: str
    photo: bytes
    """The `photo_hash` of the file or pixels that the face came from."""
    box: Box
    size: Size
    crop: bytes

    @classmethod
    def of(cls, face: Face, source: str, photo: bytes, compact: bool = False) -> Record:
        """A `compact` one is for an archive, which has hundreds of faces for each that is enrolled."""
        placement, placed = face.placement, b""
        if placement is not None:
            fields = (placement.to_frame, placement.uncovered, placement.visible, placement.confidence)
            placed = np.array(fields, _PLACEMENT).tobytes()
        small = face.pixels[..., 0].size <= LOSSLESS_PIXELS
        quality = COMPACT_QUALITY if compact and not small else JPEG_QUALITY
        picture = _encode(face.pixels, not compact and (placement is None or small), quality)
        box, size = cast("Box", tuple(map(int, face.box))), cast("Size", tuple(map(int, face.size)))
        return cls(source, photo, box, size, _HEAD.pack(*face.inner, placement is not None) + placed + picture)

    def face(self) -> Face:
        """The face as the gallery gives it back. Describe this one, so that cached features equal rebuilt ones."""
        try:
            x, y, width, height, placed = _HEAD.unpack_from(self.crop)
            placement = _placement(self.crop) if placed else None
            pixels = _decode(self.crop[_HEAD.size + placed * _PLACEMENT.itemsize :])
        except (struct.error, TypeError, ValueError, cv2.error) as error:
            raise GalleryError(f"The gallery's face from {self.source} is damaged. Remove that face.") from error
        return Face(pixels, (x, y, width, height), self.box, self.size, placement)


def same_face(one: Box, other: Box) -> bool:
    """Whether two boxes in one photo hold the same face. Another detector or a hand draws it a little differently."""
    width = min(one[0] + one[2], other[0] + other[2]) - max(one[0], other[0])
    height = min(one[1] + one[3], other[1] + other[3]) - max(one[1], other[1])
    shared = max(width, 0) * max(height, 0)
    return 2 * shared >= one[2] * one[3] + other[2] * other[3] - shared


def holds_centre(one: Box, other: Box) -> bool:
    """Whether each box holds the other's centre. Photo managers draw very different margins round one face."""
    return all(
        abs(2 * (one[at] - other[at]) + one[at + 2] - other[at + 2]) <= min(one[at + 2], other[at + 2]) for at in (0, 1)
    )


def _placement(crop: bytes) -> Placement:
    kept = np.frombuffer(crop, _PLACEMENT, 1, _HEAD.size)[0]
    return Placement(
        kept["to_frame"].copy(), kept["uncovered"].copy(), float(kept["visible"]), float(kept["confidence"])
    )


def _encode(pixels: Pixels, lossless: bool, quality: int) -> bytes:
    # One row tells most colour pictures, for a hundredth of the cost.
    grey = all((part[..., 1:] == part[..., :1]).all() for part in (pixels[len(pixels) // 2], pixels))
    planes = pixels[..., 0] if grey else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    options = [] if lossless else [cv2.IMWRITE_JPEG_QUALITY, quality]
    return cv2.imencode(".png" if lossless else ".jpg", planes, options)[1].tobytes()


def _decode(picture: bytes) -> Pixels:
    planes = cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR)
    if planes is None:
        raise ValueError("not a picture")
    return cast("Pixels", cv2.cvtColor(planes, cv2.COLOR_BGR2RGB))
