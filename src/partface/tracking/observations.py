"""One face in one frame, and a bounded, varied choice among any number of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from partface import frame
from partface.detection.crops import resized
from partface.detection.locator import with_alpha
from partface.types import FRAME, Array, Face

CHIP = 32
"""The side of a chip: a picture of the face frame, just large enough to tell whether two frames show one thing."""
LIGHTING = 3.0
"""Changes wider than this many of a chip's cells are the light's, and much the same on every face."""
ENOUGH_PIXELS, SHARP = 90, 0.22
"""More pixels across the face, or more fine detail for its coarse detail, tell a method nothing more."""
DUPLICATE, DIFFERENT = 0.96, 0.6
"""Correlations of chips. Below the second, one view is as new as any other, and its quality alone counts."""
_TO_VIEW = frame.scaling(2 * CHIP / FRAME, 2 * CHIP / FRAME)


@dataclass(eq=False)
class Observation:
    """A placed face at a moment."""

    index: int
    seconds: float
    face: Face
    centre: complex
    """x + iy in the picture."""
    across: float
    """The face frame's side in the picture's pixels."""
    chip: Array
    """(CHIP * CHIP,) detail in grey levels, and 0 where the face does not show."""
    quality: float
    """From 0 to 1: how much of the face shows, and how well."""
    vector: Array | None = None
    """What it is compared by, once somebody has needed it."""
    head: tuple[Array, Array] | None = None
    """The same for what it is `held` by."""
    is_held: bool = False
    """Whether the head has changed and could not be placed, so that all but its place is an earlier observation's."""

    @classmethod
    def of(cls, face: Face, index: int, seconds: float) -> Observation:
        placement, to_frame = frame.placement_of(face), frame.in_picture(face)
        view = frame.warped(with_alpha(face.pixels), frame.compose(_TO_VIEW, placement.to_frame), 2 * CHIP)
        uncovered = cv2.resize(placement.uncovered, (CHIP, CHIP)) > 0.8
        shows = (uncovered & (resized(view, (CHIP, CHIP))[..., 3] == 255) & (frame.oval(CHIP) > 0)).astype(np.float32)
        fine = cv2.cvtColor(view, cv2.COLOR_RGBA2GRAY).astype(np.float32)
        coarse = cv2.resize(fine, (CHIP, CHIP), interpolation=cv2.INTER_AREA) * shows
        light = cv2.GaussianBlur(coarse, (0, 0), LIGHTING) / (cv2.GaussianBlur(shows, (0, 0), LIGHTING) + 1e-6)
        chip = coarse - light * shows
        sharpness = np.linalg.norm(cv2.Laplacian(fine, -1)[::2, ::2] * shows) / (4 * np.linalg.norm(chip) + 1e-6)
        across = frame.pixels_across(to_frame)
        detail = min(across / ENOUGH_PIXELS, 1) * min(0.2 + 0.8 * float(sharpness) / SHARP, 1)
        quality = placement.visible * placement.confidence * detail**0.5
        return cls(index, seconds, face, complex(*frame.centre_of(to_frame)), across, chip.ravel(), quality)

    @property
    def visible(self) -> float:
        return frame.placement_of(self.face).visible

    @property
    def confidence(self) -> float:
        return frame.placement_of(self.face).confidence

    def correlation(self, other: Observation) -> float:
        """From -1 to 1, of the two chips where both show."""
        mine, theirs = self.chip * (other.chip != 0), other.chip * (self.chip != 0)
        return float(mine @ theirs / np.sqrt((mine @ mine) * (theirs @ theirs) + 1e-6))

    def behind(self, other: Observation) -> Observation:
        """With whatever lies in the other's box taken as covered. The locator takes any face for part of this one."""
        placement, (x, y, width, height) = frame.placement_of(self.face), other.face.box
        cells = len(placement.uncovered)
        middles = (np.stack(np.meshgrid(*[np.arange(cells)] * 2), -1) + 0.5) * FRAME / cells
        points = frame.moved(frame.invert(frame.in_picture(self.face)), middles)
        hidden = ((points >= (x, y)) & (points < (x + width, y + height))).all(-1)
        if not (lost := float((frame.oval(cells) * (hidden & frame.shown_cells(self.face, cells))).sum())):
            return self
        placement = replace(
            placement, uncovered=placement.uncovered * ~hidden, visible=max(placement.visible - lost, 0)
        )
        covered = Observation.of(replace(self.face, placement=placement), self.index, self.seconds)
        return replace(covered, is_held=self.is_held)

    def distance(self, other: Observation) -> float:
        """Between the centres, in widths of the smaller face."""
        return abs(self.centre - other.centre) / min(self.across, other.across)

    def coincides(self, other: Observation) -> bool:
        """Whether the two lie where only one face could."""
        return self.distance(other) < 0.4 and 0.5 < self.across / other.across < 2


def looks(observations: Iterable[Observation]) -> list[Observation]:
    """In order, and without those that only say where an earlier one has moved to."""
    firsts: dict[int, Observation] = {}
    for each in sorted(observations, key=lambda each: each.index):
        firsts.setdefault(id(each.chip), each)
    return [*firsts.values()]


def varied(observations: Iterable[Observation], most: int, duplicate: float = DUPLICATE) -> list[Observation]:
    """At most so many of the observations, the best first, then those that add most to the ones before them.

    An observation adds little if a chosen one shows all that it shows, and the same way. So the choice holds other
    poses and other parts of the face, and no near-identical frames.
    """
    observations = list(observations)
    chips, worth = (
        np.stack([each.chip for each in observations]),
        np.array([each.quality for each in observations]) + 1e-6,
    )
    energies = chips * chips
    # [i, j] is the correlation over all that i shows, so that a part of a face does not stand in for the whole.
    told_by = chips @ chips.T / np.sqrt(energies.sum(1)[:, None] * ((chips != 0) @ energies.T) + 1e-6)
    np.fill_diagonal(told_by, 1)
    chosen: list[int] = []
    told = np.full(len(observations), DIFFERENT)
    while len(chosen) < most and told.min() < duplicate:
        chosen.append(int((worth**2 * (duplicate - told)).argmax()))
        told = np.maximum(told, told_by[:, chosen[-1]])
    return [observations[place] for place in chosen]
