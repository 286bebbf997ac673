"""Telling a dissolve from a turning head: only in a dissolve are the views between two others their weighted sums."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from partface import frame
from partface.tracking.observations import Observation, looks
from partface.types import Array

NOISE = 0.02
"""The share of a chip's detail that nothing can be expected to explain."""


def blended_from(views: Sequence[Observation], now: Observation, least: float) -> Observation | None:
    """The earliest of the views that, with `now`, adds up to a later one to more than the `least` degree.

    The locator moves from the one face to the other, so the views are also tried where they lie in the picture.
    """
    views = [each for each in looks(views) if each.index < now.index]
    degrees = np.maximum(_degrees(views, now), _degrees([_in_frame_of(now, each) for each in views], now))
    return next((view for view, degree in zip(views, degrees, strict=True) if degree > least), None)


def _degrees(views: Sequence[Observation], now: Observation) -> Array:
    """For each view, what it and `now` explain of one between them beyond what either does, over what they leave."""
    chips = np.stack([each.chip for each in [*views, now]])
    shared = (chips * chips) @ (chips != 0).T
    alike = chips @ chips.T / np.sqrt(shared * shared.T + 1e-6)
    # [i, j] takes view j as a blend of view i and the last.
    first, second, mutual = alike[:-1, :-1], alike[-1, :-1], alike[:-1, -1:]
    explained = (first**2 + second**2 - 2 * first * second * mutual) / (1 - mutual**2 + 1e-6)
    gains = (explained - np.maximum(first, second) ** 2) / (np.abs(1 - explained) + NOISE)
    degrees: Array = np.triu(gains, 1).max(1, initial=0)
    return degrees


def _in_frame_of(other: Observation, view: Observation) -> Observation:
    placement = frame.placement_of(view.face)
    to_picture = frame.compose(frame.invert(frame.in_picture(view.face)), placement.to_frame)
    placement = replace(placement, to_frame=frame.compose(frame.in_picture(other.face), to_picture))
    return Observation.of(replace(view.face, placement=placement), view.index, view.seconds)
