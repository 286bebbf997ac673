"""Choosing a varied few of a person's confirmed faces to stand for them, however many there are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from partface.archive.points import read_packed, space_of, unpacked
from partface.matching.embeddings import evenly
from partface.matching.space import COPY_COSINE, Space, directions_of
from partface.methods.embedding import EmbeddingMethod
from partface.parallel import spread
from partface.pipeline.index_cache import IndexCache
from partface.recognition.subjects import Shown, choose_subjects
from partface.store import Enrolment, Record, Said, ScannedFace, Snapshot, Store, photo_hash
from partface.types import Array

FROM_GROUPS, MOST = 16, 48
"""A mean of more faces than the first hardly improves. Beyond it, a person gets only faces that were confirmed one by
one, which are mostly those that were not recognised."""
_MOST_WEIGHED = 256


def choose_templates(store: Store, judge: EmbeddingMethod, index: IndexCache) -> None:
    """Give more enrolled faces to everybody whose confirmations have changed."""
    if not (due := store.verdicts.due()):
        return

    def enrolled(snapshot: Snapshot) -> dict[str, Array]:
        people = {name: person for person, name in enumerate(snapshot.names) if name in due}
        faces = {name: np.flatnonzero(snapshot.person == person) for name, person in people.items()}
        return {name: np.array(snapshot.read("vector", own)) for name, own in faces.items()}

    known = index.read(enrolled)
    for name, faces in due.items():
        alone = [face for face in faces if face.said == Said.OF_FACE]
        faces = evenly(alone, _MOST_WEIGHED) + evenly([f for f in faces if f.said != Said.OF_FACE], _MOST_WEIGHED)
        points, _ = unpacked(read_packed(store, judge, [face.id for face in faces]), space_of(judge))
        chosen = _varied(faces, points.vectors(), [*known.get(name, ())], space_of(judge))
        records = store.archive.records([face.id for face in chosen])
        # Two people may stand in one place of a clip, so a track's face counts as a photo of its own.
        tracks = {face.id for face in chosen if face.frames}
        own = [replace(each, photo=photo_hash(each.crop)) if face in tracks else each for face, each in records.items()]

        def prepared(record: Record, name: str = name) -> Enrolment:
            return Enrolment(name, record, judge.encode_enrolled(record.face()))

        store.verdicts.add_templates(name, dict(zip(records, spread(prepared, own), strict=True)), judge.fingerprint)


def _varied(faces: Sequence[ScannedFace], vectors: Array, known: list[Array], space: Space) -> list[ScannedFace]:
    """The clearest face first, and then each that is least like those before it."""
    trusted = np.array([face.said == Said.OF_FACE for face in faces], bool)
    usable, doubted = trusted.copy(), np.flatnonzero(~trusted)
    if len(known) < FROM_GROUPS:
        # A group may hide a stray, and a tag may be an old guess.
        photos = [[Shown(1, vectors[place, None])] for place in doubted]
        choices = choose_subjects(photos, [*known, *vectors[trusted]], space)
        usable[doubted] = [choice.verdict in ("agrees", "unchecked") for choice in choices]
    directions, clarity = directions_of(vectors), np.linalg.norm(vectors[:, :-2], axis=1).clip(max=1)
    nearest = (directions @ directions_of(np.array(known)).T).max(1) if known else np.zeros(len(faces))
    chosen: list[ScannedFace] = []
    while (count := len(known) + len(chosen)) < MOST:
        if not (left := usable & (nearest < COPY_COSINE) & (trusted | (count < FROM_GROUPS))).any():
            break
        best = int(np.where(left, trusted + clarity * (2 - nearest) / 2, -np.inf).argmax())
        chosen.append(faces[best])
        usable[best], nearest = False, np.maximum(nearest, directions @ directions[best])
    return chosen
