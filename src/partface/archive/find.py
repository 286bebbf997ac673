"""Searching the archive: by name, by a picture, or for those who have no name yet."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from partface.archive.view import View, undecided
from partface.errors import GalleryError
from partface.matching.embeddings import starts_of
from partface.matching.space import gallery_scores
from partface.pipeline.search import amended
from partface.recognition.grouping import marks_of, same_people
from partface.store import Store, advice_on, loose_key, name_key
from partface.types import Array, Found

_QUICKLY_GROUPED, _FEW_LACKING = 5000, 0.01


def meant(name: str, names: Collection[str]) -> str | None:
    """The one of `names` that the user means, whatever the case or separators."""
    if same := [known for known in names if name_key(known) == name_key(name)]:
        return same[0]
    alike = [known for known in names if loose_key(known) == loose_key(name)]
    if len(alike) > 1:
        raise GalleryError(f"{name} could be {' or '.join(alike)}. Spell it as one of those, or merge them.")
    return alike[0] if alike else None


def person_meant(name: str, names: Collection[str]) -> str:
    """The same, or an error that suggests the nearest."""
    if known := meant(name, names):
        return known
    raise GalleryError(f"Nobody is called {name}. {advice_on(name, names)}")


def by_name(view: View, asked: Sequence[str], any_of: bool, possible: bool) -> list[Found]:
    """The faces of these people, or of everybody, in the files that show all of them or `any_of` them."""
    names = {person_meant(name, view.verdicts.listed) for name in asked}
    places = np.unique(np.concatenate([view.may_be(name) for name in names])) if names else _with_any(view, possible)
    rows = [
        row for row in view.rows(places[view.faces.present[places]]) if row.name and (row.name in names or not names)
    ]
    rows = rows if possible else [row for row in rows if row.status == "match"]
    if not any_of:
        shown = defaultdict(set)
        for row in rows:
            shown[row.photo].add(row.name)
        rows = [row for row in rows if shown[row.photo] >= names]
    rows = view.in_files([row for row in rows if (row.status == "possible") == possible])
    return sorted(rows, key=_surest_first if possible else _in_order)


def _with_any(view: View, possible: bool) -> Array:
    """The places of all faces in the photos that have a match, or a `possible` face."""
    names, is_possible = view.names
    return np.flatnonzero(np.isin(view.faces.photo, view.faces.photo[names.astype(bool) & (is_possible == possible)]))


def like(view: View, vector: Array, top: int) -> list[Found]:
    """The faces that are most like one, best first. Each is scored against it, as in a gallery of the whole archive."""
    point, shown = view.space.points(vector[None]), view.faces.present & ~view.ignored
    cosines = np.where(shown, view.points.directions @ point.directions[0], -np.inf)
    if not (top := min(top, int(shown.sum()))):
        return []
    best = np.argpartition(-cosines, top - 1)[:top]
    best = best[np.argsort(-cosines[best], kind="stable")]
    rarities = np.minimum.accumulate(view.space.rarities(point, view.points.at(best))[0])
    # Each on its own, as the runners-up here are more photos of the same person.
    scores, rows = gallery_scores(rarities[:, None], int(shown.sum()))[:, 0], {row.id: row for row in view.rows(best)}
    pairs = (
        (rows[face], score)
        for face, score in zip(view.faces.ids[best].tolist(), scores.tolist(), strict=True)
        if face in rows
    )
    return view.in_files(
        [
            replace(row, score=float(f"{score:.5g}"), group=None if row.name else group_id([row.id]))
            for row, score in pairs
        ]
    )


def unnamed(view: View, store: Store, fingerprint: str) -> list[Found]:
    """The rest, gathered by person, the largest group first."""
    gathered = groups(view, store, fingerprint)
    rows = {row.id: row for row in view.rows(np.sort(np.concatenate([*gathered, []]).astype(int)))}
    listed = {group_id(ids := view.faces.ids[places].tolist()): ids for places in gathered}
    store.archive.keep_shown({name: np.array(ids) for name, ids in listed.items() if len(ids) > 1})
    # A row that is made without the named faces of its photo may not know that it has lost a name to one of them.
    found = ((name, rows[face]) for name, ids in listed.items() for face in ids if face in rows)
    return view.in_files([amended(row, group=name, status="unknown", name=None) for name, row in found])


def groups(view: View, store: Store, fingerprint: str) -> list[Array]:
    """The places of the unnamed faces of each person, the most first."""
    places = np.flatnonzero(view.faces.present & ~view.ignored & np.equal(view.names[0], np.array(None)))
    people = _people(view, places, store, fingerprint)
    order = np.argsort(people, kind="stable")
    return sorted(np.split(places[order], starts_of(people[order]))[1:], key=lambda own: (-len(own), own[0]))


def possible_by_name(view: View) -> dict[str, Array]:
    """The places of each person's `possible` faces."""
    names, possible = view.names
    places = np.flatnonzero(possible & view.faces.present)
    return {name: places[names[places] == name] for name in sorted(set(names[places]))}


def group_id(faces: Sequence[int]) -> str:
    """It follows from the faces, so a group that has changed has another. A lone face's needs no record."""
    digest = hashlib.sha256(np.array(faces, "<i8").tobytes()).hexdigest()
    return f"g{faces[0]}" + f"-{digest[:5]}" * (len(faces) > 1)


def _people(view: View, places: Array, store: Store, fingerprint: str) -> Array:
    """The first face of each one's person. Naming some faces does not change the rest, so this is kept."""
    ids, (known, first) = view.faces.ids[places], store.archive.clustering(fingerprint)
    lacking = ids[~np.isin(ids, known)]
    # In a large archive that takes minutes, which a few faces that have just lost their names are not worth.
    if len(lacking) > _FEW_LACKING * max(len(known) - _QUICKLY_GROUPED, 0) or (lacking > known.max(initial=0)).any():
        faces = store.archive.faces(ids.tolist())
        marks = dict(zip((face.id for face in faces), marks_of([*map(undecided, faces)]), strict=True))
        apart = [marks.get(face, set()) for face in ids.tolist()]
        known, first = ids, ids[same_people(view.points.at(places).vectors(), apart, view.space)]
        store.archive.keep_clustering(fingerprint, np.stack([known, first]))
    people, grouped = ids.copy(), np.isin(ids, known)
    people[grouped] = first[np.searchsorted(known, ids[grouped])]
    return people


def _in_order(row: Found) -> tuple[object, ...]:
    return row.source, row.frames or (), row.box or ()


def _surest_first(row: Found) -> tuple[object, ...]:
    return -(row.score or 0), *_in_order(row)
