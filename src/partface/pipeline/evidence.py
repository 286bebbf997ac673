"""What a sighting's score for one person rests on."""

from __future__ import annotations

from dataclasses import dataclass, replace

from partface.detection.locator import Locator
from partface.errors import GalleryError, UsageError
from partface.methods.embedding import EmbeddingIndex
from partface.pipeline.encode import encode
from partface.pipeline.search import Searcher
from partface.store import Snapshot, Store, name_key
from partface.types import Evidence, Face, Sighting


@dataclass(frozen=True, eq=False)
class Grounds:
    """The method's terms, with the enrolled face that they point to."""

    name: str
    evidence: Evidence
    enrolled: Face
    """With its placement, if the evidence has regions."""
    calibrated: bool
    """Whether a score says how rarely a stranger is as alike."""
    sighting: Sighting
    """The row, with the scores that the terms belong to. A confirmed face is scored without itself."""
    is_only_face: bool
    """Whether the person is known by nothing but this very face, which then proves nothing."""


def grounds(
    sighting: Sighting, name: str, store: Store, locator: Locator, searcher: Searcher, snapshot: Snapshot
) -> Grounds:
    if not sighting.faces:
        raise UsageError(f"This row of {sighting.source} has no face to explain.")
    key = name_key(name)
    person = next((place for place, known in enumerate(snapshot.names) if name_key(known) == key), None)
    if person is None:
        raise GalleryError(f"Nobody in {store.path} is called {name} now. Identify the photo again.")
    is_only_face = False
    if sighting.verdict.confirmed and isinstance(index := searcher.index, EmbeddingIndex):
        (row,) = encode([sighting], searcher.method)
        assert row.probe
        own = index.copies(row.probe.features, person)
        if not (is_only_face := len(own) == int(snapshot.roll.counts[person])) and len(own):
            snapshot = snapshot.without(own)
            index = index.patched(snapshot, snapshot.numbers[person, None])
            searcher = Searcher(searcher.method, snapshot, searcher.calibration, index)
            (row,) = searcher.answer([row])
            score = next((each.score for each in row.candidates if each.name == sighting.name), None)
            sighting = replace(sighting, score=score, candidates=row.candidates)
    evidence = searcher.index.explain(sighting.faces, person)
    enrolled = store.face(int(snapshot.ids[evidence.face]))
    if evidence.regions is not None:
        enrolled = locator.place(enrolled)
    return Grounds(snapshot.names[person], evidence, enrolled, searcher.calibrated, sighting, is_only_face)
