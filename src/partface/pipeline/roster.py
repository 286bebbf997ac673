"""Who has which face, held in memory while enrolling: for judging albums, and for finding a face under another name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from partface.matching.embeddings import runs_of
from partface.matching.space import COPY_COSINE, COPY_RARITY, Space, gallery_scores
from partface.options import SearchOptions
from partface.pipeline.register import KEY_AXES, Register, keys_of, letters
from partface.recognition.subjects import mean_of
from partface.store import name_key
from partface.types import Array

_KEY_OF_A_COPY = 0.8
"""By their keys, the cosine of two copies is still far above this."""
_NEAREST, _BLOCK = 8, 256


@dataclass(eq=False)
class Member:
    """One face."""

    name: str
    vector: Array | None
    """None if it was removed before it was needed."""
    id: int | None = None
    """None until it is committed."""


class Roster:
    """The gallery as it was when enrolling began, and what has been done to it since.

    A person's faces are read when they are first needed. A face's *place* is its index in the register, and new faces
    come after those.
    """

    def __init__(self, register: Register, space: Space) -> None:
        self._register, self._snapshot, self.space = register, register.snapshot, space
        self._at: dict[int, Member] = {}
        self._by_id: dict[int, Member] = {}
        self._by_name: dict[str, list[Member]] = {}
        self._new_keys, self._new_faces = np.empty((0, KEY_AXES), np.float32), 0
        self._new_spellings: dict[str, str] = {}
        self._people = len(self._snapshot.names)

    def members_of(self, name: str) -> list[Member]:
        if (key := name_key(name)) not in self._by_name:
            self._read([each for each in self._register.spelt_as(name) if name_key(self._snapshot.names[each]) == key])
        return self._by_name.setdefault(key, [])

    def vectors_of(self, name: str) -> list[Array]:
        return [member.vector for member in self.members_of(name) if member.vector is not None]

    def member(self, face: int) -> Member | None:
        """By its id, unless somebody else has enrolled it since."""
        if face not in self._by_id:
            self._members(np.flatnonzero(self._snapshot.ids == face))
        return self._by_id.get(face)

    def add(self, name: str, vector: Array) -> Member:
        if self._new_faces == len(self._new_keys):
            self._new_keys = np.resize(self._new_keys, (2 * self._new_faces + 1, KEY_AXES))
        self._new_keys[self._new_faces] = keys_of(vector)
        member = self._at[len(self._snapshot.ids) + self._new_faces] = Member(name, vector)
        self._new_faces += 1
        self._file(member)
        return member

    def committed(self, member: Member, face: int) -> None:
        member.id = face
        if face not in self._by_id and face not in self._snapshot.ids:
            self._by_id[face] = member

    def move(self, member: Member, name: str) -> None:
        self.members_of(member.name).remove(member)
        member.name = name
        self._file(member)

    def copies(self, vector: Array) -> list[Member]:
        """The faces that are this very one: resized, saved again, or taken a moment apart."""
        return self._copies(vector, self._members(np.flatnonzero(self._cosines(vector)[:, 0] > _KEY_OF_A_COPY)))

    def copies_of_each(self, vectors: Array, whose: Callable[[str], bool]) -> list[list[Member]]:
        """For each of many faces, its copies under some names."""
        copies = []
        for block in (vectors[start : start + _BLOCK] for start in range(0, len(vectors), _BLOCK)):
            near = self._cosines(block) > _KEY_OF_A_COPY
            places = np.flatnonzero(near.any(1))
            places = places[np.array([whose(member.name) for member in self._members(places)], bool)]
            for vector, theirs in zip(block, near[places].T, strict=True):
                copies.append(self._copies(vector, self._members(places[theirs])))
        return copies

    def recognised(self, vectors: Array, besides: str) -> str | None:
        """Somebody else whom these faces of one person would `match`, if there is anybody."""
        mean = mean_of(vectors)
        cosines = self._cosines(mean)[:, 0]
        nearest = np.argpartition(-cosines, _NEAREST)[:_NEAREST] if len(cosines) > _NEAREST else np.arange(len(cosines))
        names = sorted({member.name for member in self._members(nearest) if member.vector is not None})
        if not (names := [name for name in names if name_key(name) != name_key(besides)]):
            return None
        people = self.space.points(np.vstack([mean_of(np.stack(self.vectors_of(name))) for name in names]))
        rarities = self.space.rarities(self.space.points(mean), people)[0]
        score = gallery_scores(rarities.max(keepdims=True), self._people)[0]
        return names[rarities.argmax()] if score >= SearchOptions().match_score else None

    def spelt_alike(self, name: str) -> str | None:
        """Somebody else whose name differs only in case or separators, if there is anybody."""
        others = [self._snapshot.names[person] for person in self._register.spelt_as(name)]
        others.append(self._new_spellings.get(letters(name), name))
        return next((each for each in others[::-1] if name_key(each) != name_key(name) and self.vectors_of(each)), None)

    def _copies(self, vector: Array, members: Iterable[Member]) -> list[Member]:
        if not (near := {member: member.vector for member in members if member.vector is not None}):
            return []
        face, others = self.space.points(vector[None]), self.space.points(np.stack([*near.values()]))
        alike = others.directions @ face.directions[0] > COPY_COSINE
        return [*compress(near, alike & (self.space.rarities(face, others)[0] > COPY_RARITY))]

    def _file(self, member: Member) -> None:
        if not (theirs := self.members_of(member.name)):
            self._new_spellings[letters(member.name)] = member.name
            self._people += 1
        theirs.append(member)

    def _members(self, places: Array) -> list[Member]:
        self._read(sorted({int(self._snapshot.person[place]) for place in places.tolist() if place not in self._at}))
        return [self._at[place] for place in places.tolist()]

    def _read(self, people: Sequence[int]) -> None:
        if not people:
            return
        snapshot, places = self._snapshot, runs_of(self._snapshot.person, np.array(people))
        vectors = snapshot.remaining("vector", snapshot.ids[places])
        for place, face in zip(places.tolist(), snapshot.ids[places].tolist(), strict=True):
            member = Member(snapshot.names[snapshot.person[place]], vectors.get(face), face)
            self._at[place] = self._by_id[face] = member
            self._by_name.setdefault(name_key(member.name), []).append(member)

    def _cosines(self, vectors: Array) -> Array:
        """(places, m) by their keys, with m vectors."""
        keys = keys_of(vectors).T
        return np.vstack([self._register.keys.times(keys), self._new_keys[: self._new_faces] @ keys])
