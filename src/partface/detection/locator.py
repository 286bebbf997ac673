"""Working out where on a face some pixels lie, what covers it, and whether it is a face at all."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from partface import frame
from partface.detection.crops import resized
from partface.models.runtime import SHIPPED, open_session
from partface.parallel import ordered_map
from partface.types import FRAME, Array, Device, Face, Pixels, Placement

SIDE, MARGIN = 64, 1.25
"""A view's side in pixels, and in frames when it is centred on an estimate."""
CELLS = 16
_EDGE = FRAME * (1 - MARGIN) / 2
FRAME_TO_VIEW = frame.scaling(SIDE / FRAME / MARGIN, SIDE / FRAME / MARGIN, _EDGE, _EDGE)
_VIEW_TO_UNIT = np.array([[2 / SIDE, 0, 1 / SIDE - 1], [0, 2 / SIDE, 1 / SIDE - 1], [0, 0, 1]])
_LAST_ROW = _VIEW_TO_UNIT[2:]
_UNIT_TO_FRAME = np.array([[FRAME / 2, 0, frame.CENTRE], [0, FRAME / 2, frame.CENTRE]])
_DOUBLE = frame.scaling(2, 2)
_FRAME_TO_CELLS = frame.scaling(CELLS / FRAME, CELLS / FRAME)
_IDENTITY: Array = np.eye(2, 3)
_MIRROR: Array = np.array([[-1, 0, FRAME - 1], [0, 1, 0]])
HOPELESS = -4
"""A logit that further looks seldom raise to that of a face."""
_MOST_LOOKS, _SETTLED = 3, 7
_CERTAIN, _EXACT, _STILL = 6, 3.5, 12
"""A logit, and distances in frame pixels. They trade looks for exactness, and were chosen by trial."""
_SURE_LOGIT, _SURE_ERROR = 4, 4.0
"""A cropped face that is placed worse is searched for. These and the next were chosen on training faces."""
_STARTS = [(1.15, 0.0, 0.1, 1.0), (1.3, 0.22, 0.05, 0.45), (1.3, -0.22, 0.05, 0.45)]
"""Where a crop's face may be: zoom, shift across and down, and how likely. A profile lies to one side of its crop."""
_COVER_ZOOMS = (1.0, 1.25)
_AGREES, _AGREEING_ROUNDS = 8, 3
"""A look counts half if it puts the landmarks this many frame pixels from where the others do."""
_SET_ERROR = 8.0
"""How far a frame's face is taken to lie from where the set's other frames have it, in frame pixels."""


class Estimate(NamedTuple):
    """One look at some pixels."""

    to_frame: Array
    logit: float
    """Of being a face."""
    error: float
    """How far off the placement is expected to be, in frame pixels."""
    moved: float
    """How far this look changed the estimate before it, in frame pixels."""
    covered: Array
    """(32, 32) logits over the view."""
    view_to_frame: Array


