"""The search and decide stages: from encoded rows to candidates, and from those to answers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from partface import decision
from partface.decision import Row
from partface.errors import UsageError
from partface.methods.protocol import Enrolled, Index, Method
from partface.options import SearchOptions
from partface.pipeline.encode import encode
from partface.types import Candidate, Ranking, Sighting

_NOBODY = Ranking(np.empty(0, int), np.empty(0))


def amended(row: Row, **fields: object) -> Row:
    """`dataclasses.replace`, several times as fast: an archive's answer may have 100,000 rows."""
    new = object.__new__(type(row))
    object.__setattr__(new, "__dict__", vars(row) | fields)
    return new


class Searcher:
    """A method, fitted to a gallery as it was at one moment. Safe to share between threads."""

    def __init__(
        self,
        method: Method,
        enrolled: Enrolled,
        calibration: decision.Calibration | None = None,
        index: Index | None = None,
    ) -> None:
        self.method, self.names, self.calibration = method, enrolled.names, calibration
        self.calibrated = method.calibrated or calibration is not None
        if self.names:
            self.index = index or method.index(enrolled)

    def check(self, options: SearchOptions) -> None:
        """Refuse what this method cannot answer."""
        if options.false_match_rate is not None and not self.calibrated:
            raise UsageError(f"The method {self.method.name} has no false-match rate until it is calibrated.")

    def search(self, rows: Sequence[Sighting]) -> list[Ranking]:
        """The likeliest people for each encoded row. A row without a face has none."""
        probes = dict.fromkeys(row.probe for row in rows if row.probe)  # The tracks of a person share one.
        # The decision looks at the runner-up, however few candidates are wanted.
        top = max([2, *(row.options.top for row in rows)])
        found = self.index.search([probe.features for probe in probes], top) if probes and self.names else ()
        rankings = dict(zip(probes, found, strict=False))
        return [rankings.get(row.probe, _NOBODY) if row.probe else _NOBODY for row in rows]

    def decide(self, rows: Sequence[Sighting], rankings: Sequence[Ranking]) -> list[Sighting]:
        """Each row's answer under its own options. Those of one photo or clip are weighed against each other."""
        rows = [self.decided(row, ranking) if row.probe else row for row, ranking in zip(rows, rankings, strict=True)]
        return self.weighed(rows)

    def weighed(self, decided: Sequence[Row]) -> list[Row]:
        """The rows, where no name is given twice in one photo or at one moment without good cause."""
        rows, in_photo = decision.one_person_each(decided, self.calibrated), defaultdict(list)
        for place, row in enumerate(rows):
            if row.name and row.box and not row.frames:
                in_photo[row.source, row.photo].append(place)
        for places in (places for places in in_photo.values() if len(places) > 1):
            settled = decision.one_face_each([rows[at] for at in places], rows[places[0]].options, self.calibrated)
            for place, row in zip(places, settled, strict=True):
                rows[place] = row
        return rows

    def answer(self, rows: Sequence[Sighting]) -> list[Sighting]:
        """Encode, search and decide. Raises StaleError if a face has been removed from the gallery."""
        rows = encode(rows, self.method)
        return self.decide(rows, self.search(rows))

    def decided(self, row: Row, ranking: Ranking) -> Row:
        """One row's answer, whoever else is in its photo."""
        candidates = self._candidates(ranking)
        status, reason = decision.decide(candidates, row.options, self.calibrated, ranking.visible, ranking.sharpness)
        return amended(
            row,
            status=status,
            name=candidates[0].name if status in ("match", "possible") else None,
            score=candidates[0].score if candidates else None,
            candidates=candidates[: row.options.top],
            method=self.method.name,
            visible=None if ranking.visible is None else round(float(ranking.visible), 2),
            reason=reason if self.names else "nobody is enrolled yet",
        )

    def _candidates(self, ranking: Ranking) -> tuple[Candidate, ...]:
        scores = ranking.scores
        if self.calibration is not None:
            # A method's own calibration also covers kinds of probe that the user's strangers may not, so it is a cap.
            scores = np.minimum(self.calibration(scores), scores if self.method.calibrated else np.inf)
        pairs = zip(ranking.people.tolist(), scores.tolist(), strict=True)
        return tuple(Candidate(self.names[person], float(f"{score:.5g}")) for person, score in pairs)
