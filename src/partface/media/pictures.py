"""Files, bytes, PIL images and arrays as upright RGB pixels.

Pillow reads every header and can decode everything, but getting an array out of it takes several copies. So ordinary
JPEG, WebP and HEIC photos are decoded straight into the array.
"""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import BinaryIO, TypeAlias, cast

import cv2
import numpy as np
from PIL import ExifTags, Image

from partface.errors import MediaError
from partface.media import colour, formats, heif, jpeg, tiff
from partface.media.limit import is_past_pillows_avif_limit, own_limit, refuse_too_large
from partface.media.orientation import combined, inverse, turn_pixels, turn_size, valid
from partface.media.sidecars import sidecar_orientation
from partface.types import Array, Pixels, Size

Source: TypeAlias = "str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | Array"

MOST_BYTES = 2**30

# For Image.open, HEIC would have to be registered for the whole process.
_READERS = {
    "JPEG": "PIL.JpegImagePlugin.JpegImageFile",
    "PNG": "PIL.PngImagePlugin.PngImageFile",
    "WebP": "PIL.WebPImagePlugin.WebPImageFile",
    "AVIF": "PIL.AvifImagePlugin.AvifImageFile",
    "HEIC": "pillow_heif.HeifImageFile",
    "TIFF": "PIL.TiffImagePlugin.TiffImageFile",
    "BMP": "PIL.BmpImagePlugin.BmpImageFile",
    "GIF": "PIL.GifImagePlugin.GifImageFile",
    "PPM": "PIL.PpmImagePlugin.PpmImageFile",
}
# These set the scale alone. The flags with COLOR in their name would also ask for BGR.
_JPEG_SCALES = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}


@dataclass(frozen=True, eq=False)
class Picture:
    """A picture whose header has been read and checked. Nothing is decoded until `pixels`."""

    content: bytes = field(repr=False)
    """The file's bytes; or, for a picture that came decoded, its RGB rows."""
    format: str | None
    """None for a picture that came decoded."""
    size: Size
    """Upright."""
    orientation: int = 1
    """How the file's stored pixels are turned upright, as an EXIF number."""
    xmp: bytes = field(default=b"", repr=False)
    mode: str = "RGB"
    """Pillow's name for its kind of colour."""

    def oriented(self, orientation: int) -> Picture:
        """The same stored pixels under another orientation than the file's own, such as a sidecar's."""
        orientation = valid(orientation)
        return replace(self, size=turn_size(self._stored_size(), orientation), orientation=orientation)

    def pixels(self, shrink: int = 1) -> Pixels:
        """(height, width, 3) upright RGB, which may be read-only.

        A `shrink` of 2, 4 or 8 allows sides that many times shorter, rounded up, where that is quicker: see the shape.
        """
        if self.format is None:
            width, height = self._stored_size()
            return turn_pixels(np.frombuffer(self.content, np.uint8).reshape(height, width, 3), self.orientation)
        with _decoding(self.format):
            try:
                pixels, turned = self._decoded(self.content, self.format, shrink)
            except (OSError, ValueError):
                if self.format != "JPEG" or (whole := jpeg.ended(self.content)) is None:
                    raise
                pixels, turned = self._decoded(whole, self.format, shrink)
            return turn_pixels(pixels, combined(inverse(turned), self.orientation))

    def _decoded(self, content: bytes, kind: str, shrink: int) -> tuple[Pixels, int]:
        if kind == "JPEG" and self.mode != "CMYK":
            return _by_opencv(content, cv2.IMREAD_COLOR_RGB | _JPEG_SCALES[shrink]), 1
        return _decoded(content, kind)

    def _stored_size(self) -> Size:
        return turn_size(self.size, inverse(self.orientation))


def read_picture(source: Source) -> Pixels:
    """(height, width, 3) upright RGB, which may be read-only. Raises MediaError with the cause."""
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Image.Image):
        return _from_image(source)
    return open_picture(source).pixels()


def open_picture(source: Source) -> Picture:
    """Read and check a picture without decoding it. Raises MediaError with the cause."""
    if isinstance(source, np.ndarray | Image.Image):
        pixels = read_picture(source)
        return Picture(pixels.tobytes(), None, (pixels.shape[1], pixels.shape[0]))
    if isinstance(source, bytes | bytearray | memoryview):
        return _from_file(io.BytesIO(source))
    if not isinstance(source, str | os.PathLike):
        raise MediaError(f"a {type(source).__name__}, not a path, bytes, a PIL image or an RGB array")
    with formats.local_file(source) as file:
        if formats.suffix(source) in formats.RAW_SUFFIXES:
            raise MediaError(formats.CAMERA_RAW)
        picture = _from_file(file)
    orientation = sidecar_orientation(source)
    return picture.oriented(orientation) if orientation else picture