def with_alpha(pixels: Pixels) -> Array:
    """RGBA, so that a warp also tells where the picture ends."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)


def placement(estimate: Estimate, rgba: Array) -> Placement:
    """What the rest of the program needs of an estimate."""
    to_cells = frame.compose(_FRAME_TO_CELLS, frame.compose(estimate.view_to_frame, _DOUBLE))
    covered = cv2.warpAffine(estimate.covered, to_cells, (CELLS, CELLS), borderMode=cv2.BORDER_REPLICATE)
    uncovered = 1 / (1 + np.exp(covered.clip(-20, 20)))
    inside = frame.warped(rgba, frame.compose(_FRAME_TO_CELLS, estimate.to_frame), CELLS)[..., 3]
    visible = float((frame.oval(CELLS) * (uncovered > 0.5) * inside).sum()) / 255
    confidence = 1 / (1 + math.exp(-max(estimate.logit, -20)))
    return Placement(estimate.to_frame.astype(np.float32), uncovered, min(visible, 1), confidence)


def _is_certain(estimate: Estimate) -> bool:
    return estimate.logit > _CERTAIN and estimate.error < _EXACT and estimate.moved < _STILL


def _is_sure(estimate: Estimate) -> bool:
    return estimate.logit > _SURE_LOGIT and estimate.error < _SURE_ERROR


def _trust(estimate: Estimate) -> float:
    return estimate.error**-2 / (1 + math.exp(-max(estimate.logit, -20)))


def _guess(rgba: Array, zoom: float = 1, across: float = 0, down: float = 0) -> Array:
    """The map into the frame if the face fills 1 / `zoom` of the picture, and is shifted by these shares of it."""
    (height, width), corner = rgba.shape[:2], 0.5 - 0.5 / zoom
    return frame.scaling(
        FRAME * zoom / width, FRAME * zoom / height, width * (corner + across), height * (corner + down)
    )


def _agreed(to_frames: Sequence[Array], weights: Sequence[float]) -> Array:
    """The weighted mean of some maps, in which those that stray from the rest count for little."""
    maps = np.array(to_frames)
    mean: Array = np.average(maps, 0, weights)
    for _ in range(_AGREEING_ROUNDS):
        landmarks = frame.moved(frame.invert(mean), frame.LANDMARKS)
        off = np.array([np.hypot(*(frame.moved(each, landmarks) - frame.LANDMARKS).T).mean() for each in maps])
        mean = np.average(maps, 0, np.divide(weights, 1 + (off / _AGREES) ** 2))
    return mean


class Locator:
    """Looks at 64x64 views. A second look, centred on the first one's result, is more exact."""

    def __init__(self, device: Device) -> None:
        self._session = open_session(SHIPPED / "locator.onnx", device)

    def place(self, face: Face) -> Face:
        """The face with a placement, if it was cropped by the user and so has none."""
        if face.placement:
            return face
        rgba = with_alpha(face.pixels)
        return replace(face, placement=placement(self._searched(rgba), rgba))

    def place_set(self, faces: Sequence[Face]) -> list[Face]:
        """The same for one person's frames. A face that is hard to place is likely where the other crops have it."""
        crops = {face: with_alpha(face.pixels) for face in faces if not face.placement}
        if not crops:
            return list(faces)
        alone = dict(zip(crops, ordered_map(self._searched, crops.values()), strict=True))
        from_crops = [frame.compose(alone[face].to_frame, frame.invert(_guess(rgba))) for face, rgba in crops.items()]
        usual = _agreed(from_crops, [_trust(estimate) for estimate in alone.values()])

        def placed(face: Face) -> Face:
            if face.placement:
                return face
            rgba, estimate = crops[face], alone[face]
            if not _is_sure(estimate):
                start = frame.compose(usual, _guess(rgba))
                looks = [estimate, *self._looks_from(self._uncovered(rgba), start)]
                weights = [len(looks) * _SET_ERROR**-2, *map(_trust, looks)]
                estimate = self._at(rgba, _agreed([start, *(look.to_frame for look in looks)], weights))
            return replace(face, placement=placement(estimate, rgba))

        return list(ordered_map(placed, faces))

    def fragment(self, rgba: Array, quarter_turns: int = 0) -> Estimate:
        """Take the whole picture, turned anticlockwise, as a face or a fragment of one."""
        view, to_view = resized(rgba, (SIDE, SIDE)), frame.scaling(SIDE / rgba.shape[1], SIDE / rgba.shape[0])
        for _ in range(quarter_turns):
            view, to_view = np.rot90(view), frame.compose(np.array([[0, 1, 0], [-1, 0, SIDE - 1]]), to_view)
        return self.settle(rgba, self._look(np.ascontiguousarray(view), to_view))

    def look_again(self, rgba: Array, to_frame: Array) -> Estimate:
        """Improve an estimate of the map into the frame."""
        to_view = frame.compose(FRAME_TO_VIEW, to_frame)
        return self._look(resized(frame.warped(rgba, frame.compose(_DOUBLE, to_view), 2 * SIDE), (SIDE, SIDE)), to_view)

    def settle(self, rgba: Array, estimate: Estimate, hopeless: float = HOPELESS) -> Estimate:
        """Look again until the estimate stops moving, then if in doubt once in a mirror, whose errors differ."""
        for _ in range(_MOST_LOOKS):
            if _is_certain(estimate) or estimate.moved < _SETTLED or estimate.logit < hopeless:
                break
            estimate = self.look_again(rgba, estimate.to_frame)
        if _is_certain(estimate) or estimate.logit < hopeless:
            return estimate
        other = self.look_again(rgba, frame.compose(_MIRROR, estimate.to_frame))
        to_frame = (estimate.to_frame + frame.compose(_MIRROR, other.to_frame)) / 2
        return estimate._replace(to_frame=to_frame, logit=(estimate.logit + other.logit) / 2, moved=other.moved)

    def _searched(self, rgba: Array) -> Estimate:
        """A cropped picture is known to show a face, so a doubtful one is worth many more looks."""
        if _is_sure(first := self.fragment(rgba)):
            return first
        uncovered = self._uncovered(rgba)
        looks = [(look, odds) for *start, odds in _STARTS for look in self._looks_from(uncovered, _guess(rgba, *start))]
        weights = [_trust(look) * odds for look, odds in looks]
        return self._at(rgba, _agreed([look.to_frame for look, _ in looks], weights))

    def _uncovered(self, rgba: Array) -> Array:
        """The picture with its cover cut out. The network finds features in a cover, but not in a hole."""
        chances = []
        for guess in (_guess(rgba, zoom) for zoom in _COVER_ZOOMS):
            for to_frame in (guess, frame.compose(_MIRROR, guess)):
                chance = 1 / (1 + np.exp(-self.look_again(rgba, to_frame).covered.clip(-20, 20)))
                back = frame.compose(frame.invert(frame.compose(FRAME_TO_VIEW, to_frame)), _DOUBLE)
                chances.append(cv2.warpAffine(chance, back, rgba.shape[1::-1], borderMode=cv2.BORDER_REPLICATE))
        uncovered: Array = rgba * (np.mean(chances, 0) < 0.5)[..., None]
        return uncovered

    def _looks_from(self, rgba: Array, start: Array) -> list[Estimate]:
        """Two runs of looks, each of which is in the mirror when the other is not, without their rough first ones."""
        looks = []
        for mirrors in ((_IDENTITY, _MIRROR, _IDENTITY), (_MIRROR, _IDENTITY, _MIRROR)):
            to_frame, run = start, []
            for mirror in mirrors:
                look = self.look_again(rgba, frame.compose(mirror, to_frame))
                run.append(look._replace(to_frame=(to_frame := frame.compose(mirror, look.to_frame))))
            looks += run[1:]
        return looks

    def _at(self, rgba: Array, to_frame: Array) -> Estimate:
        """What is covered, and how sure it all is, if the face is placed so."""
        return self.look_again(rgba, to_frame)._replace(to_frame=to_frame, view_to_frame=frame.invert(FRAME_TO_VIEW))

    def _look(self, view: Array, to_view: Array) -> Estimate:
        answers, equations, covered = self._session.run(None, {"pictures": view[None]})
        # Each cell of the view has said where on a face it lies. These are the normal equations of the best fit.
        linear = cv2.solve(equations[0, :, :3], equations[0, :, 3:])[1].T
        (logit, log_error), (a, b, x, c, d, y) = answers[0, :2].tolist(), linear.ravel().tolist()
        if a * d - b * c < 0.02:  # no face looks like this
            linear, logit = _IDENTITY, -20.0
        moved = max(map(abs, (a - MARGIN, b, x, c, d - MARGIN, y))) * FRAME / 2
        view_to_frame = _UNIT_TO_FRAME @ np.concatenate([linear, _LAST_ROW]) @ _VIEW_TO_UNIT
        return Estimate(
            frame.compose(view_to_frame, to_view), logit, math.exp(log_error), moved, covered[0, 0], view_to_frame
        )
