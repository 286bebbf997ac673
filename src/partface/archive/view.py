"""The archive at one moment, with every name decided from stored features when it is asked for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np

from partface.archive.points import space_of, unpacked
from partface.archive.verdicts import Verdicts
from partface.decision import CLOSE, overruled
from partface.matching.space import RUNNERS_UP, Points, gallery_scores, least_rarity
from partface.methods.embedding import EmbeddingIndex, EmbeddingMethod
from partface.options import TOP, SearchOptions
from partface.parallel import spread
from partface.pipeline.search import Searcher, amended
from partface.store import ScannedFace, Standing, State, Store
from partface.types import Array, Found, Ranking

_BLOCK = 4096
_BLANK = Found("", "unknown")


class View:
    """A face's *place* is its index in `faces`. Safe to share between threads."""

    def __init__(
        self,
        store: Store,
        judge: EmbeddingMethod,
        searcher: Searcher,
        verdicts: Verdicts,
        faces: Standing,
        packed: Array,
    ) -> None:
        self._store, self._searcher, self.verdicts, self.faces = store, searcher, verdicts, faces
        self.space = space_of(judge)
        self.points, self._quality = unpacked(packed, self.space)
        index = searcher.index if searcher.names else None
        self._templates = index.templates if isinstance(index, EmbeddingIndex) else self.points.at(slice(0))
        enrolled = self.places(list(verdicts.enrolled))
        self.person = faces.person.copy()
        """(n,) whom each face is by the user's word, or 0."""
        self.person[enrolled] = [verdicts.enrolled[face] for face in faces.ids[enrolled].tolist()]
        self.ignored = faces.state == State.IGNORED
        self.ignored[enrolled] = False

    def places(self, ids: Sequence[int] | Array) -> Array:
        """Ascending, of those that are in the archive."""
        return np.flatnonzero(np.isin(self.faces.ids, ids))

    def may_be(self, name: str) -> Array:
        """The places of the faces that are confirmed as this person, or like enough to them to be worth deciding."""
        person = next(number for number, known in self.verdicts.names.items() if known == name)
        chosen = self.person == person
        if name in self._searcher.names:
            template = self._templates.at(np.array([self._searcher.names.index(name)]))
            chosen |= (self.person == 0) & (self.rarities(template) > least_rarity(SearchOptions().possible_score))
        return np.flatnonzero(chosen)

    def rarities(self, point: Points) -> Array:
        """(n,) of every face with one other."""
        halves = [slice(len(self.person) // 2), slice(len(self.person) // 2, None)]
        return np.concatenate(spread(lambda half: self.space.rarities(self.points.at(half), point)[:, 0], halves))

    def rows(self, places: Array) -> list[Found]:
        """One for each face, without its file. Faces of one photo that are among these are weighed together."""
        faces = self._store.archive.faces(self.faces.ids[places].tolist())
        places = np.searchsorted(self.faces.ids, [face.id for face in faces]).astype(int)
        rankings = chain.from_iterable(spread(self._rankings, _blocks(places)))
        told, guessed = list[Found](), list[Found]()
        for face, place, ranking in zip(faces, places.tolist(), rankings, strict=True):
            row = self._searcher.decided(undecided(face), ranking)
            verdict = self.verdicts.with_near_copies(self.verdicts.on(face), row.name, self.points.directions[place])
            row = overruled(row, verdict)
            (told if row.name and verdict.confirmed else guessed).append(row)
        tracks = [row for row in told if row.frames]  # Nobody beside a confirmed track is that person too.
        guessed = self._searcher.weighed([*tracks, *guessed])[len(tracks) :]
        taken = {(row.photo, row.name) for row in told if not row.frames}
        guessed = [_outranked(row) if (row.photo, row.name) in taken else row for row in guessed]
        return sorted([*(amended(row, confirmed=True) for row in told), *guessed], key=lambda row: row.id)

    def in_files(self, rows: Sequence[Found]) -> list[Found]:
        """Each row once for each file that holds its face, in the same order."""
        photos = self.faces.photo[np.searchsorted(self.faces.ids, [row.id for row in rows]).astype(int)].tolist()
        paths = self._store.archive.paths(photos)
        return [
            amended(row, source=path, photo=None)
            for row, photo in zip(rows, photos, strict=True)
            for path in sorted(paths.get(photo, ()))
        ]

    @cached_property
    def names(self) -> tuple[Array, Array]:
        """(n,) each face's name or None, and whether that is only `possible`. Only close cases get rows."""
        places, options = np.flatnonzero(self.faces.present & ~self.ignored & (self.person == 0)), SearchOptions()
        names, possible = np.full(len(self.person), None), np.zeros(len(self.person), bool)
        names[self.person > 0] = [self.verdicts.names.get(person) for person in self.person[self.person > 0].tolist()]
        if not (self._searcher.names and len(places)):
            return names, possible
        best, scores = map(np.concatenate, zip(*spread(self._best, _blocks(places)), strict=True))
        people = np.array(self._searcher.names, object)
        lead = scores[:, 0] - scores[:, 1:2].sum(1)
        clear = (scores[:, 0] > options.match_score + CLOSE) & (lead > 2 * CLOSE) & (self._searcher.calibration is None)
        clear &= ~self.verdicts.may_be_refused(people[best[:, 0]], self.points, places)
        names[places[clear]] = people[best[clear, 0]]
        # Faces of one photo are weighed together, so a close case or a repeated name takes the others along.
        close = self.faces.photo[places[~clear & (scores[:, 0] > options.possible_score - CLOSE)]]
        named = np.flatnonzero(names)
        counts = Counter(zip(self.faces.photo[named].tolist(), names[named].tolist(), strict=True))
        repeating = [photo for (photo, _), count in counts.items() if count > 1]
        rows = self.rows(np.flatnonzero(np.isin(self.faces.photo, [*close, *repeating]) & ~self.ignored))
        at = self.places([row.id for row in rows])
        names[at], possible[at] = [row.name for row in rows], [row.status == "possible" for row in rows]
        return names, possible

    def _rankings(self, places: Array) -> list[Ranking]:
        found = zip(*self._best(places), self._quality[places].tolist(), strict=True)
        return [Ranking(people, scores, *quality) for people, scores, quality in found]

    def _best(self, places: Array) -> tuple[Array, Array]:
        """(m, k) people and scores, as the method's search gives them but for its second look at partial faces."""
        points, people = self.points.at(places), len(self._templates.directions)
        if not (wanted := min(1 + RUNNERS_UP, people)):
            return np.empty((len(places), 0), int), np.empty((len(places), 0))
        cosines = points.directions @ self._templates.directions.T
        best = np.argpartition(-cosines, wanted - 1)[:, :wanted]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(cosines, best, 1), kind="stable"), 1)
        own, theirs = points.traits[:, None], self._templates.traits[best]
        scores = gallery_scores(self.space.of_cosines(np.take_along_axis(cosines, best, 1), own, theirs), people)
        return best[:, :TOP], scores[:, :TOP]


def _blocks(places: Array) -> list[Array]:
    return [places[start : start + _BLOCK] for start in range(0, len(places), _BLOCK)]


def undecided(face: ScannedFace) -> Found:
    """Its `photo` tells only which faces share one."""
    where = {"box": face.box, "size": face.size, "frames": face.frames, "seconds": face.seconds}
    return amended(
        _BLANK, **where, photo=b"%d" % face.photo, confidence=face.confidence, person=face.in_clip, id=face.id
    )


def _outranked(row: Found) -> Found:
    """Beside a face that is confirmed under the same name, only a match keeps it, as on a scanned album page."""
    if row.status == "match":
        return row
    return replace(row, status="unknown", name=None, reason=f"another face in this picture is {row.name}")
