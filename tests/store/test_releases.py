"""A gallery that a release wrote opens whole, and still names its people."""

import io
import json
import os
import subprocess
import sys
import tarfile
from dataclasses import asdict
from pathlib import Path

import pytest

from partface import Gallery, GalleryError

RELEASES = {1: "d60c5a9", 2: "2f90293"}
WRITE = """
import dataclasses, hashlib, json, sys, partface
assert "release" in partface.__file__
gallery = partface.Gallery(sys.argv[1], "local")
gallery.enroll_folder(sys.argv[2])
gallery.enroll("Zoë", sys.argv[3:], cropped=True)
gallery.remove("s1", gallery.faces("s1")[0].id)
if hasattr(gallery, "scan"):
    gallery.scan(sys.argv[2])
faces = [face for name in gallery.people() for face in gallery.faces(name)]
print(json.dumps([[dataclasses.asdict(face), int(gallery.face(face.id).pixels.sum())] for face in faces]))
"""


@pytest.fixture(scope="module", params=RELEASES.values())
def written(request, people_folder, orl, tmp_path_factory):
    """The bytes of a gallery that the release's own code wrote, and what that code reads in it."""
    folder = tmp_path_factory.mktemp("release")
    code = subprocess.run(["git", "archive", request.param, "src"], cwd=Path(__file__).parents[2], capture_output=True)
    if code.returncode:
        pytest.skip(f"needs the commit {request.param}")
    with tarfile.open(fileobj=io.BytesIO(code.stdout)) as archive:
        archive.extractall(folder, filter="data")
    call = [sys.executable, "-c", WRITE, folder / "old.db", people_folder, *list(orl.values())[8][:3]]
    faces = json.loads(subprocess.check_output(call, env=os.environ | {"PYTHONPATH": str(folder / "src")}))
    return (folder / "old.db").read_bytes(), faces


@pytest.mark.parametrize("mode", [0o600, 0o400])
def test_it_opens_whole_and_names_its_people(written, orl, tmp_path, mode, permissions_apply):
    (path := tmp_path / "old.db").write_bytes(written[0])
    path.chmod(mode)
    gallery, people = Gallery(path), list(orl.values())
    rows = gallery.identify([photos[5] for photos in (*people[:4], people[8], people[9])])
    assert [row.name for row in rows] == [*list(orl)[:4], "Zoë", None]
    faces = [face for name in gallery.people() for face in gallery.faces(name)]
    assert json.loads(json.dumps([[asdict(f), int(gallery.face(f.id).pixels.sum())] for f in faces])) == written[1]
    assert (path.read_bytes() == written[0]) == (mode == 0o400)


@pytest.mark.parametrize("mode", [0o600, 0o400])
def test_its_archive_is_shown_and_scanned(written, people_folder, tmp_path, mode, permissions_apply):
    (path := tmp_path / "old.db").write_bytes(written[0])
    path.chmod(mode)
    gallery, photos = Gallery(path), sorted(map(str, (people_folder / "s1").iterdir()))
    had_archive = bool(found := gallery.find("s1"))
    assert sorted(row.source for row in found) == photos * (b"archive_revision" in written[0])
    assert [str(gallery.browser.file(row.id)[0]) for row in found] == [row.source for row in found]
    assert gallery.browser.questions(5) == gallery.find(unnamed=True) == []
    if mode == 0o400:
        with pytest.raises(GalleryError, match="read-only"):
            gallery.scan(people_folder)
        assert path.read_bytes() == written[0]
    else:
        assert gallery.scan(people_folder).unchanged == 16 * had_archive
        assert sorted(row.source for row in gallery.find("s1")) == photos
