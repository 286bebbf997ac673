"""From a picture to its placed faces: the detectors propose, the locator places and confirms."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from partface import frame
from partface.detection import confidence, second_look
from partface.detection.crops import LONGEST_SIDE, reduced, scaled_down
from partface.detection.detector import SMALLEST, Detector
from partface.detection.locator import HOPELESS, Estimate, Locator, placement, with_alpha
from partface.detection.proposals import UNSEEN, Paired, paired
from partface.detection.yunet import YuNet
from partface.models.profile import Profile
from partface.parallel import ordered_map
from partface.types import Array, Box, Face, Pixels, Size

CROP_MARGIN = 1.7
"""The side of a face's crop, in frames."""
LEAST_LOGIT = -6
"""What the locator must say of a proposal for its placement to mean anything."""
_DOUBT = -4
"""The locator's doubt counts down to this."""
_SHORTCUTS = -4, -3, 2.5
"""A candidate's logit so far. Below the first the locator stops looking, and the detectors look again only between the
other two. On training scenes this changes under 1% of the faces."""
LEAST_SURE = math.log(2)
"""Odds of two to one, as a false face costs the user more than a missed one that nobody could have named."""
LEAST_SIZE = 0.8 * SMALLEST
LEAST_FRAGMENT_LOGIT, CLEAR_LOGIT, _LEAST_BOXED_LOGIT = 0.5, 4, -2
"""The locator's logits, chosen by trial: for a whole picture to pass as a fragment, for a face beyond doubt, and for
what a user has drawn a box round."""
_SURE_FACE = 0.9
"""A picture with a small face of this confidence is a scene, and so no fragment."""
_SAME_PLACE = 0.55
"""In face widths. Two cheeks that touch have their centres further apart."""
_WORTH_SPREADING = 8
_BELOW_MIN_FACE = 0.8
"""The detectors miss more faces at the very limit of their size, so that limit is set lower than the user's."""
LEAST_VISIBLE = 0.06
LEAST_FRAGMENT_SIDE = 16
MOST_FRAGMENT_STRETCH = 4
_TURNS = [cv2.getRotationMatrix2D((frame.CENTRE, frame.CENTRE), degrees, 1) for degrees in (180, 90, 270)]


class _Cut(NamedTuple):
    """A part of a picture, small enough to work on and to keep."""

    pixels: Pixels
    rgba: Array
    from_picture: Array
    picture_size: Size


class _Found(NamedTuple):
    face: Face
    to_frame: Array
    """From the picture."""
    estimate: Estimate


class Candidate(NamedTuple):
    """Something that may be a face."""

    found: _Found
    opinions: list[float]
    """1, then the logits of our detector, of YuNet and of the locator, and those of the detectors' second looks."""

    @property
    def size(self) -> float:
        return frame.pixels_across(self.found.to_frame)


def _confidence(found: _Found) -> float:
    return frame.placement_of(found.face).confidence


def _with_confidence(found: _Found, logit: float) -> _Found:
    placed = replace(frame.placement_of(found.face), confidence=1 / (1 + math.exp(-logit)))
    return found._replace(face=replace(found.face, placement=placed))


def _cut(picture: Pixels, left: float, top: float, right: float, bottom: float) -> _Cut:
    height, width = picture.shape[:2]
    x, y = min(max(round(left), 0), width - 1), min(max(round(top), 0), height - 1)
    pixels = picture[y : max(round(bottom), y + 1), x : max(round(right), x + 1)]
    rows, columns = pixels.shape[:2]
    scale = LONGEST_SIDE / max(rows, columns)
    # A copy, so that a face does not keep its whole picture alive.
    pixels = reduced(pixels, (math.ceil(columns * scale), math.ceil(rows * scale))) if scale < 1 else pixels.copy()
    from_picture = frame.scaling(pixels.shape[1] / columns, pixels.shape[0] / rows, x, y)
    return _Cut(pixels, with_alpha(pixels), from_picture, (width, height))


def _from_cut(cut: _Cut, to_frame: Array) -> Array:
    return frame.compose(to_frame, frame.invert(cut.from_picture))


