"""Dividing a run of frames at its shot cuts, and each shot into short stretches."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from partface.types import Array, Pixels, Size

STRETCH_SECONDS = 0.32
"""In whole frames, this is a third of a second at any usual rate."""
MOST_HELD_PIXELS = 64_000_000
"""A stretch's frames are all in memory at once."""
SIDE, SAMPLES, SHIFT = 32, 4, 5
"""A thumbnail's side in cells, a cell's side in samples, and how many cells the camera may pan between frames."""
CHANGED, BLANK = (6, 16), 3
"""In grey levels: a change in a cell of a dull and of a lively picture, and the spread of one that shows nothing."""
CUT_SHARE, CUT_OVER_USUAL = 0.3, 2.0
"""A cut changes this share of the cells, and this many times more than the frames before it did."""


class Frame(Protocol):
    """A frame whose pixels cost something to get."""

    @property
    def index(self) -> int: ...

    @property
    def seconds(self) -> float: ...

    @property
    def size(self) -> Size: ...

    def pixels(self) -> Pixels: ...

    def grey(self) -> Pixels:
        """(height, width) brightness on any scale."""

    def glance(self, side: int) -> Pixels:
        """(side, side) grey samples."""


class Stretch(NamedTuple):
    """Consecutive frames of one shot. A shot's first frame is a stretch of its own."""

    frames: list[Frame]
    opens_shot: bool


def stretches(frames: Iterable[Frame]) -> Iterator[Stretch]:
    """All the frames, in order."""
    held: list[Frame] = []
    since = 0.0
    for frame, opens_shot in with_cuts(frames):
        if opens_shot and held:
            yield Stretch(held, False)
            held = []
        held.append(frame)
        full = len(held) * frame.size[0] * frame.size[1] >= MOST_HELD_PIXELS
        if opens_shot or full or frame.seconds - since > STRETCH_SECONDS - 0.005:
            yield Stretch(held, opens_shot)
            held, since = [], frame.seconds
    if held:
        yield Stretch(held, False)


def with_cuts(frames: Iterable[Frame]) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether it opens a shot. A flash, a pan or a few blank frames do not."""
    size, before = None, None
    usual: deque[float] = deque([0], maxlen=4)
    for one, following in pairwise(chain(((frame, _thumbnail(frame)) for frame in frames), [None])):
        assert one is not None
        (frame, now), cut = one, False
        if before is not None and now.std() > BLANK:
            changed, least = _change(before, now), max(CUT_SHARE, CUT_OVER_USUAL * max(usual))
            cut = changed > least
            if cut and following and _change(before, following[1]) < least / 2:
                cut = False
            else:
                before = now
                usual.append(changed)
        elif now.std() > BLANK:
            before = now
        yield frame, cut or frame.size != size
        size = frame.size


def _thumbnail(frame: Frame) -> Array:
    return cv2.resize(frame.glance(SIDE * SAMPLES), (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)


def _change(before: Array, now: Array) -> float:
    """The share of cells that differ in a way that neither the exposure nor a pan explains."""
    least = float(np.clip(0.4 * max(before.std(), now.std()), *CHANGED))
    changed = _changed_share(before, now, least)
    if changed < CUT_SHARE / 2:
        return changed
    middle = now[SHIFT:-SHIFT, SHIFT:-SHIFT]
    x, y = cv2.minMaxLoc(cv2.matchTemplate(before, middle, cv2.TM_CCOEFF_NORMED))[3]
    # The median offset, and no gain: a gain could match any two dull pictures.
    exposed = before + np.median(now - before)
    panned = before[y : y + len(middle), x : x + len(middle)]
    return min(changed, _changed_share(exposed, now, least), _changed_share(panned, middle, least))


def _changed_share(before: Array, now: Array, least: float) -> float:
    return int(np.count_nonzero(cv2.absdiff(before, now) > least)) / now.size
