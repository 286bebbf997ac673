"""From scores to answers: when to give a name, why not, and how to calibrate scores against strangers."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from partface.errors import UsageError
from partface.options import SearchOptions
from partface.types import Array, Candidate, Sighting, Status, Verdict

Row = TypeVar("Row", bound=Sighting)

CLOSE = 0.3
"""Calibrated scores this near, a factor of two in chance, do not tell two people apart."""
ALIKE = 1.3
"""One stranger in twenty scores this high."""
LITTLE_VISIBLE, BLURRED = 0.35, 0.35
"""Chosen by eye. They only word the reason for an `unknown`, and decide nothing."""
BEYOND_DOUBT = 3
"""How far above a match a track must score to share a name with one beside it. One shot's light makes faces alike."""
TOGETHER_SECONDS = 0.5
"""Two tracks of one person may overlap for less, in a dissolve or on either side of a pole."""

FEWEST_STRANGERS = 100
_FEWEST_IN_TAIL = 25
_DOUBT = 0.05
"""The chance allowed for each bound in `fit_calibration` to be too kind."""


def decide(
    candidates: Sequence[Candidate],
    options: SearchOptions,
    calibrated: bool,
    visible: float | None = None,
    sharpness: float | None = None,
) -> tuple[Status, str | None]:
    """The status of a probe with these candidates, best first, and the reason if it is `unknown`."""
    if not candidates:
        return "unknown", "too little visible: there is no detail to compare"
    if options.closed_set:
        return "match", None
    if not calibrated:
        return "ranked", None
    best, *others = candidates
    if others and others[0].score >= min(ALIKE, options.possible_score) and best.score - others[0].score < CLOSE:
        return "unknown", f"two people too close: {best.name} and {others[0].name}"
    if best.score >= options.possible_score:
        return ("match" if best.score >= options.match_score else "possible"), None
    nobody = "nobody alike enough to name" if best.score >= ALIKE else "nobody alike"
    return "unknown", shortcoming(visible, sharpness) or nobody


def shortcoming(visible: float | None, sharpness: float | None) -> str | None:
    """What about a face itself would keep it from being recognised."""
    if visible is not None and visible < LITTLE_VISIBLE:
        return "too little visible"
    return "too blurred" if sharpness is not None and sharpness < BLURRED else None


def one_face_each(sightings: Sequence[Row], options: SearchOptions, calibrated: bool) -> list[Row]:
    """The faces of one picture, where a name is repeated only on a strong match, as on a scanned album page."""
    strong = max(options.match_score, SearchOptions().match_score) if calibrated else math.inf
    settled, taken = list(sightings), set()
    named = [(-row.candidates[0].score, place) for place, row in enumerate(sightings) if row.name is not None]
    for negated_score, place in sorted(named):
        name = settled[place].name
        if name in taken and -negated_score < strong:
            reason = f"another face in this picture is more like {name}"
            settled[place] = replace(settled[place], status="unknown", name=None, reason=reason)
        taken.add(name)
    return settled


