"""Whatever callers pass as photos, as one lazy stream of items."""

from __future__ import annotations

import hashlib
import io
import logging
import os
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np

from partface.errors import MediaError, UsageError
from partface.media import formats
from partface.media.inputs import Kind, walk
from partface.media.pictures import Picture, Source, open_picture
from partface.store import photo_hash
from partface.types import Box

MOST_CLIP_BYTES_SENT = 32 * 2**20
"""A larger clip is read where it lies, as several tasks are held in memory at once."""


@dataclass(frozen=True, eq=False)
class Photo:
    """A photo with a name for its rows, such as an upload's, or with a box that the user drew round one face."""

    content: Source = field(repr=False)
    """A path, a file's bytes, a PIL image or an RGB array."""
    source: str | None = None
    box: Box | None = None
    """x, y, width and height in the upright picture."""


Photos: TypeAlias = "Source | Photo | Iterable[Source | Photo]"
"""One photo, a folder, or any number of either."""


@dataclass(frozen=True, eq=False)
class Item:
    """One input."""

    source: str
    content: Source | Picture | MediaError = field(repr=False)
    """What to read, what has been read, or why it cannot be."""
    kind: Kind = "picture"
    box: Box | None = None
    path: Path | None = None
    """Absolute, if it came from a file."""
    min_face: int = 0
    """In a scan, the size below which this one's faces are left out."""

    def open(self) -> Picture:
        """Raises MediaError with the cause."""
        if isinstance(self.content, MediaError):
            raise MediaError(str(self.content))
        return self.content if isinstance(self.content, Picture) else open_picture(self.content)

    def clip(self) -> Path | bytes:
        """Raises MediaError with the cause."""
        if isinstance(self.content, MediaError):
            raise MediaError(str(self.content))
        if self.box is not None:
            raise MediaError("a box marks a face in a photo, and this is a clip")
        return self.content if isinstance(self.content, bytes) else Path(cast("str", self.content))

    def digest(self) -> bytes:
        """What a gallery knows it by. Raises MediaError with the cause."""
        return content_hash(self.clip() if self.kind == "clip" else self.open().content)

    @property
    def is_portable(self) -> bool:
        """Whether it is small enough to be sent to a worker."""
        with suppress(OSError):
            return self.kind != "clip" or self.path is None or self.path.stat().st_size <= MOST_CLIP_BYTES_SENT
        return False

    def read(self) -> Item:
        """The item with all its file in memory, checked but not decoded."""
        try:
            if self.kind != "clip":
                return replace(self, content=self.open())
            if isinstance(clip := self.clip(), bytes):
                return self
            with formats.local_file(clip) as file:
                return replace(self, content=file.read())
        except MediaError as error:
            return replace(self, content=error)


def content_hash(content: Path | bytes) -> bytes:
    """The `photo_hash` of a file, without holding it in memory. Raises MediaError with the cause."""
    if isinstance(content, bytes):
        return photo_hash(content)
    with formats.local_file(content) as file:
        return hashlib.file_digest(cast("io.BufferedReader", file), "sha256").digest()


class Walker:
    """Turns one call's photos into items, and tells in one notice which files it passed over.

    Files whose suffix is `used` in some other way are left out of the notice.
    """

    def __init__(self, skip: Container[str] = (), used: Container[str] = ()) -> None:
        self._skip, self._used, self._unnamed = skip, used, 0
        self._passed_over: Counter[str] = Counter()

    def __enter__(self) -> Walker:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._passed_over and failure is None:
            kinds = ", ".join(f"{count:,} {suffix}" for suffix, count in self._passed_over.most_common(5))
            more = " and more" * (len(self._passed_over) > 5)
            logging.getLogger("partface").warning(
                "Passed over files that are not pictures or clips: %s%s.", kinds, more
            )

    def items(self, photos: Photos, outside: Container[str] = ()) -> Iterator[Item]:
        """`outside` has the real paths of folders that no link may lead into."""
        for given in each(photos):
            photo = given if isinstance(given, Photo) else Photo(given)
            yield from (item for item in self._items_in(photo, outside) if item.source not in self._skip)

    def one(self, photo: Source | Photo) -> Item:
        """One photo or clip, and no folder."""
        content = photo.content if isinstance(photo, Photo) else photo
        if isinstance(content, str | os.PathLike) and Path(content).is_dir():
            raise UsageError(f"{content} is a folder, and one photo is wanted here.")
        return next(self.items([photo]))

    def _items_in(self, photo: Photo, outside: Container[str]) -> Iterator[Item]:
        if not isinstance(photo.content, str | os.PathLike):
            self._unnamed += 1
            try:
                content: Source | MediaError = _taken(photo.content)
            except (OSError, ValueError) as error:
                yield Item(photo.source or f"photo {self._unnamed}", MediaError(f"cannot be read: {error}"), "error")
                return
            is_clip = isinstance(content, bytes) and formats.starts_a_clip(content[: formats.HEAD])
            source = photo.source or f"{'clip' if is_clip else 'photo'} {self._unnamed}"
            yield Item(source, content, "clip" if is_clip else "picture", box=photo.box)
            return
        for found in walk([photo.content], outside):
            if found.kind != "other":
                content = MediaError(found.error) if found.error else found.path
                yield Item(photo.source or found.path, content, found.kind, photo.box, Path(found.path).absolute())
            elif (suffix := formats.suffix(found.path)) not in self._used:
                self._passed_over[suffix or "without an extension"] += 1


def each(photos: Photos) -> Iterable[Source | Photo]:
    """One photo or many, as many."""
    if isinstance(photos, np.ndarray):
        return photos if photos.ndim == 4 else [photos]
    if isinstance(photos, str | bytes | bytearray | memoryview) or not isinstance(photos, Iterable):
        return [photos]
    return [cast("Source", photos)] if hasattr(photos, "read") else photos  # An open file would iterate as lines.


def _taken(content: Source) -> Source:
    """As it is now: before its turn comes, the caller may close a file, or a camera fill the same buffer again."""
    if isinstance(content, np.ndarray):
        return content.copy()
    if isinstance(content, bytearray | memoryview):
        return bytes(content)
    if isinstance(content, io.TextIOBase):
        raise ValueError('it is open as text, and must be opened with "rb"')
    return cast("bytes", content.read()) if hasattr(content, "read") else content
