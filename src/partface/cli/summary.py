"""What a run found, in a line or two."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from partface.report.text import counted
from partface.types import Sighting

if TYPE_CHECKING:
    from partface.options import SearchOptions

_OF_FACES = ("match", "possible", "unknown", "ranked")


class Tally:
    """Counts rows without keeping them."""

    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self._method: str | None = None

    def add(self, sighting: Sighting) -> None:
        self.statuses[sighting.status] += 1
        self._method = sighting.method or self._method

    @property
    def _faces(self) -> int:
        return sum(self.statuses[status] for status in _OF_FACES)

    def totals(self) -> str:
        counts, faces = self.statuses, self._faces
        if not counts:
            return "Found no pictures or clips."
        by_status = ", ".join(f"{counts[status]:,} {status}" for status in _OF_FACES if counts[status])
        parts = [f"{counted(faces, 'face')} by {self._method}: {by_status}" if faces else "No faces"]
        if counts["no_face"]:
            parts.append(f"{counted(counts['no_face'], 'input')} without a face")
        if counts["error"]:
            parts.append(counted(counts["error"], "error"))
        return "; ".join(parts) + "."

    def summary(self, policy: SearchOptions) -> Iterator[str]:
        counts, faces = self.statuses, self._faces
        yield self.totals()
        if counts["ranked"]:
            yield f"{self._method} has no threshold, so nobody is named: run partface calibrate, or use --closed-set."
        elif counts["match"] + counts["possible"] and policy.closed_set:
            yield "This was a closed set: anybody who is not enrolled has been given a wrong name."
        elif counts["match"] + counts["possible"]:
            matches, possibles = (_roughly(faces * 10**-score) for score in (policy.match_score, policy.possible_score))
            yield f"Wrong names to expect among so many faces: up to {matches} as match, {possibles} with possible."


def _roughly(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"