def _from_file(file: BinaryIO) -> Picture:
    head = file.read(formats.HEAD)
    kind = formats.picture_format(head)
    if formats.starts_a_raw(head) or (kind == "TIFF" and _is_raw_tiff(file)):
        raise MediaError(formats.CAMERA_RAW)
    if kind is None:
        if formats.starts_a_clip(head):
            raise MediaError("a video or sound file, not a picture: give it its right extension")
        raise MediaError(formats.NOT_A_PICTURE if head else "the file is empty")
    if (length := file.seek(0, os.SEEK_END)) > MOST_BYTES:
        raise MediaError(f"too large: {length / 2**30:.1f} GiB, and the limit for a picture is {MOST_BYTES >> 30} GiB")
    with _decoding(kind):
        image = _open(file, kind)
        file.seek(0)
        content = file.read(length)
        if kind == "PNG" and _has_late_metadata(image, content):
            image.load()
        orientation = heif.orientation_of(content) if kind == "HEIC" else _orientation(image)
        size = image.size if kind in ("TIFF", "HEIC") else turn_size(image.size, orientation)
        xmp = image.info.get("xmp")
        return Picture(content, kind, size, orientation, xmp if isinstance(xmp, bytes) else b"", image.mode)


def _open(file: BinaryIO, kind: str) -> Image.Image:
    module, _, reader = _READERS[kind].rpartition(".")
    file.seek(0)
    image: Image.Image = getattr(import_module(module), reader)(file)
    _check_size(*image.size)
    return image


def _is_raw_tiff(file: BinaryIO) -> bool:
    # A broken directory fails in many ways, and the first picture may be sound.
    with suppress(Exception):
        return tiff.is_raw(file)
    return False


def _decoded(content: bytes, kind: str) -> tuple[Pixels, int]:
    """The pixels, and the orientation that their decoder has already applied."""
    image = _open(io.BytesIO(content), kind)
    if kind == "WebP" and image.mode == "RGB" and not getattr(image, "is_animated", False):
        return _by_opencv(content, cv2.IMREAD_COLOR_RGB), 1
    if kind == "AVIF" and image.mode != "RGBA" and is_past_pillows_avif_limit(*image.size):
        return _by_opencv(content, cv2.IMREAD_COLOR_RGB), 1
    if kind == "HEIC":
        plain = image.mode == "RGB"
        pixels = (
            np.ascontiguousarray(import_module("pillow_heif").open_heif(content)) if plain else colour.to_rgb(image)
        )
        return pixels, heif.orientation_of(content)
    deep = image.mode == "RGB" and ";16" in str(getattr(image, "tile", [])[:1]) and kind != "BMP"
    turned = _orientation(image) if kind == "TIFF" else 1
    pixels = colour.to_rgb(image)
    # Pillow keeps the upper byte of 16-bit colour, which is nearly empty in a 12-bit scan.
    return _deep_colour(content, kind) if deep and pixels.max() < 64 else (pixels, turned)


def _deep_colour(content: bytes, kind: str) -> tuple[Pixels, int]:
    """As `_decoded`, from all 16 bits."""
    tags = getattr(_open(io.BytesIO(content), kind), "tag_v2", None)
    if tags is not None and tiff.is_planar(tags):
        return colour.to_8_bits(tiff.planar_colour(content, tags)), 1
    # Asked for RGB, OpenCV 5.0 scrambles a 16-bit TIFF without an error. It turns a TIFF even when told not to.
    pixels = colour.to_8_bits(_by_opencv(content, cv2.IMREAD_COLOR_BGR | cv2.IMREAD_ANYDEPTH))
    return np.ascontiguousarray(pixels[..., ::-1]), 1 if tags is None else valid(tags.get(ExifTags.Base.Orientation))


def _by_opencv(content: bytes, flags: int) -> Pixels:
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels is None:
        raise ValueError("its pixels end early or make no sense")
    return cast("Pixels", pixels)


def _has_late_metadata(image: Image.Image, content: bytes) -> bool:
    """Whether a PNG has EXIF or XMP behind its pixels, where Pillow finds them only by decoding."""
    return any(
        key not in image.info and mark in content for key, mark in [("exif", b"eXIf"), ("xmp", b"XML:com.adobe.xmp")]
    )


def _orientation(image: Image.Image) -> int:
    # Broken EXIF fails in many ways, and the pixels may be sound. PNG's own getexif would decode the picture.
    with suppress(Exception):
        return valid(Image.Image.getexif(image).get(ExifTags.Base.Orientation))
    return 1


def _from_image(image: Image.Image) -> Pixels:
    _check_size(*image.size)
    with _decoding(image.format or "PIL image"):
        pixels = colour.to_rgb(image)
        return turn_pixels(pixels, _orientation(image))


def _from_array(array: Array) -> Pixels:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels not in (1, 3, 4) or array.dtype.kind not in "uif":
        raise MediaError(f"an array of {array.dtype} with shape {array.shape}, not (height, width, 3) RGB numbers")
    _check_size(array.shape[1], array.shape[0])
    pixels = np.ascontiguousarray(array if array.dtype == np.uint8 else colour.to_8_bits(array))
    if channels == 4:
        return colour.to_rgb(Image.fromarray(pixels))
    return pixels if channels == 3 else colour.grey_to_rgb(pixels)


def _check_size(width: int, height: int) -> None:
    refuse_too_large(width, height)
    if not width * height:
        raise MediaError("the picture is empty")


@contextmanager
def _decoding(kind: str) -> Iterator[None]:
    """Decoders raise nearly every kind of exception on bad bytes."""
    try:
        with own_limit():
            yield
    except MediaError:
        raise
    except Exception as error:
        if isinstance(error, MemoryError) or getattr(error, "code", None) == cv2.Error.StsNoMem:
            raise MediaError("too large for the memory that is free") from error
        raise MediaError(f"a truncated or damaged {kind} ({' '.join(str(error).split())})") from error