def are_together(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Whether two tracks, from their first second to their last, are on screen at once."""
    shorter = min(one[1] - one[0], other[1] - other[0])
    return min(one[1], other[1]) - max(one[0], other[0]) >= min(TOGETHER_SECONDS, shorter / 2)


def spans_together(spans: Sequence[tuple[float, float]]) -> Iterator[tuple[int, int]]:
    """The places of each two that `are_together`."""
    showing: list[int] = []
    for place in sorted(range(len(spans)), key=spans.__getitem__):
        showing = [other for other in showing if spans[other][1] >= spans[place][0]]
        yield from ((other, place) for other in showing if are_together(spans[other], spans[place]))
        showing.append(place)


def pairs_together(rows: Sequence[Sighting]) -> Iterator[tuple[int, int]]:
    """The places of each two rows that are tracks of different people, on screen at once in one clip."""
    clips = defaultdict(list)
    for place, row in enumerate(rows):
        if row.seconds:
            clips[row.source, row.photo].append((place, row.seconds))
    for places, spans in (zip(*tracks, strict=True) for tracks in clips.values()):
        for one, other in ((places[a], places[b]) for a, b in spans_together(spans)):
            if rows[one].person is None or rows[one].person != rows[other].person:
                yield one, other


def one_person_each(tracks: Sequence[Row], calibrated: bool) -> list[Row]:
    """The rows, where a person loses a name in all their tracks if somebody beside them has a better claim to it."""

    def who(place: int) -> Hashable:
        return tracks[place].source, tracks[place].photo, tracks[place].person or -place

    def claim(place: int) -> tuple[bool, float, int]:
        return bool(tracks[place].verdict.confirmed), tracks[place].score or 0, -(tracks[place].person or 0)

    beaten = set()
    for pair in pairs_together(tracks):
        weaker, stronger = sorted(pair, key=claim)
        if tracks[weaker].name is not None and tracks[weaker].name == tracks[stronger].name:
            beaten.add((who(weaker), tracks[weaker].name))
    return [outshone(row, calibrated) if (who(at), row.name) in beaten else row for at, row in enumerate(tracks)]


def outshone(track: Row, calibrated: bool) -> Row:
    """Beside a better claim to its name, a track keeps it only if it is itself beyond doubt, as in a mirror."""
    sure = max(track.options.match_score, SearchOptions().match_score) + BEYOND_DOUBT
    if calibrated and (track.score or 0) >= sure:
        return track
    return replace(track, status="unknown", name=None, reason=f"somebody beside them is more like {track.name}")


def overruled(row: Row, verdict: Verdict) -> Row:
    """The row, after the user's own word on its face."""
    if verdict.ignored:
        return replace(row, status="unknown", name=None, reason="you chose to ignore this face", verdict=verdict)
    if verdict.confirmed:
        return replace(row, status="match", name=verdict.confirmed, reason=None, verdict=verdict)
    if row.name in verdict.rejected:
        reason = f"you said that this face is not {row.name}"
        return replace(row, status="unknown", name=None, reason=reason, verdict=verdict)
    return replace(row, verdict=verdict) if verdict.rejected else row


@dataclass(frozen=True)
class Calibration:
    """A rising map from a method's own scores to -log10 of the chance that a stranger scores as high.

    It is linear between the knots, and goes on with `slope` past the last.
    """

    raw: Sequence[float]
    calibrated: Sequence[float]
    slope: float

    def __call__(self, scores: Array) -> Array:
        scores = np.asarray(scores, np.float64)
        mapped: Array = np.interp(scores, self.raw, self.calibrated) + self.slope * np.maximum(scores - self.raw[-1], 0)
        return mapped


def fit_calibration(best_scores: Array) -> Calibration:
    """Fit the (n,) best scores of n strangers, erring towards `unknown`, and more so when they are few.

    The chance of passing the i-th highest of n draws is Beta(i, n - i + 1), and the knots take its upper bound.
    The k scores above the last knot get an exponential tail, the limit for every light-tailed distribution.
    Their summed excess is Gamma(k) times its scale, which gives the scale's upper bound. The scale is then widened
    until no stranger that was seen would be a surprise, which guards against a heavier tail.
    """
    from scipy.special import betaincinv, gammaincinv  # Slow to import, and identifying does not need it.

    scores = np.sort(np.asarray(best_scores, np.float64))[::-1]
    count = len(scores)
    if count < FEWEST_STRANGERS:
        raise UsageError(
            f"Calibrating needs at least {FEWEST_STRANGERS} different faces of people who are not enrolled, "
            f"and there are {count}. Several hundred are better."
        )
    below_tail = scores[scores < scores[max(_FEWEST_IN_TAIL, round(2 * math.sqrt(count))) - 1]]
    if not len(below_tail):
        raise UsageError("Nearly all of these strangers get the same score, so they cannot set a threshold.")
    in_tail = count - len(below_tail)
    knots = np.unique(scores[np.geomspace(in_tail + 1, count, 12).round().astype(int) - 1])
    reached = (scores[:, None] >= knots).sum(0)
    chances = betaincinv(reached, count - reached + 1, 1 - _DOUBT)
    ranks, excess = np.arange(1, in_tail + 1), scores[:in_tail] - knots[-1]
    rarest = betaincinv(ranks, count - ranks + 1, _DOUBT)
    scale = max(excess.sum() / gammaincinv(in_tail, _DOUBT), (excess / np.log(chances[-1] / rarest)).max())
    return Calibration(knots.tolist(), (-np.log10(chances)).tolist(), float(1 / (scale * math.log(10))))
