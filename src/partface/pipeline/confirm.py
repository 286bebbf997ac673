"""Enrolling faces that have already been found, under the name that the user has given them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

import numpy as np

from partface.errors import MediaError, UsageError
from partface.forks import between_forks
from partface.library_threads import serial_libraries
from partface.methods.embedding import EmbeddingMethod
from partface.parallel import spread
from partface.pipeline.enroll import frame_hashes
from partface.pipeline.inputs import content_hash
from partface.pipeline.ledger import Ledger, Prepared
from partface.pipeline.roster import Roster
from partface.recognition.subjects import SURE
from partface.store import Store, StoredFace, photo_hash, same_face
from partface.types import Array, Receipt, Sighting


def confirm(
    name: str, sightings: Sequence[Sighting], store: Store, judge: EmbeddingMethod, roster: Roster
) -> list[Receipt]:
    """All of them or none. Of a set or a track, the face that shows most is taken."""
    for sighting in sightings:
        if not sighting.faces:
            raise UsageError(f"This row of {sighting.source} has no face to enrol.")
    with between_forks(), serial_libraries():
        ledger, faces = Ledger(store, judge, roster), spread(lambda sighting: _prepared(sighting, judge), sightings)
        doubts = ledger.doubts_of(name, faces) if faces else []
        for sighting, face in zip(sightings, faces, strict=True):
            if sighting.frames:
                vector = judge.encoder.encode(sighting.faces).vector
                same = from_the_clip(_file_of(sighting), vector, store, judge, roster)
            else:
                same = [each for each in store.faces_in(face.record.photo) if same_face(each.box, face.record.box)]
            ledger.add(name, face, ledger.rivals(name, face, same), doubts)
            doubts = []
        return ledger.commit()


def _prepared(sighting: Sighting, judge: EmbeddingMethod) -> Prepared:
    face = max(sighting.faces, key=lambda face: face.placement.visible if face.placement else 0)
    photo = (None if sighting.frames else _file_of(sighting)) or photo_hash(face.pixels.tobytes())
    return Prepared.of(face, sighting.source, photo, judge)


def _file_of(sighting: Sighting) -> bytes | None:
    """The hash that `enroll` gives the same photo or clip, if that can be known."""
    if isinstance(sighting.photo, bytes | None):
        return sighting.photo
    with suppress(MediaError):
        return content_hash(sighting.photo)
    return None


def from_the_clip(
    clip: bytes | None, person: Array, store: Store, judge: EmbeddingMethod, roster: Roster
) -> list[StoredFace]:
    """The faces that were enrolled from a track's clip and show its person, in whichever shot."""
    stored = [face for frame in frame_hashes(clip) for face in store.faces_in(frame)] if clip else []
    members = {face: roster.member(face.id) for face in stored}
    if not (theirs := {face: each.vector for face, each in members.items() if each and each.vector is not None}):
        return []
    return list(compress(theirs, judge.encoder.likeness(person[None], np.stack([*theirs.values()]))[0] >= SURE))
