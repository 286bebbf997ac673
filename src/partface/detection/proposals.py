"""Where detectors think that faces may be, and how their opinions are put side by side."""

from typing import NamedTuple

import cv2
import numpy as np

from partface import frame
from partface.types import Array

_NEIGHBOURS = np.ones((3, 3), np.uint8)
UNSEEN = -2.0
"""The logit that stands for a detector which proposed nothing there."""
_WORTH_A_LOOK = -0.9, -0.3
"""A place that both detectors put below these is hardly ever a face, though their doubts count as evidence."""


class Proposal(NamedTuple):
    """Where a face may be."""

    to_frame: Array
    logit: float


class Paired(NamedTuple):
    """One place, with the logit of our detector and that of YuNet."""

    to_frame: Array
    ours: float
    yunet: float


def peaks(scores: Array, least: float) -> list[tuple[int, int]]:
    """The row and column of each cell above `least` that none of its neighbours beats."""
    rows, columns = ((scores > least) & (scores == cv2.dilate(scores, _NEIGHBOURS))).nonzero()
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def strongest(proposals: list[Proposal]) -> list[Proposal]:
    """The strongest of each group that has about one centre and one size."""
    proposals = sorted(proposals, key=lambda proposal: -proposal.logit)
    return [proposals[i] for i in frame.distinct([proposal.to_frame for proposal in proposals], within=0.3)]


def paired(ours: list[Proposal], yunets: list[Proposal]) -> list[Paired]:
    """Each place once. Both lists have their strongest first."""
    places = [Paired(each.to_frame, each.logit, UNSEEN) for each in ours]
    places += [Paired(each.to_frame, UNSEEN, each.logit) for each in yunets]
    merged: dict[int, Paired] = {}
    for place, first in zip(places, frame.firsts([each.to_frame for each in places], within=0.4), strict=True):
        earlier = merged.get(first, place)
        # YuNet knows only upright faces, so its guess at the placement is the better one only where ours is unsure.
        to_frame = place.to_frame if earlier.ours < 0 and place.yunet > earlier.yunet else earlier.to_frame
        merged[first] = Paired(to_frame, earlier.ours, max(earlier.yunet, place.yunet))
    return [place for place in merged.values() if place.ours > _WORTH_A_LOOK[0] or place.yunet > _WORTH_A_LOOK[1]]
