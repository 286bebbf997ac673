"""A folder of drawings for a run: each input with its boxes and names, and an explanation of each row."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, groupby, takewhile
from pathlib import Path

from PIL import Image

from partface.errors import GalleryError, MediaError
from partface.gallery.api import Gallery
from partface.media.formats import DRAWING
from partface.media.inputs import walk
from partface.media.pictures import read_picture
from partface.report.explanation import explain
from partface.report.photos import marked
from partface.report.private import save_privately
from partface.report.text import file_name
from partface.types import Sighting

SHORTEST, LONGEST = 640, 4096
"""A drawn photo's longer side: room for a name on a fragment, and no huge copy of a huge scan."""


class Drawings:
    """Draws into one folder. Running again replaces an input's earlier drawings."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder.resolve()

    def path_for(self, source: str, suffix: str, part: str = "") -> Path:
        """Named after the input, with a hash of its whole path, as many folders hold an IMG_0001."""
        path = Path(source).resolve()
        tag = hashlib.sha256(os.fsencode(path)).hexdigest()[:10]
        return self._folder / f"{file_name(path.stem)}-{tag}{part}{DRAWING}{suffix}"

    def drawn(self, gallery: Gallery, sightings: Iterable[Sighting]) -> Iterator[Sighting]:
        """Pass rows on while drawing them, with an `error` row for whatever could not be drawn."""
        for source, rows in groupby(sightings, lambda row: row.source):
            yield from self._drawn(gallery, source, rows)

    def _clear(self, source: str) -> None:
        """An earlier run may have found more faces than this one."""
        explanations = (self._explanation_path(source, number) for number in count(1))
        for path in [*takewhile(Path.exists, explanations), *(self.path_for(source, end) for end in (".jpg", ".mp4"))]:
            path.unlink(missing_ok=True)

    def _explanation_path(self, source: str, number: int) -> Path:
        return self.path_for(source, ".jpg", f"-why-{number}")

    def _drawn(self, gallery: Gallery, source: str, rows: Iterator[Sighting]) -> Iterator[Sighting]:
        found: list[Sighting] = []
        was_read = cleared = False
        try:
            for row in rows:
                yield row
                if not (cleared or row.error):  # An input that cannot be read now keeps its drawings.
                    cleared = True
                    self._clear(source)
                was_read = was_read or row.size is not None
                if row.faces:
                    found.append(replace(row, faces=(), probe=None))
                    _save(explain(gallery, row).image(), self._explanation_path(source, len(found)))
            if was_read and next(walk([source])).kind == "clip":
                from partface.report.clips import draw_clip  # PyAV would slow the start of a run on photos.

                draw_clip(source, found, self.path_for(source, ".mp4"))
            elif found and found[0].box:
                # Several faces are numbered, as their explanations are.
                photo = marked(read_picture(source), found, LONGEST, SHORTEST, numbered=len(found) > 1)
                _save(photo, self.path_for(source, ".jpg"))
        except (GalleryError, MediaError) as error:  # The photo or the person has gone since.
            yield from rows
            yield Sighting(source, "error", error=f"it was not drawn: {error}")


def is_drawing(path: str) -> bool:
    return Path(path).stem.endswith(DRAWING)


def _save(image: Image.Image, path: Path) -> None:
    save_privately(image, path, quality=92, subsampling=0)
