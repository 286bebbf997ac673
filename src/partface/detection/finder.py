"""From a picture to its placed faces: the detectors propose, the locator places and confirms."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from partface import frame
from partface.detection import confidence, second_look
from partface.detection.crops import scaled_down
from partface.detection.cuts import Cut, Placed, cut_around, cut_out, from_cut, placed_in
from partface.detection.detector import SMALLEST, Detector
from partface.detection.locator import HOPELESS, Estimate, Locator
from partface.detection.proposals import UNSEEN, Paired, paired
from partface.detection.yunet import YuNet
from partface.models.profile import Profile
from partface.parallel import ordered_map
from partface.types import Array, Box, Face, Pixels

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
LEAST_FRAGMENT_SIDE = 16
MOST_FRAGMENT_STRETCH = 4
_TURNS = [cv2.getRotationMatrix2D((frame.CENTRE, frame.CENTRE), degrees, 1) for degrees in (180, 90, 270)]


class Candidate(NamedTuple):
    """Something that may be a face."""

    found: Placed
    opinions: list[float]
    """1, then the logits of our detector, of YuNet and of the locator, and those of the detectors' second looks."""

    @property
    def size(self) -> float:
        return frame.pixels_across(self.found.to_frame)


def _confidence(found: Placed) -> float:
    return frame.placement_of(found.face).confidence


def _with_confidence(found: Placed, logit: float) -> Placed:
    placed = replace(frame.placement_of(found.face), confidence=1 / (1 + math.exp(-logit)))
    return found._replace(face=replace(found.face, placement=placed))


def _faces(found: list[Placed]) -> list[Face]:
    """The first of each face that was found more than once; the largest first."""
    faces = [found[i].face for i in frame.distinct([one.to_frame for one in found], within=_SAME_PLACE)]
    return sorted(faces, key=lambda face: -face.box[2] * face.box[3])


