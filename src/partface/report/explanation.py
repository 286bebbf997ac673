"""Why a face got its answer, in pictures and words that a person can check."""

from __future__ import annotations

import io
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from partface.errors import UsageError
from partface.report import panels
from partface.report.marks import BOLD, INK, REGULAR, WHITE, Colour, lettering, paint
from partface.report.private import save_privately
from partface.report.rows import label
from partface.report.text import plain
from partface.report.words import how_rare, what_showed
from partface.types import Pixels, Sighting

if TYPE_CHECKING:
    from partface.gallery.api import Gallery
    from partface.pipeline.evidence import Grounds

_GAP, _WIDEST, _FAINT = 16, 4 * panels.SIDE, (88, 98, 114)


@dataclass(frozen=True, eq=False)
class Panel:
    """One picture of an explanation."""

    caption: str
    pixels: Pixels = field(repr=False)
    key: dict[str, Colour] = field(default_factory=dict)
    """What its markings mean."""


@dataclass(frozen=True, eq=False)
class Explanation:
    """A notebook shows it as a picture, and `str` gives its words."""

    headline: str
    summary: str
    name: str | None
    """Whom the face is compared with here."""
    panels: tuple[Panel, ...]

    def __str__(self) -> str:
        return f"{self.headline}. {self.summary}"

    def image(self) -> Image.Image:
        """The words and the panels on one sheet."""
        lines = [lettering(line, 16, REGULAR, _WIDEST) for line in self.summary.split("\n")]
        headline = lettering(self.headline, 24, BOLD, _WIDEST)
        across = sum(panel.pixels.shape[1] + _GAP for panel in self.panels) - _GAP
        width = 2 * _GAP + max(across, *(letters.shape[1] for letters in [headline, *lines]))
        sheet, left, top = np.full((panels.SIDE + 196, width, 3), WHITE, np.uint8), _GAP, 136
        paint(sheet, headline, (_GAP, 10), INK)
        for number, letters in enumerate(lines):
            paint(sheet, letters, (_GAP, 50 + 24 * number), _FAINT)
        for panel in self.panels:
            _lay_out(sheet[top:, left : left + panel.pixels.shape[1]], panel)
            left += panel.pixels.shape[1] + _GAP
        return Image.fromarray(sheet)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `image` in the format that the extension names, for its owner alone to read."""
        save_privately(self.image(), Path(path))

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        self.image().save(content, "PNG")
        return content.getvalue()


def explain(gallery: Gallery, sighting: Sighting, name: str | None = None) -> Explanation:
    """Show a sighting beside the best enrolled photo of its first candidate, or of anybody else in the gallery.

    With `fused` and `local` it shows where the pixels lie on a face, what was ignored as covered, and which regions
    spoke for and against that person. With `i2c` and `clusters` it shows the keypoints that matched.
    """
    if not sighting.faces:
        raise UsageError(f"This row of {sighting.source} has no face to explain.")
    if name is None and not sighting.candidates:
        alone = Panel("This face", panels.as_seen(sighting.faces[0]))
        return Explanation(_headline(sighting), "It could be compared with nobody.", None, (alone,))
    grounds = gallery.grounds(sighting, sighting.candidates[0].name if name is None else name)
    return Explanation(_headline(sighting), _summary(sighting, grounds), grounds.name, _panels(grounds))


def _headline(sighting: Sighting) -> str:
    if sighting.status == "unknown":
        return plain(f"Unknown: {sighting.reason}")  # It may hold names.
    if sighting.status == "ranked":
        return f"Not named: {sighting.method} only ranks people until it is calibrated"
    if sighting.verdict.confirmed:  # The scores below it may well speak for somebody else.
        return f"Confirmed by you: {label(sighting)}"
    return f"{'Match' if sighting.status == 'match' else 'Possible'}: {label(sighting)}"


def _summary(sighting: Sighting, grounds: Grounds) -> str:
    """Three lines: what there was to compare, how alike it is, and what to make of that."""
    seen = [what_showed(grounds.evidence.probe)] if grounds.evidence.regions is not None else []
    if len(sighting.faces) > 1:
        seen.append(f"This is the most telling of {len(sighting.faces):,} pictures.")
    name, scores = plain(grounds.name), {each.name: each.score for each in sighting.candidates}
    if (score := scores.pop(grounds.name, None)) is None:
        alike = [f"{name} is not among the likeliest people."]
    else:
        alike = [f"{name} scores {score:.2f}.", *[how_rare(score)] * grounds.calibrated]
    rest = [f"{plain(other)} scores {score:.2f}." for other, score in scores.items()][:1]
    rest += ["A match is a lead to check, not proof."] * bool(sighting.name and not sighting.verdict.confirmed)
    return "\n".join(" ".join(line) for line in (seen, alike, rest) if line)


def _panels(grounds: Grounds) -> tuple[Panel, ...]:
    evidence, probe, enrolled = grounds.evidence, grounds.evidence.probe, grounds.enrolled
    this, theirs = Panel("This face", panels.as_seen(probe)), f"Best photo of {grounds.name}"
    if evidence.regions is not None:
        covered = {"ignored as covered": panels.COVERED} if panels.covered(probe).any() else {}
        regions = panels.with_regions(probe, evidence.regions)
        return (
            this,
            Panel(theirs, panels.with_outline(enrolled, probe)),
            Panel("Where it lies on a face", panels.on_a_face(probe), covered),
            Panel("What the regions say", regions, {"for": panels.FOR, "against": panels.AGAINST}),
        )
    if evidence.keypoints is not None:
        pair, count = panels.with_keypoints(probe, enrolled, evidence.keypoints), len(evidence.keypoints)
        key = {f"closest matched keypoints: {count}": panels.FOR}
        return (Panel(f"This face, and the best photo of {grounds.name}", pair, key),)
    return this, Panel(theirs, panels.as_seen(enrolled))


def _lay_out(space: Pixels, panel: Panel) -> None:
    space[: panels.SIDE] = panel.pixels
    paint(space, lettering(panel.caption, 16, BOLD, space.shape[1]), (0, panels.SIDE + 6), INK)
    left, top = 0, panels.SIDE + 32
    for meaning, colour in panel.key.items():
        letters = lettering(meaning, 14)
        paint(space, letters, (left + 24, top - 1), _FAINT)
        space[top : top + 18, left : left + 18] = panels.swatch(colour, 18)
        left += letters.shape[1] + 40
