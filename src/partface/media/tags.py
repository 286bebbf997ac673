"""Face tags that photo managers share: read from a photo or its sidecar, and written to the sidecar alone."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from partface.errors import MediaError
from partface.media import formats
from partface.media.layers import Layer, peoples_faces
from partface.media.marks import NAMESPACE, Marks, read_marks
from partface.media.orientation import inverse, turn_point, turn_size
from partface.media.pictures import Picture
from partface.media.regions import Region, Regions, region
from partface.media.saving import save_sidecar
from partface.media.sidecars import find_sidecars, is_own, naming, read_if_mentions, read_sidecar, rival
from partface.media.tagging import Verdict, inherit, new_packet, update
from partface.media.xmp import Packet, storable
from partface.types import Box

_EMBEDDED = "the photo's own XMP"


@dataclass(frozen=True)
class Tag:
    """A named face."""

    name: str
    box: Box
    """In the upright picture's pixels."""


def read_tags(path: str | os.PathLike[str], picture: Picture) -> list[Tag]:
    """The faces that a person has named, in a sidecar or in the photo. No gallery's guess is among them."""
    sidecars = find_sidecars(photo := Path(path))
    faces = peoples_faces(_layers(photo, picture, sidecars)) if sidecars or picture.xmp else []
    return [_tag(face, picture) for face in faces if face.is_named]


def write_tags(
    path: str | os.PathLike[str], picture: Picture, tags: Sequence[Tag], gallery: str, stands: Callable[[Tag], bool]
) -> Path | None:
    """Bring a gallery's guesses in the photo's sidecar up to date. Returns the sidecar, or None if nothing changed.

    `gallery` is the gallery's id, and `tags` are its matches in this run. An earlier guess of that gallery goes if its
    face is now matched to another name, if a person has named the face, or if `stands` is false for it.
    """
    photo = Path(path)
    matches = [match for tag in tags if (match := _region(tag, picture))]
    verdict = Verdict(gallery, matches, lambda old: stands(_tag(old, picture)))
    sidecars = find_sidecars(photo)
    if matches and not (sidecars and is_own(sidecars[0], photo)):
        sidecars.insert(0, Path(f"{photo}.xmp"))
    written = None
    # Matches go in the first. A later one may hold guesses from before there was a first.
    for index, sidecar in reversed(list(enumerate(sidecars))):
        its_verdict = replace(verdict, matches=[]) if index else verdict
        concerned = its_verdict.matches or (read_if_mentions(sidecar, NAMESPACE) and is_own(sidecar, photo))
        if concerned and _write(photo, picture, sidecars[index:], its_verdict):
            written = sidecar
    return written


def _write(photo: Path, picture: Picture, sidecars: Sequence[Path], verdict: Verdict) -> bool:
    """Update the first of these sidecars, which may be yet to make. Returns whether it changed."""
    sidecar, later = sidecars[0], _layers(photo, picture, sidecars[1:])
    if os.path.lexists(sidecar):
        layer = _sidecar_layer(sidecar, picture)
        lower = list(later) if layer.marks.inherits or not layer.has_list else []
    else:
        lower = list(later)
        layer = _layer(sidecar.name, new_packet(lower[0].regions.packet), picture)
    if not verdict.matches and layer.regions.are_stale() and not _has_guessed(layer, verdict.gallery):
        return False
    before, begun = layer.regions.packet.to_bytes(), not layer.has_list and bool(verdict.matches)
    if begun:
        layer = inherit(layer, lower)
    below = peoples_faces(lower) if layer.marks.inherits else []
    with naming(sidecar.name):
        marks = update(layer, below, verdict)
        content = layer.regions.packet.to_bytes()
        # Copies alone are no reason to begin a list.
        if content == before or (begun and marks.guesses == layer.marks.guesses):
            return False
        save_sidecar(sidecar, content, photo)
    return True


def _has_guessed(layer: Layer, gallery: str) -> bool:
    return any(guess.gallery == gallery for guess in layer.marks.guesses)


def _layers(photo: Path, picture: Picture, sidecars: Sequence[Path]) -> Iterator[Layer]:
    """These sidecars and then the photo's own XMP, each read when it is asked for."""
    for sidecar in sidecars:
        layer = _sidecar_layer(sidecar, picture)
        if (other := rival(sidecar, photo, formats.PICTURE_SUFFIXES)) is None:
            yield layer
        elif layer.has_list:
            raise MediaError(f"{sidecar.name} may belong to {other.name} instead: if not, rename it {photo.name}.xmp")
    layer = _layer(_EMBEDDED, _embedded(picture), picture)
    # A sidecar copied into the photo brings its marks, but there is nothing below a photo to inherit from.
    yield replace(layer, marks=Marks(layer.marks.guesses))


def _sidecar_layer(sidecar: Path, picture: Picture) -> Layer:
    with naming(sidecar.name):
        return _layer(sidecar.name, Packet(read_sidecar(sidecar)), picture)


def _layer(subject: str, packet: Packet, picture: Picture) -> Layer:
    stored = turn_size(picture.size, picture.orientation)
    return Layer(subject, Regions(packet, stored, picture.size), read_marks(packet))


def _embedded(picture: Picture) -> Packet:
    try:
        # Some ends in NULs, as a C string.
        return Packet(picture.xmp.rstrip(b"\0"))
    except MediaError as error:
        # Most photos have XMP and no regions, and some of that XMP is broken.
        if b"RegionList" in picture.xmp or b"PersonDisplayName" in picture.xmp:
            raise MediaError(f"{_EMBEDDED} {error}") from error
        return Packet()


def _tag(face: Region, picture: Picture) -> Tag:
    corners = [(face.x + side * face.w / 2, face.y + side * face.h / 2) for side in (-1, 1)]
    along = zip(*(turn_point(corner, picture.orientation) for corner in corners), strict=True)
    (x, w), (y, h) = (_span(min(ends), max(ends), length) for ends, length in zip(along, picture.size, strict=True))
    return Tag(face.name, (x, y, w, h))


def _span(start: float, end: float, length: int) -> tuple[int, int]:
    """The first pixel and the count, at least one, of a stretch given in shares of a side."""
    first = min(max(round(start * length), 0), length - 1)
    return first, max(min(round(end * length), length) - first, 1)


def _region(tag: Tag, picture: Picture) -> Region | None:
    (x, y, w, h), (width, height) = tag.box, picture.size
    corners = [(max(x / width, 0), max(y / height, 0)), (min((x + w) / width, 1), min((y + h) / height, 1))]
    (x0, y0), (x1, y1) = (turn_point(corner, inverse(picture.orientation)) for corner in corners)
    return region(storable(tag.name), ((x0 + x1) / 2, (y0 + y1) / 2, abs(x1 - x0), abs(y1 - y0)))