def _with_fragment(detected: list[Placed], fragment: Placed) -> list[Placed]:
    """The detector knows nothing of stretching, so a clear fragment is better placed than what it saw in that face."""

    def is_elsewhere(one: Placed) -> bool:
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
        found = self._detected(picture, max(SMALLEST, _BELOW_MIN_FACE * min_face))
        has_surroundings = any(
            _confidence(one) > _SURE_FACE and frame.pixels_across(one.to_frame) ** 2 < width * height / 3
            for one in found
        )
        shaped = LEAST_FRAGMENT_SIDE <= min(width, height) >= max(width, height) / MOST_FRAGMENT_STRETCH
        if shaped and not has_surroundings:
            cut = cut_out(picture, 0, 0, width, height)
            for turns in [0] if found else [0, 1, 3, 2]:
                # Each turn is one more chance for scenery to pass as a face, so a turned one must be clearer.
                least = LEAST_FRAGMENT_LOGIT + CLEAR_LOGIT * bool(turns)
                if fragment := placed_in(cut, self._locator.fragment(cut.rgba, turns), least):
                    found = _with_fragment(found, fragment)
                    break
        return _faces(found)

    def follow(self, picture: Pixels, face: Face) -> Face | None:
        """The same face in a later frame, if it is still near where it was."""
        to_frame = frame.in_picture(face)
        cut = cut_around(picture, to_frame)
        found = placed_in(cut, self._from_guess(cut, to_frame), 0)
        return found and found.face

    def within(self, picture: Pixels, box: Box) -> Face | None:
        """The face or fragment in a box that the user drew, who is trusted that there is one."""
        x, y, width, height = box
        cut = cut_out(picture, x, y, x + width, y + height)
        if (boxed := placed_in(cut, self._locator.fragment(cut.rgba), _LEAST_BOXED_LOGIT)) is None:
            return None
        # A box is mostly drawn tight, and the networks want the forehead and the ears too.
        cut = cut_around(picture, boxed.to_frame)
        wider = placed_in(cut, self._from_guess(cut, boxed.to_frame), min(boxed.estimate.logit, CLEAR_LOGIT))
        if wider and len(frame.distinct([boxed.to_frame, wider.to_frame], _SAME_PLACE)) == 1:
            return wider.face
        return boxed.face

    def _from_guess(self, cut: Cut, to_frame: Array, hopeless: float = HOPELESS) -> Estimate:
        return self._locator.settle(cut.rgba, self._locator.look_again(cut.rgba, from_cut(cut, to_frame)), hopeless)

    def candidates(self, picture: Pixels, smallest: float = SMALLEST, shortcuts: bool = True) -> list[Candidate]:
        """What a detector proposes and the locator can place, face or not. The weights are fitted without shortcuts."""
        small, to_small = scaled_down(picture, SMALLEST / smallest)
        proposals = paired(self._detector.propose(small), self.yunet.propose(small) if self.yunet else [])
        proposals = [each._replace(to_frame=frame.compose(each.to_frame, to_small)) for each in proposals]
        spread = ordered_map if len(proposals) > _WORTH_SPREADING else map
        return list(filter(None, spread(partial(self._candidate, picture, shortcuts), proposals)))

    def _candidate(self, picture: Pixels, shortcuts: bool, proposal: Paired) -> Candidate | None:
        """With `shortcuts`, each network is asked only while the answer is still open."""
        cut, again = cut_around(picture, proposal.to_frame), [proposal.ours, proposal.yunet]
        limits = _SHORTCUTS if shortcuts else (-math.inf, -math.inf, math.inf)
        hopeless, none, sure = (confidence.locator_needs(again, self._weights, limit) for limit in limits)
        hopeless = max(hopeless, HOPELESS)
        estimate = self._from_guess(cut, proposal.to_frame, hopeless)
        if estimate.logit < 0 < proposal.ours and proposal.yunet < proposal.ours:  # Perhaps only the angle was wrong.
            turned = (self._from_guess(cut, frame.compose(turn, proposal.to_frame), hopeless) for turn in _TURNS)
            estimate = next((each for each in turned if each.logit > CLEAR_LOGIT), estimate)
        if estimate.logit < 0 < proposal.yunet:  # Where the locator sees no face, it cannot place one either.
            estimate = estimate._replace(to_frame=from_cut(cut, proposal.to_frame), logit=max(estimate.logit, _DOUBT))
        locator = max(estimate.logit, _DOUBT)
        found = None if locator < none else placed_in(cut, estimate, LEAST_LOGIT)
        if found is None or frame.pixels_across(found.to_frame) < LEAST_SIZE:
            return None
        if locator < sure:
            again = self._second_looks(picture, found.to_frame)
        # YuNet knows only upright faces, so its silence on a clear turned one counts only if it has seen it upright.
        is_turned = locator > CLEAR_LOGIT and found.to_frame[0, 0] < abs(found.to_frame[0, 1])
        yunet = max(proposal.yunet, again[1]) if is_turned else proposal.yunet
        return Candidate(found, [1, proposal.ours, yunet, locator, *again])

    def _second_looks(self, picture: Pixels, to_frame: Array) -> list[float]:
        cut = cut_around(picture, to_frame, second_look.MARGIN)
        views = second_look.views(cut.pixels, from_cut(cut, to_frame))
        return [second_look.verdict(each.logits(views)) if each else UNSEEN for each in (self._detector, self.yunet)]

    def _detected(self, picture: Pixels, smallest: float) -> list[Placed]:
        """The surest first."""
        if not (candidates := self.candidates(picture, smallest)):
            return []
        opinions, sizes = np.array([each.opinions for each in candidates]), np.array([each.size for each in candidates])
        logits = confidence.logits(opinions, sizes, self._weights)
        return [_with_confidence(candidates[i].found, logits[i]) for i in np.argsort(-logits) if logits[i] > LEAST_SURE]
