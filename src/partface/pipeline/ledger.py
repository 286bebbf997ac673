"""Writing the user's word into a gallery, in batches. One face belongs to one person, and the latest word moves it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from partface.methods.embedding import EmbeddingMethod
from partface.pipeline.roster import Member, Roster
from partface.store import Enrolment, Record, Store, StoredFace, name_key
from partface.types import Face, Features, Receipt


class Prepared(NamedTuple):
    """A face that is ready to be stored."""

    record: Record
    features: Features
    """The judge's, of the crop as it is stored: so they equal whatever is worked out from the gallery later."""

    @classmethod
    def of(cls, face: Face, source: str, photo: bytes, judge: EmbeddingMethod) -> Prepared:
        record = Record.of(face, source, photo)
        return cls(record, judge.encode_enrolled(record.face()))


class _Adding(NamedTuple):
    enrolment: Enrolment
    member: Member
    notes: list[str]


class Ledger:
    """Holds changes until `commit`, which gives their receipts in the order in which they were made."""

    def __init__(self, store: Store, judge: EmbeddingMethod, roster: Roster) -> None:
        self._store, self._fingerprint, self.roster = store, judge.fingerprint, roster
        self._lines: list[_Adding | Receipt] = []
        self._moves: dict[int, str] = {}
        self._kept: dict[int, str] = {}
        self._done: list[Receipt] = []

    def __len__(self) -> int:
        return len(self._done) + len(self._lines)

    def report(self, receipt: Receipt) -> None:
        """Of a photo that changes nothing."""
        self._lines.append(receipt)

    def rivals(self, name: str, face: Prepared, same: Iterable[StoredFace] = ()) -> list[Member]:
        """This face under other names: its copies, and the stored faces that the caller knows to be the `same`."""
        known = [member for each in same if (member := self.roster.member(each.id))]
        return _not_of(name, [*known, *self.roster.copies(face.features["vector"])])

    def add(self, name: str, face: Prepared, rivals: Sequence[Member], notes: Sequence[str] = ()) -> None:
        moved = self._take(name, rivals)
        member = self.roster.add(name, face.features["vector"])
        self._lines.append(_Adding(Enrolment(name, face.record, face.features), member, [*moved, *notes]))

    def keep(self, name: str, face: StoredFace, source: str) -> None:
        """Say again that a stored face is this person's. An earlier photo of this same run may have taken it."""
        member, self._kept[face.id] = self.roster.member(face.id), source
        same = [member, *self.roster.copies(member.vector)] if member and member.vector is not None else []
        moved = self._take(name, _not_of(name, same))
        receipt = Receipt(source, "already_enrolled", face.name, face.id, face.box)
        self.report(replace(receipt, status="enrolled", reason=moved[0]) if moved else receipt)

    def doubts_of(self, name: str, faces: Sequence[Prepared]) -> list[str]:
        """What to check before these faces are added, if they make a new person."""
        if self.roster.members_of(name):
            return []
        spelt = self.roster.spelt_alike(name)
        alike = self.roster.recognised(np.stack([face.features["vector"] for face in faces]), name)
        advice = "if they are one person, merge them with rename --merge, or neither will be named"
        if alike:
            return [f"this new person looks like {alike}: {advice}"]
        return [f"this new name is spelt almost as {spelt}: {advice}"] if spelt else []

    def commit(self) -> list[Receipt]:
        self._write()
        done, self._done = self._done, []
        return done

    def _take(self, name: str, members: Sequence[Member]) -> list[str]:
        if any(member.id is None for member in members):
            self._write()
        members = [member for member in members if member.id is not None]
        losers = sorted({member.name for member in members})
        for member in members:
            assert member.id is not None
            self._moves[member.id] = name
            self.roster.move(member, name)
        return [f"it was enrolled as {', '.join(losers)}"] if losers else []

    def _follow_others(self) -> None:
        """Somebody who has been renamed or removed since the run began must not come back under the old name."""
        names = {line.member.name for line in self._lines if isinstance(line, _Adding)} | {*self._moves.values()}
        for name in names:
            held = [member.id for member in self.roster.members_of(name) if member.id and member.id not in self._moves]
            if not held or (now := self._store.name_now(name, held)) == name:
                continue
            self._moves = {
                face: now or "" if to == name else to for face, to in self._moves.items() if now or to != name
            }
            for place, line in enumerate(self._lines):
                if isinstance(line, _Adding) and line.member.name == name:
                    why = f"{name} was removed meanwhile"
                    gone = Receipt(line.enrolment.record.source, "skipped", name, reason=why)
                    self._lines[place] = line._replace(enrolment=replace(line.enrolment, name=now)) if now else gone

    def _write(self) -> None:
        self._follow_others()
        adding = [line.enrolment for line in self._lines if isinstance(line, _Adding)]
        results = iter(self._store.add(adding, self._fingerprint, self._moves))
        self._store.adopt(self._kept)
        for line in self._lines:
            if isinstance(line, _Adding):
                added, record = next(results), line.enrolment.record
                self.roster.committed(line.member, added.id)
                line = Receipt(
                    record.source, "enrolled", added.name, added.id, record.box, "; ".join(line.notes) or None
                )
                line = line if added.new or added.id in self._moves else replace(line, status="already_enrolled")
            self._done.append(line)
        self._lines, self._moves, self._kept = [], {}, {}


def _not_of(name: str, members: Iterable[Member]) -> list[Member]:
    return [member for member in dict.fromkeys(members) if name_key(member.name) != name_key(name)]
