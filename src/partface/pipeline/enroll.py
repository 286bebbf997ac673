"""Photos into a gallery: read on all cores, judged album by album, and committed in batches of whole albums."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from partface.errors import MediaError
from partface.frame import placement_of
from partface.parallel import ordered_map
from partface.pipeline.albums import Entry
from partface.pipeline.detect import FaceDetector
from partface.pipeline.index_cache import snapshot_for
from partface.pipeline.inputs import Item
from partface.pipeline.ledger import Ledger, Prepared
from partface.pipeline.roster import Roster
from partface.pipeline.workers import map_inputs
from partface.recognition.subjects import Choice, Shown, choose_subjects, most_prominent, prominence
from partface.store import Store, StoredFace, name_key, photo_hash, same_face
from partface.types import Face, Receipt

COMMIT_FACES, COMMIT_SECONDS = 128, 1.0
"""A commit waits for the disk several times, so faces gather for one, but not for long."""
FROM_A_CLIP, WORTH_KEEPING = 5, 0.7
"""How many faces a clip gives at most, and how much each must show of what its best one does."""


class _Person(NamedTuple):
    """Somebody in a photo or a clip."""

    prominence: float
    faces: list[Prepared]

    @property
    def shown(self) -> Shown:
        return Shown(self.prominence, np.stack([face.features["vector"] for face in self.faces]))


class _Kept(NamedTuple):
    """A photo that the person already has."""

    name: str
    source: str
    face: StoredFace


@dataclass(frozen=True)
class _New:
    """A photo that the person does not have."""

    name: str
    source: str
    photo: bytes
    boxed: bool
    stored: Sequence[StoredFace]
    """Other faces of this photo that are enrolled. Of a clip none, as its boxes say nothing of who is in them."""
    people: Sequence[_Person] = ()


def frame_hashes(clip: bytes) -> list[bytes]:
    """The store takes two faces in one place of one photo as one, so each frame of a clip counts as its own photo."""
    return [clip, *(photo_hash(clip + bytes([number])) for number in range(1, FROM_A_CLIP))]


def enroll(
    entries: Iterable[Entry | Receipt],
    detector: FaceDetector,
    store: Store,
    roster: Roster,
    force: bool,
    executor: Executor | None,
    on_read: Callable[[], object],
) -> Iterator[Receipt]:
    """A receipt for each entry, in order, once its fate is on the disk. With `force`, no photo is doubted."""
    force, recogniser = force or detector.cropped, detector.recogniser
    ledger, due = Ledger(store, recogniser.judge, roster), time.monotonic() + COMMIT_SECONDS

    def read() -> Iterator[_New | _Kept | Receipt]:
        tasks = ordered_map(partial(_look_up, store), entries)
        for photo, found in map_inputs(partial(_people_in, detector, force), tasks, executor):
            on_read()
            yield from _with_people(photo, found) if isinstance(photo, _New) else [photo]

    for _, theirs in groupby(read(), lambda photo: photo.name):
        # An album is committed whole or not at all, so that a run that is finished later ends as a calm one does.
        for album in ([photo] for photo in theirs) if force else [list(theirs)]:
            _enter(album, force, ledger)
            if len(ledger) >= COMMIT_FACES or time.monotonic() >= due:
                yield from ledger.commit()
                due = time.monotonic() + COMMIT_SECONDS
    yield from ledger.commit()
    if recogniser.method is not recogniser.judge and recogniser.method.fingerprint:
        snapshot_for(store, recogniser.method)


def _look_up(store: Store, entry: Entry | Receipt) -> tuple[_New | _Kept | Receipt, list[Item]]:
    """What the gallery has of an entry, and what there is to decode."""
    if isinstance(entry, Receipt):
        return entry, []
    name, item = entry.name, entry.item if entry.item.kind == "clip" else entry.item.read()
    try:
        stored = store.faces_in(photo := item.digest())
    except MediaError as error:
        return Receipt(item.source, "error", name, reason=str(error)), []
    for face in stored:
        if name_key(face.name) == name_key(name) and same_face(face.box, item.box or face.box):
            return _Kept(name, item.source, face), []
    return _New(name, item.source, photo, item.box is not None, [] if item.kind == "clip" else stored), [item]


def _people_in(detector: FaceDetector, force: bool, items: Sequence[Item]) -> Iterator[_Person | MediaError]:
    found, judge = detector.cast(items[0]), detector.recogniser.judge
    if found.error:
        yield MediaError(found.error)  # A damaged clip still gives the people who were seen before the damage.
    for faces in [most_prominent(found.people)] if force and found.people else found.people:
        yield _Person(prominence(faces[0]), [Prepared.of(face, "", b"", judge) for face in _clearest(faces)])


def _clearest(faces: Sequence[Face]) -> Sequence[Face]:
    clear = (face for face in faces[1:] if placement_of(face).visible >= WORTH_KEEPING * placement_of(faces[0]).visible)
    return [faces[0], *clear][:FROM_A_CLIP]


def _with_people(photo: _New, found: Sequence[_Person | MediaError]) -> Iterator[_New | Receipt]:
    if people := [each for each in found if isinstance(each, _Person)]:
        yield replace(photo, people=people)
    if not found:
        yield Receipt(photo.source, "no_face", photo.name)
    elif isinstance(found[0], MediaError):
        yield Receipt(photo.source, "error", photo.name, reason=str(found[0]))


def _enter(album: Sequence[_New | _Kept | Receipt], force: bool, ledger: Ledger) -> None:
    new = [photo for photo in album if isinstance(photo, _New)]
    choices = _choices(new, force, ledger) if new else []
    pairs = zip(new, choices, strict=True)
    taken = [face for photo, choice in pairs if _is_taken(choice) for face in photo.people[choice.person].faces]
    doubts, remaining = ledger.doubts_of(new[0].name, taken) if taken else [], iter(choices)
    for photo in album:
        if isinstance(photo, Receipt):
            ledger.report(photo)
        elif isinstance(photo, _Kept):
            ledger.keep(photo.name, photo.face, photo.source)
        elif _follow(photo, next(remaining), doubts, ledger):
            doubts = []


def _choices(photos: Sequence[_New], force: bool, ledger: Ledger) -> list[Choice]:
    # Whoever drew a box has seen who is in it.
    vouched = [force or photo.boxed for photo in photos]
    shown = [[person.shown for person in photo.people] for photo in photos]
    doubted = [people for people, sure in zip(shown, vouched, strict=True) if not sure]
    known = [people[0].vectors for people, sure in zip(shown, vouched, strict=True) if sure]
    known += ledger.roster.vectors_of(photos[0].name) if doubted else []
    judged = iter(choose_subjects(doubted, known, ledger.roster.space))
    return [Choice("agrees", 0) if sure else next(judged) for sure in vouched]


def _is_taken(choice: Choice) -> bool:
    return choice.verdict in ("agrees", "unchecked")


def _follow(photo: _New, choice: Choice, notes: list[str], ledger: Ledger) -> bool:
    """Add the chosen person's faces, or say why not. Returns whether they were added."""
    name, count, person = photo.name, len(photo.people), photo.people[choice.person]
    same = [face for face in photo.stored if same_face(face.box, person.faces[0].record.box)]
    is_guess = choice.verdict == "unchecked" and count > 1
    # A guess must not take a face from somebody else.
    if choice.verdict == "ambiguous" or (is_guess and ledger.rivals(name, person.faces[0], same)):
        why = f"cannot tell which of its {count} faces is {name}: give a box, or add a photo of them alone"
    elif choice.verdict == "somebody else":
        other = ledger.roster.recognised(person.shown.vectors, name)
        alike = f"{other}, not {name}" if other else f"somebody else than {name}'s other photos"
        why = f"looks like {alike}; --force enrols it all the same"
    else:
        notes = notes + [f"took the most prominent of {count} faces, with no other photo to go by"] * is_guess
        for face, digest in zip(person.faces, frame_hashes(photo.photo), strict=False):
            face = face._replace(record=replace(face.record, source=photo.source, photo=digest))
            ledger.add(name, face, ledger.rivals(name, face, same), notes)
            notes = []
        return True
    ledger.report(Receipt(photo.source, "skipped", name, reason=why))
    return False