def _cut_around(picture: Pixels, to_frame: Array, margin: float = CROP_MARGIN) -> _Cut:
    (x, y), reach = frame.centre_of(to_frame).tolist(), frame.pixels_across(to_frame) * margin / 2
    return _cut(picture, x - reach, y - reach, x + reach, y + reach)


def _found(cut: _Cut, estimate: Estimate, least_logit: float) -> _Found | None:
    if estimate.logit < least_logit:
        return None
    placed = placement(estimate, cut.rgba)
    if placed.visible < LEAST_VISIBLE:
        return None
    to_frame = frame.compose(estimate.to_frame, cut.from_picture)
    inner = frame.box_of(estimate.to_frame, (cut.pixels.shape[1], cut.pixels.shape[0]))
    return _Found(
        Face(cut.pixels, inner, frame.box_of(to_frame, cut.picture_size), cut.picture_size, placed), to_frame, estimate
    )


def _faces(found: list[_Found]) -> list[Face]:
    """The first of each face that was found more than once; the largest first."""
    faces = [found[i].face for i in frame.distinct([one.to_frame for one in found], within=_SAME_PLACE)]
    return sorted(faces, key=lambda face: -face.box[2] * face.box[3])


def _with_fragment(detected: list[_Found], fragment: _Found) -> list[_Found]:
    """The detector knows nothing of stretching, so a clear fragment is better placed than what it saw in that face."""

    def is_elsewhere(one: _Found) -> bool:
        x, y, width, height = one.face.box
        return (
            math.dist(fragment.to_frame @ [x + width / 2, y + height / 2, 1], frame.OVAL_CENTRE) > frame.OVAL_RADII[0]
        )

    detected = [one for one in detected if one.estimate.logit > min(fragment.estimate.logit, CLEAR_LOGIT)]
    if fragment.estimate.logit > CLEAR_LOGIT:
        return [fragment, *filter(is_elsewhere, detected)]
    return [*detected, fragment]


