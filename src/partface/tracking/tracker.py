"""Following each face through a run of frames.

The detector sees the last frame of each short stretch, and faces are followed through the frames between: forwards
from where they were, and a new face backwards to where it came in. Following stops at the least doubt that the face
is still the same person's. A track that has stopped waits a while, and is joined with a later one only if the two
look like one person.
"""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple, Protocol

import numpy as np

from partface.forks import between_forks
from partface.parallel import ordered_map
from partface.tracking.dissolves import blended_from
from partface.tracking.holding import held
from partface.tracking.observations import DUPLICATE, Observation, looks
from partface.tracking.shots import Frame, Stretch, stretches
from partface.tracking.track import PROBATION_SECONDS, RECENT, SLIVER, Comparer, Track, best_of, likeness
from partface.types import Face, Pixels

HOP_SECONDS = 0.105
"""Following skips frames about this far apart, and goes back over them if anything has changed."""
SMOOTH = 0.85
"""Chips that correlate this well show one face. Those of two people very rarely reach 0.8."""
HELD, UNCHANGED, STILL = 0.65, 0.92, 0.96
"""Correlations of a head's own pixels: to hold it where no face is placed, to trust one that is, and not to look."""
LEAST_HELD = 0.7
"""With less visible, a held box would cling to the edge of whatever covers the face."""
PATIENCE_SECONDS = 3.0
"""How long a face may be hidden."""
SPEED = 4.0
"""How many of its own widths a hidden face may move in a second."""
SAME = 1.5
"""The `likeness` needed to go on after a break. It is high, as one shot's light makes all its faces more alike."""
UNMISTAKABLE = 4.5
"""No look-alike reaches this. A face that slides behind something can pass for a dissolve, until it comes out again."""
OTHER, POOR_AND_CLEAR = (-0.4, 0.5), (0.6, 0.9)
"""Below this `likeness` to its exemplars, a face that was followed without a break is somebody else's all the same.
It rises with their quality: a badly compressed clip of one man gets below 0, and 1 stranger in 100 passes 0.5."""
UNLIKE, LOOK_ALIKE = 0.5, 1.2
"""How far above that a face may be when it has dissolved into a stranger's, and into a look-alike's."""
TAINTED, CLEAR_LEAD = 0.5, 1.0
"""Differences in `likeness`: in a view that shows some of another face, and in one that is plainly of one of two."""
FADING, BLENDED = 0.5, 0.8
"""The degrees of a blend at the tail of a dissolve, and in its middle. A head that turns a little reaches both."""
WHOLE = 0.8
"""With more than this visible, nothing excuses a face for being unlike its owner."""
GOOD_SHARE = 0.7
"""Who a face now is, is judged by the last observation that has this share of the quality of its stretch's best."""
OVERLAP = 1.5
"""Faces further apart than this many widths hide nothing of each other."""
BRIEFEST_SECONDS = 0.25
SURE, DETECTIONS_IF_DOUBTED = 0.999, 6
"""The locator is this sure of nearly every real face at some time, and seldom of anything else."""
DOUBTFUL = 0.95
"""99 in 100 full profiles of CFP's training people get a higher confidence."""
CHEST = 1, 4
"""In widths of a face, how far to the side and below it the middle of a shirt's print may be."""


class FrameDetector(Protocol):
    """What finds faces for a tracker."""

    def find(self, picture: Pixels) -> list[Face]: ...

    def follow(self, picture: Pixels, face: Face) -> Face | None: ...


class Step(NamedTuple):
    """The confirmed tracks after a stretch. Those that are `going` change with the next step."""

    ended: list[Track]
    going: list[Track]


class _Picture:
    """A frame that is converted only as far as the faces in it need, and only once."""

    def __init__(self, frame: Frame) -> None:
        self.frame, self.grey, self.pixels = frame, cache(frame.grey), cache(frame.pixels)


@dataclass(eq=False)
class _Leg:
    """A face's way through one stretch, forwards or backwards."""

    behind: list[Observation]
    """The observations that it goes on from."""
    is_known: bool = False
    """Whether it is confirmed as a face, so that the locator need not vouch for it at each step."""
    observations: list[Observation] = field(default_factory=list)
    lost: bool = False

    @property
    def recent(self) -> list[Observation]:
        return [*self.behind, *self.observations][-RECENT:]

    def expected(self, seconds: float) -> Face:
        """The last face, moved on at the speed that it had."""
        before, last = self.recent[0], self.recent[-1]
        if before.seconds == last.seconds:
            return last.face
        onwards = min((seconds - last.seconds) / (last.seconds - before.seconds), 1.5)
        move, (x, y, width, height) = (last.centre - before.centre) * onwards, last.face.box
        return replace(last.face, box=(x + round(move.real), y + round(move.imag), width, height))


