"""A running gallery reads only what has changed, and answers as one that has just been opened."""

import gc
import random
import shutil
from contextlib import suppress
from types import FunctionType, ModuleType

import numpy as np
import pytest

from partface import Gallery, GalleryError
from partface.store import Snapshot

NAMES = ["Ada", "ada", "Bob", "Cy", "Dee", "Eve", "Flo", "Gus"]


@pytest.fixture(scope="module")
def sightings(orl):
    photos = [photo for photos in list(orl.values())[:8] for photo in photos[:3]]
    return list(Gallery(":memory:").identify(photos, allow_empty=True))


def change(gallery, rng, sightings, faces, backup):
    name, other, face = rng.choice(NAMES), rng.choice(NAMES), rng.choice(faces)
    changes = [
        *[lambda: gallery.confirm(name, rng.sample(sightings, 2))] * 4,
        lambda: gallery.rename(name, other, merge=True),
        lambda: gallery.remove(name, keep_faces=True),
        lambda: gallery.remove(name, rng.choice([0, *(each.id for each in gallery.faces(name))])),
        lambda: gallery.confirm(name, face, undo=rng.random() < 0.3),
        lambda: gallery.reject(name, face, undo=rng.random() < 0.3),
        lambda: gallery.ignore(face, undo=rng.random() < 0.5),
        lambda: shutil.copy(*rng.sample([gallery.path, backup], 2)),
    ]
    with suppress(GalleryError):
        rng.choice(changes)()


def scores_in(gallery, sightings):
    rows = gallery.reconsider(sightings, top=len(NAMES))
    return {(row.source, each.name): each.score for row in rows for each in row.candidates}


@pytest.mark.parametrize(("seed", "log"), [(0, 10_000), (1, 10_000), (2, 6)])
def test_after_any_changes_it_answers_as_a_fresh_one(scanned, sightings, tmp_path, monkeypatch, seed, log):
    monkeypatch.setattr("partface.matching.blocks.PEOPLE_IN_BLOCK", 3)
    monkeypatch.setattr("partface.store.changes.KEPT", log)
    rng, faces = random.Random(seed), [row.id for row in scanned.find(unnamed=True)]
    backup, other = shutil.copy(scanned.path, tmp_path / "backup.db"), Gallery(scanned.path)
    fresh = Gallery(tmp_path / "copy.db")
    for _ in range(40):
        for _ in range(rng.randint(1, 3)):
            change(rng.choice([scanned, other]), rng, sightings, faces, backup)
        fresh.close()
        shutil.copy(scanned.path, fresh.path)
        assert scores_in(scanned, sightings[::5]) == pytest.approx(scores_in(fresh, sightings[::5]), rel=1e-3)
        word = rng.choice(NAMES), rng.choice(sightings)
        assert scanned.confirm(*word) == fresh.confirm(*word)


def test_only_the_people_who_have_changed_are_read_again(tmp_path, sightings, monkeypatch):
    gallery, read, remaining = Gallery(tmp_path / "family.db"), set(), Snapshot.remaining
    for name, sighting in zip(NAMES, sightings[::3], strict=True):
        gallery.confirm(name, sighting)
    gallery.reconsider(sightings)
    (other := Gallery(gallery.path)).confirm("Bob", sightings[7])
    other.remove("Cy")
    monkeypatch.setattr(Snapshot, "remaining", lambda *given: read.update(given[2].tolist()) or remaining(*given))
    assert [row.name for row in gallery.reconsider(sightings[6:13:3])] == ["Bob", None, "Dee"]
    assert read == {face.id for face in gallery.faces("Bob")}


def held_by(root):
    seen, waiting = {}, [root]
    while waiting:
        if id(each := waiting.pop()) not in seen and not isinstance(each, type | ModuleType | FunctionType):
            seen[id(each)] = each
            waiting += [each.base] if isinstance(each, np.ndarray) else gc.get_referents(each)
    return seen.values()


@pytest.mark.parametrize("by_another", [False, True])
def test_a_removed_person_leaves_the_memory_of_a_running_gallery(tmp_path, sightings, by_another):
    gallery, start = Gallery(tmp_path / "family.db"), sightings[0].probe.features["vector"][:64]
    for name, sighting in zip(["Zebedee", "Bob", "Cy"], sightings[::3], strict=False):
        gallery.confirm(name, sighting)
    gallery.reconsider(sightings[3:4])

    def traces():
        held = held_by(gallery)
        tables = [each[:, :64] for each in held if isinstance(each, np.ndarray) and each.ndim == 2 and each.size > 64]
        rows = [row for table in tables if table.shape[1] == 64 for row in table]
        alike = [row @ start > 0.95 * np.linalg.norm(row) * np.linalg.norm(start) for row in rows]
        return any(alike), any(isinstance(each, str) and "zebedee" in each.lower() for each in held)

    assert traces() == (True, True)
    (Gallery(gallery.path) if by_another else gallery).remove("Zebedee")
    if by_another:
        gallery.reconsider(sightings[3:4])
    assert traces() == (False, False)


@pytest.mark.parametrize("call", ["explain", "confirm"])
def test_a_backup_from_before_its_network_was_used_may_be_restored(tmp_path, sightings, call):
    gallery = Gallery(tmp_path / "family.db")
    Gallery(gallery.path, "local").confirm("Ada", sightings[0])
    backup = shutil.copy(gallery.path, tmp_path / "backup.db")
    (row,) = gallery.reconsider(sightings[1:2])
    gallery.enroll("Ada", [])
    shutil.copy(backup, gallery.path)
    if call == "explain":
        assert gallery.grounds(row, "Ada").name == "Ada"
    else:
        assert "looks like Ada" in gallery.confirm("Bob", sightings[1]).reason


def test_other_faces_may_get_the_same_ids_after_a_backup_is_restored(pictures, tmp_path):
    gallery, ada, cy = Gallery(tmp_path / "family.db"), pictures / "2020/ada-0.jpg", pictures / "2020/cy-0.jpg"
    gallery.enroll("Ada", pictures / "2020/ada-2.jpg")
    backup = shutil.copy(gallery.path, tmp_path / "backup.db")
    gallery.scan(ada)
    assert len(gallery.find("Ada")) == 1
    shutil.copy(backup, gallery.path)
    Gallery(gallery.path).scan(cy)
    assert gallery.find("Ada") == []


def test_removing_somebody_encodes_nobody_else_again(tmp_path, orl):
    class Mean:
        encoded = 0

        def encode(self, face):
            self.encoded += 1
            return face.pixels.mean((1, 2))

    gallery = Gallery(tmp_path / "family.db", method := Mean())
    for name in list(orl)[:2]:
        gallery.enroll(name, orl[name][0], cropped=True)
    list(gallery.identify(orl["s1"][1], cropped=True))
    before = method.encoded
    gallery.remove("s1")
    assert method.encoded == before