class Finder:
    """Finds and places faces. Safe to share between threads."""

    def __init__(self, detector: Detector, locator: Locator, profile: Profile, yunet: YuNet | None = None) -> None:
        self._detector, self._locator, self.yunet = detector, locator, yunet
        self._weights = profile.finding["with_yunet" if yunet else "alone"]

    def detect(self, picture: Pixels, smallest: float = SMALLEST) -> list[Face]:
        """The faces of at least `smallest` pixels that the detector sees, largest first."""
        return _faces(self._detected(picture, smallest))

    def find(self, picture: Pixels, min_face: int = 0) -> list[Face]:
        """Every face, largest first. The picture itself may be a fragment of one, stretched or sideways.

        No time is spent looking for faces that are well below `min_face` pixels.
        """
        height, width = picture.shape[:2]
        found = self._detected(picture, max(SMALLEST, _BELOW_MIN_FACE * min(min_face, height + width)))
        has_surroundings = any(
            _confidence(one) > _SURE_FACE and frame.pixels_across(one.to_frame) ** 2 < width * height / 3
            for one in found
        )
        shaped = LEAST_FRAGMENT_SIDE <= min(width, height) >= max(width, height) / MOST_FRAGMENT_STRETCH
        if shaped and not has_surroundings:
            cut = _cut(picture, 0, 0, width, height)
            for turns in [0] if found else [0, 1, 3, 2]:
                # Each turn is one more chance for scenery to pass as a face, so a turned one must be clearer.
                least = LEAST_FRAGMENT_LOGIT + CLEAR_LOGIT * bool(turns)
                if fragment := _found(cut, self._locator.fragment(cut.rgba, turns), least):
                    found = _with_fragment(found, fragment)
                    break
        return _faces(found)

    def follow(self, picture: Pixels, face: Face) -> Face | None:
        """The same face in a later frame, if it is still near where it was."""
        to_frame = frame.in_picture(face)
        cut = _cut_around(picture, to_frame)
        found = _found(cut, self._from_guess(cut, to_frame), 0)
        return found and found.face

    def within(self, picture: Pixels, box: Box) -> Face | None:
        """The face or fragment in a box that the user drew, who is trusted that there is one."""
        x, y, width, height = box
        cut = _cut(picture, x, y, x + width, y + height)
        if (boxed := _found(cut, self._locator.fragment(cut.rgba), _LEAST_BOXED_LOGIT)) is None:
            return None
        # A box is mostly drawn tight, and the networks want the forehead and the ears too.
        cut = _cut_around(picture, boxed.to_frame)
        wider = _found(cut, self._from_guess(cut, boxed.to_frame), min(boxed.estimate.logit, CLEAR_LOGIT))
        if wider and len(frame.distinct([boxed.to_frame, wider.to_frame], _SAME_PLACE)) == 1:
            return wider.face
        return boxed.face

    def _from_guess(self, cut: _Cut, to_frame: Array, hopeless: float = HOPELESS) -> Estimate:
        return self._locator.settle(cut.rgba, self._locator.look_again(cut.rgba, _from_cut(cut, to_frame)), hopeless)

    def candidates(self, picture: Pixels, smallest: float = SMALLEST, shortcuts: bool = True) -> list[Candidate]:
        """What a detector proposes and the locator can place, face or not. The weights are fitted without shortcuts."""

        small, to_small = scaled_down(picture, SMALLEST / smallest)
        proposals = paired(self._detector.propose(small), self.yunet.propose(small) if self.yunet else [])
        proposals = [each._replace(to_frame=frame.compose(each.to_frame, to_small)) for each in proposals]
        spread = ordered_map if len(proposals) > _WORTH_SPREADING else map
        return list(filter(None, spread(partial(self._candidate, picture, shortcuts), proposals)))

    def _candidate(self, picture: Pixels, shortcuts: bool, proposal: Paired) -> Candidate | None:
        """With `shortcuts`, each network is asked only while the answer is still open."""
        cut, again = _cut_around(picture, proposal.to_frame), [proposal.ours, proposal.yunet]
        limits = _SHORTCUTS if shortcuts else (-math.inf, -math.inf, math.inf)
        hopeless, none, sure = (confidence.locator_needs(again, self._weights, limit) for limit in limits)
        hopeless = max(hopeless, HOPELESS)
        estimate = self._from_guess(cut, proposal.to_frame, hopeless)
        if estimate.logit < 0 < proposal.ours and proposal.yunet < 0:  # Perhaps only the angle was wrong.
            turned = (self._from_guess(cut, frame.compose(turn, proposal.to_frame), hopeless) for turn in _TURNS)
            estimate = next((each for each in turned if each.logit > CLEAR_LOGIT), estimate)
        if estimate.logit < 0 < proposal.yunet:  # Where the locator sees no face, it cannot place one either.
            estimate = estimate._replace(to_frame=_from_cut(cut, proposal.to_frame), logit=max(estimate.logit, _DOUBT))
        locator = max(estimate.logit, _DOUBT)
        found = None if locator < none else _found(cut, estimate, LEAST_LOGIT)
        if found is None or frame.pixels_across(found.to_frame) < LEAST_SIZE:
            return None
        if locator < sure:
            again = self._second_looks(picture, found.to_frame)
        return Candidate(found, [1, proposal.ours, proposal.yunet, locator, *again])

    def _second_looks(self, picture: Pixels, to_frame: Array) -> list[float]:
        cut = _cut_around(picture, to_frame, second_look.MARGIN)
        views = second_look.views(cut.pixels, _from_cut(cut, to_frame))
        return [second_look.verdict(each.logits(views)) if each else UNSEEN for each in (self._detector, self.yunet)]

    def _detected(self, picture: Pixels, smallest: float) -> list[_Found]:
        """The surest first."""
        if not (candidates := self.candidates(picture, smallest)):
            return []
        opinions, sizes = np.array([each.opinions for each in candidates]), np.array([each.size for each in candidates])
        logits = confidence.logits(opinions, sizes, self._weights)
        return [_with_confidence(candidates[i].found, logits[i]) for i in np.argsort(-logits) if logits[i] > LEAST_SURE]