class Tracker:
    """The tracks of one run of frames. The result does not depend on the number of cores."""

    def __init__(self, detector: FrameDetector, comparer: Comparer, live: bool = False) -> None:
        """`live` frames come from a camera: none is read before it is needed, and no paths are kept."""
        self._detector, self._comparer, self._live = detector, comparer, live
        self._tracks: list[Track] = []
        self._shot = range(0)
        self._now, self._frame_seconds = 0.0, 0.0

    def steps(self, frames: Iterable[Frame]) -> Iterator[Step]:
        """Go through the frames. While one stretch is followed, the pool looks for faces in the next."""

        def detected(stretch: Stretch) -> tuple[Stretch, list[Observation]]:
            last = stretch.frames[-1]
            return stretch, [
                Observation.of(face, last.index, last.seconds) for face in self._detector.find(last.pixels())
            ]

        for stretch, found in ordered_map(detected, stretches(frames), ahead=1 if self._live else 3):
            ended = self._end_shot() if stretch.opens_shot else []
            with between_forks():
                self._advance(stretch, found)
            ended += self._end(lambda track: track.lost and self._now - track.last.seconds > PATIENCE_SECONDS)
            yield Step(ended, [track for track in self._tracks if track.confirmed])
        yield Step(self._end_shot(), [])

    def _advance(self, stretch: Stretch, found: list[Observation]) -> None:
        frames, last = stretch.frames, stretch.frames[-1]
        self._shot = range(last.index if stretch.opens_shot else self._shot.start, last.index + 1)
        self._now, self._frame_seconds = last.seconds, (last.seconds - self._now) / len(frames)
        legs = {track: _Leg(track.recent, track.confirmed) for track in self._tracks if not track.lost}
        self._follow(list(legs.values()), frames)
        for leg in legs.values():  # The detector's view is fresh, and it may see a profile that the locator does not.
            if not leg.lost and ((end := leg.observations[-1]).is_held or leg.is_known):
                leg.observations[-1] = next((each for each in found if each.coincides(end)), end)
        _cover(legs)
        kept = self._continue(legs)
        going = [track for track in self._tracks if not track.lost]
        for track in going:
            seen = any(each.coincides(track.last) for each in found)
            track.credit = track.credit + 1 if seen else max(track.credit - 0.5, 0)
            track.lost = not (track.confirmed or track.credit)  # The locator alone could cling to scenery for ever.
        new = [_Leg([each]) for each in found if not any(each.coincides(track.last) for track in going)]
        self._follow(new, frames[:-1][::-1])
        self._tracks += [Track(_unclaimed([*leg.observations[::-1], *leg.behind], kept), not self._live) for leg in new]
        self._rejoin(frames[0].seconds)
        for track in self._tracks:
            track.confirmed = track.confirmed or self._is_real(track)

    def _follow(self, legs: list[_Leg], frames: Sequence[Frame]) -> None:
        for hop in _hops(frames, self._frame_seconds):
            pictures = [*map(_Picture, hop)]
            for leg in legs:
                if not leg.lost and (len(hop) == 1 or not self._step(leg, pictures[-1], may_jump=False)):
                    leg.lost = not all(self._step(leg, picture, may_jump=True) for picture in pictures)

    def _step(self, leg: _Leg, picture: _Picture, may_jump: bool) -> bool:
        """Add the face in this frame to the leg, if it is there and is the same person's."""
        if observation := self._next(leg, picture, may_jump):
            leg.observations.append(observation)
        return observation is not None

    def _next(self, leg: _Leg, picture: _Picture, may_jump: bool) -> Observation | None:
        """The cheapest evidence first: the head's own pixels, then the locator, and only then who it looks like."""
        last, frame = leg.recent[-1], picture.frame
        moved, correlation = held(last, picture.grey(), frame.index, frame.seconds)
        if leg.is_known and correlation >= STILL:
            return moved
        face = self._detector.follow(picture.pixels(), leg.expected(frame.seconds))
        if face is None:
            holds = may_jump and correlation >= HELD and last.visible >= LEAST_HELD
            return replace(moved, is_held=True) if holds else None
        placed = Observation.of(face, frame.index, frame.seconds)
        if placed.correlation(last) >= SMOOTH:
            return placed
        if correlation >= UNCHANGED:
            return placed if placed.coincides(moved) else moved
        return placed if may_jump and likeness(self._comparer, [placed], [last]) >= SAME else None

    def _continue(self, legs: dict[Track, _Leg]) -> list[Observation]:
        """Extend each track by its leg, unless that has slid on to somebody else. Returns what was kept."""
        latest = {track: _latest_good(leg.observations) for track, leg in legs.items() if leg.observations}
        alike = {track: self._alike(now, track) for track, now in latest.items()}
        kept: list[Observation] = []
        for track in legs:
            track.lost = True
        for track in sorted(alike, key=lambda track: -alike[track]):
            observations, last, now = legs[track].observations, legs[track].observations[-1], latest[track]
            if any(other.index == last.index and other.coincides(last) for other in kept):
                continue
            fading = _is_fading(track, now)
            changed = not fading and now.visible >= SLIVER and track.clear is not None and not _is_familiar(now, track)
            track.dissolved = changed and self._has_dissolved(track, observations, now, alike[track])
            if track.dissolved or (changed and alike[track] < _other_below(track, now)):
                heir = self._hand_over(track, observations, now)
            else:
                (heir := track).extend(observations)
            if fading:
                track.know_by([now])
            heir.lost = legs[track].lost
            kept += observations
        return kept

    def _has_dissolved(self, track: Track, observations: list[Observation], now: Observation, alike: float) -> bool:
        """Whether the face has come through a blend with an unlike one. A look-alike is judged once that is over."""
        has_settled = now.correlation(track.last) >= DUPLICATE
        most = _other_below(track, now) + (LOOK_ALIKE if has_settled else UNLIKE)
        before = alike < most and blended_from([*track.exemplars, *track.recent, *observations], now, BLENDED)
        return bool(before and likeness(self._comparer, [before], [now]) < most)

    def _hand_over(self, track: Track, observations: list[Observation], now: Observation) -> Track:
        """End a track halfway from its own face to somebody else's, and start theirs. Neither keeps a blend."""

        def like(others: Sequence[Observation], view: Observation) -> float:
            return likeness(self._comparer, [view], others)

        owner, start, end = track.exemplars, track.recent[0], now
        for view in reversed(looks(each for each in [*track.recent, *observations] if each.index < now.index)):
            if (lead := like([now], view) - like(owner, view)) < -CLEAR_LEAD:
                start = view
                break
            if lead > CLEAR_LEAD and like(owner, view) < SAME:  # `now` may itself be a blend, and like the others.
                end = view
        track.extend(observations)
        later = (each for each in track.recent[1:] if 2 * each.index >= start.index + end.index)
        theirs = [each for each in later if each.chip is not start.chip or each.index >= now.index]
        track.take_back(len(theirs))
        views = [each for each in [*track.samples, *owner, track.recent[0]] if each.index <= track.last.index]
        most = min(like([now], each) for each in views) + TAINTED
        track.know_by([each for each in views if each.index < track.recent[0].index or like([now], each) <= most])
        self._tracks.append(heir := Track(theirs, not self._live))
        heir.know_by([now])
        heir.fading_from, heir.credit = owner[0], 0.5
        return heir

    def _alike(self, observation: Observation, track: Track) -> float:
        return SAME if _is_familiar(observation, track) else likeness(self._comparer, [observation], track.exemplars)

    def _rejoin(self, since: float) -> None:
        """Join lost tracks with later ones of the same people that have just been seen, the likeliest pair first."""
        pairs = [
            (likeness(self._comparer, early.portraits, late.portraits), early, late)
            for early in self._tracks
            if early.lost
            for late in self._tracks
            if late.last.seconds >= since and _may_follow(early, late) and not (early.dissolved and late.fading_from)
        ]
        for alike, early, late in sorted(pairs, key=lambda pair: -pair[0]):
            is_same = alike >= (UNMISTAKABLE if early.dissolved else SAME)
            if is_same and early in self._tracks and late in self._tracks and _may_follow(early, late):
                between = [one for one in self._tracks if _may_follow(early, one) and _may_follow(one, late)]
                scraps = [one for one in between if self._is_scrap(one, early)]
                # Whoever took their place for a while keeps it, and their own two tracks are joined as a person's.
                if not any(_replaces(one, early) and self._is_real(one) for one in between if one not in scraps):
                    self._tracks = [one for one in self._tracks if one is not late and one not in scraps]
                    early.absorb(late)

    def _is_scrap(self, track: Track, early: Track) -> bool:
        """Whether a track between two of one person is what showed of them while they were partly hidden."""
        if not track.clear:
            return True
        whole = max(sample.visible for sample in track.samples) > WHOLE
        return likeness(self._comparer, track.portraits, early.portraits) > (SAME if whole else SAME / 3)

    def _is_real(self, track: Track) -> bool:
        """A false box comes and goes, so the more the locator doubts a face, the more often it must be detected."""
        usual = statistics.median(sample.confidence for sample in track.samples)
        # Halves of two faces that overlap can pass for a third.
        apart = all(
            other.last.distance(track.last) > 1
            for other in self._tracks
            if other is not track and other.first.index <= track.last.index and track.first.index <= other.last.index
        )
        needed = 1 if apart and track.clear and usual > SURE else 2
        needed = needed if track.confidence > SURE else DETECTIONS_IF_DOUBTED
        lasts = track.frames_seen * self._frame_seconds >= BRIEFEST_SECONDS
        return lasts and track.credit >= needed and not self._is_print(track)

    def _is_print(self, track: Track) -> bool:
        """Whether it is a doubtful face on the chest of a sure one. A photo of a face there is not doubtful."""
        return track.confidence < DOUBTFUL and any(
            _is_on_chest(track.last, other.last) and other.confidence > SURE for other in self._tracks
        )

    def _end_shot(self) -> list[Track]:
        for track in self._tracks:  # A shot may be too short for anything to be confirmed.
            whole = (track.first.index, track.last.index) == (self._shot[0], self._shot[-1])
            steady = whole and track.credit >= min(2, len(self._shot))
            track.confirmed = track.confirmed or (steady and not self._is_print(track))
        return self._end(lambda _: True)

    def _end(self, is_over: Callable[[Track], bool]) -> list[Track]:
        over = [track for track in self._tracks if is_over(track)]
        for early in (track for track in over if track.confirmed and not track.dissolved):
            heirs = (one for one in self._tracks if one.confirmed and not one.seams and _may_follow(early, one))
            if late := min(heirs, key=lambda track: track.first.index, default=None):
                early.seams.append(seam := (early.last.index, early.last.centre))
                late.seams.append(seam)
        self._tracks = [track for track in self._tracks if track not in over]
        return sorted((track for track in over if track.confirmed), key=lambda track: track.last.index)


def _hops(frames: Sequence[Frame], frame_seconds: float) -> Iterator[Sequence[Frame]]:
    count = max(1, len(frames) // max(1, int(HOP_SECONDS / max(frame_seconds, 1e-3))))
    ends = dict.fromkeys(len(frames) * hop // count for hop in range(count + 1))
    return (frames[start:end] for start, end in pairwise(ends))


def _other_below(track: Track, now: Observation) -> float:
    return float(np.interp(min(now.quality, track.exemplars[0].quality), POOR_AND_CLEAR, OTHER))


def _latest_good(observations: Sequence[Observation]) -> Observation:
    least = GOOD_SHARE * best_of(observations).quality
    return next(each for each in reversed(observations) if each.quality >= least)


def _cover(legs: dict[Track, _Leg]) -> None:
    """Where two faces overlap, the one that looks less like itself is behind, and the other's box covers it."""

    def intact(observation: Observation, track: Track) -> float:
        return observation.visible * max(observation.correlation(exemplar) for exemplar in track.exemplars)

    for (one, mine), (other, theirs) in combinations(legs.items(), 2):
        places = {each.index: place for place, each in enumerate(theirs.observations)}
        for here, a in enumerate(mine.observations):
            if (there := places.get(a.index)) is None or a.distance(b := theirs.observations[there]) > OVERLAP:
                continue
            if a.coincides(b):  # Both legs are on one face.
                continue
            if intact(a, one) < intact(b, other):
                mine.observations[here] = a.behind(b)
            else:
                theirs.observations[there] = b.behind(a)


def _is_on_chest(thing: Observation, face: Observation) -> bool:
    offset = (thing.centre - face.centre) / face.across
    return abs(offset.real) < CHEST[0] and 0 < offset.imag < CHEST[1]


def _replaces(late: Track, early: Track) -> bool:
    return late.first.coincides(early.last)


def _is_familiar(observation: Observation, track: Track) -> bool:
    return any(observation.correlation(exemplar) >= SMOOTH for exemplar in track.exemplars)


def _is_fading(track: Track, now: Observation) -> bool:
    """Whether the track is so far known by a blend of this face and the one that it has dissolved from."""
    if not track.fading_from or now.seconds - track.first.seconds > PROBATION_SECONDS:
        return False
    return blended_from([track.fading_from, *track.exemplars], now, FADING) is not None


def _unclaimed(observations: list[Observation], claimed: list[Observation]) -> list[Observation]:
    """The observations after the last moment at which another track was on the same face."""
    until = max(
        (
            other.index
            for other in claimed
            if abs((near := min(observations, key=lambda each: abs(each.index - other.index))).seconds - other.seconds)
            < HOP_SECONDS
            and near.coincides(other)
            and near.correlation(other) > SMOOTH
        ),
        default=-1,
    )
    return [each for each in observations if each.index > until] or observations[-1:]


def _may_follow(early: Track, late: Track) -> bool:
    """Whether one face could have made both. On either side of a pole, its slivers may be followed as two at once."""
    before, after = early.clear[1] if early.clear else early.first, late.clear[0] if late.clear else late.last
    gap, in_order = after.seconds - before.seconds, early.first.index < late.first.index
    within_reach = before.distance(after) < 1.5 + SPEED * max(gap, 0)
    return in_order and early.last.index < late.last.index and gap > -2 * HOP_SECONDS and within_reach
