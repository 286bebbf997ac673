"""A scan reads what is new, follows files by their content, and forgets nothing by accident."""

import json
import multiprocessing
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from partface import Gallery, GalleryError, ScanReport, UsageError
from partface.media.pictures import read_picture
from tests.archive.files import ADA, stems


def test_a_second_scan_reads_only_what_is_new_and_no_photo_is_changed(scanned, folder, pictures, photos_of):
    before = scanned.path.read_bytes()
    assert scanned.scan(folder) == ScanReport(unchanged=17)
    assert scanned.path.read_bytes() == before
    shutil.copy(photos_of["cy"][5], folder / "new.pgm")
    assert scanned.scan([folder, folder / "2020"]) == ScanReport(read=1, unchanged=17, faces=1)
    assert all(
        photo.read_bytes() == (folder / photo.relative_to(pictures)).read_bytes() for photo in pictures.glob("*/*")
    )


def test_moved_and_copied_files_are_known_without_being_decoded(named, folder, face_in, monkeypatch):
    ids = {row.id for row in named.find("Ada Lovelace")}
    moved = folder.rename(folder.with_name("photos"))
    shutil.copy(moved / "2020/ada-0.jpg", moved / "copy.jpg")
    monkeypatch.setattr("partface.media.pictures.Picture.pixels", None)
    assert named.scan(moved) == ScanReport(read=18, dropped=17)
    found = named.find("Ada Lovelace")
    assert (stems(found), {row.id for row in found}) == ([*ADA, "copy"], ids)
    assert all(Path(row.source).exists() for row in found) and face_in("copy").confirmed


def test_a_deleted_file_drops_out_and_what_was_said_of_it_comes_back_with_it(named, folder, face_in, tmp_path):
    named.reject("Ada Lovelace", face_in("ada-2"))
    plain = face_in("ada-4").id
    for stem in "ada-2", "ada-4":
        (folder / f"2020/{stem}.jpg").rename(tmp_path / f"{stem}.jpg")
    assert named.scan(folder).dropped == 2
    assert not {"ada-2", "ada-4"} & {*stems(named.find() + named.find(unnamed=True))}
    with pytest.raises(GalleryError, match="has no face"):
        named.face(plain)
    named.scan(tmp_path.glob("ada-*.jpg"))
    assert (face_in("ada-2").name, face_in("ada-4").name) == (None, "Ada Lovelace")


@pytest.mark.parametrize("part", ["", "2020"])
@pytest.mark.parametrize("emptied", [False, True])
def test_a_missing_or_empty_folder_is_reported_and_kept(named, folder, tmp_path, cli, part, emptied):
    drive = (folder / part).rename(tmp_path / "unmounted")
    if emptied:
        (folder / part).mkdir()
    run = cli("scan", named.path, folder)
    assert (run.returncode, run.stdout, f"{folder / part} is missing or empty" in run.stderr) == (not part, "", True)
    assert stems(named.find("Ada Lovelace")) == ADA
    drive.replace(folder / part)
    assert named.scan(folder) == ScanReport(unchanged=17)


@pytest.mark.parametrize(("asked", "copy"), [(True, shutil.copy2), (False, shutil.copy), (False, shutil.copy2)])
def test_a_backup_is_not_taken_for_a_move_from_an_unmounted_drive(named, folder, tmp_path, asked, copy):
    backup = shutil.copytree(folder, tmp_path / "backup", copy_function=copy)
    drive = folder.rename(tmp_path / "unmounted")
    report = named.scan([folder, backup] if asked else backup)
    assert (report.dropped, report.missing) == (0, [str(folder)])
    assert [Path(row.source).exists() for row in named.find("Ada Lovelace")] == [True] * 7
    assert named.scan(backup, forget=True).faces == 0
    drive.rename(folder)
    assert named.scan(folder) == ScanReport(unchanged=17)
    named.scan(backup)
    assert stems(named.find("Ada Lovelace")) == sorted(ADA * 2)


def test_a_renamed_sub_folder_is_a_move_and_templates_follow_it(named, folder):
    (folder / "2020").rename(folder / "early")
    assert named.scan(folder) == ScanReport(read=9, unchanged=8, dropped=9)
    assert [face.source for face in named.faces("Bob")] == [str(folder / "early/bob-0.jpg")]


def test_forgetting_a_copy_keeps_what_was_said_of_a_deleted_file(named, folder, tmp_path, face_in):
    copy = shutil.copy(photo := folder / "2020/bob-0.jpg", tmp_path)
    named.scan(copy)
    photo.unlink()
    named.scan(folder)
    assert named.scan(copy, forget=True).faces == 0
    named.scan(shutil.copy(copy, folder))
    assert face_in("bob-0").confirmed


def test_forgetting_keeps_a_confirmed_photo_that_was_also_enrolled(named, folder, tmp_path):
    named.enroll("Bob", copy := shutil.copy(folder / "2020/bob-0.jpg", tmp_path))
    named.scan(folder, forget=True)
    assert (named.people(), named.faces("Bob")[0].source) == ({"Bob": 1}, copy)


def test_what_was_said_outlives_an_edit_a_rescan_and_a_change_of_network(named, folder, face_in):
    named.reject("Ada Lovelace", face_in("ada-2"))
    named.confirm("Bob", face_in("guest-0"))
    named.ignore(face_in("ada-4"))
    for stem in "ada-2", "guest-0", "ada-4":
        photo = folder / f"2020/{stem}.jpg"
        Image.open(photo).resize((230, 280)).save(photo, quality=90)
    for again in False, True:
        assert named.scan(folder, again=again).faces == 0
        assert (face_in("ada-2").name, face_in("guest-0").name, face_in("guest-0").size) == (None, "Bob", (230, 280))
    shutil.rmtree(folder)
    found = stems(Gallery(named.path, "local").find("Ada Lovelace"))
    assert len(found) > 3 and {*found} <= {*ADA} - {"ada-2", "ada-4"}


def test_an_edited_photo_and_its_original_both_keep_what_was_said(named, folder, face_in):
    named.confirm("Guest", face_in("guest-0"))
    original = shutil.copy(photo := folder / "2020/guest-0.jpg", folder / "2021/original.jpg")
    Image.open(original).resize((230, 280)).save(photo)
    named.scan(folder)
    assert [row.confirmed for row in named.find("Guest")] == [True, True]


def test_another_photo_under_the_same_name_inherits_nothing(named, folder, face_in, photos_of):
    content = (photo := folder / "2020/ada-0.jpg").read_bytes()
    Image.open(photos_of["cy"][5]).resize((184, 224)).save(photo)
    named.scan(folder)
    assert face_in("ada-0").name is None
    (folder / "back.jpg").write_bytes(content)
    named.scan(folder)
    assert face_in("back").confirmed


def test_unreadable_files_are_listed_with_their_cause_each_time(cli, folder, tmp_path):
    (folder / "broken.jpg").write_bytes((folder / "2021/both.jpg").read_bytes()[:4000])
    (folder / "empty.png").touch()
    for _ in range(2):
        run = cli("scan", tmp_path / "new.db", folder, tmp_path / "typo", "--format", "jsonl")
        causes = {Path(row["source"]).name: row["error"] for row in map(json.loads, run.stdout.splitlines())}
        assert (run.returncode, sorted(causes)) == (1, ["broken.jpg", "empty.png", "typo"])
        assert ("truncated" in causes["broken.jpg"], "empty" in causes["empty.png"]) == (True, True)
    assert len(Gallery(tmp_path / "new.db").find(unnamed=True)) == 18
    with pytest.raises(UsageError, match="measured thresholds"):
        Gallery(tmp_path / "new.db", "i2c").scan(folder)


def test_a_clip_s_tracks_are_found_and_can_be_named(named, folder, photos_of, encode, shot):
    people = (read_picture(photos_of["ada"][6]), 60, 40), (read_picture(photos_of["cy"][5]), 380, 40)
    encode(folder / "clip.mp4", [shot(*people)] * 20)
    assert named.scan(folder).faces == 2
    assert [row.frames for row in named.find("Ada Lovelace") if row.frames] == [(0, 19)]
    named.confirm("Cy", [row for row in named.find(unnamed=True) if row.frames])
    named.scan(folder, again=True)
    assert stems(named.find("Cy")) == ["clip", "cy-0", "cy-1", "cy-2", "cy-3"]
    assert stems(named.find("Cy", "Ada Lovelace")) == ["clip", "clip"]


def test_the_latest_word_on_a_clip_holds_for_its_track_and_its_enrolled_faces(tmp_path, photos_of, encode, shot):
    frames = [shot((read_picture(photo), 60, 40)) for photo in photos_of["cy"][:3] for _ in range(10)]
    encode(clip := tmp_path / "clip.mp4", frames)
    (gallery := Gallery(":memory:")).enroll("Wrong", clip)
    gallery.scan(clip)
    before, tracks = gallery.people(), gallery.find("Wrong")
    gallery.confirm("Right", tracks)
    assert (before["Wrong"] > 1, list(gallery.people())) == (True, ["Right"])
    gallery.confirm("Right", tracks, undo=True)
    assert gallery.people() == before
    gallery.reject("Wrong", tracks)
    assert gallery.people() == {}
    gallery.confirm("Right", tracks)
    gallery.enroll("Third", clip)
    assert (list(gallery.people()), {row.name for row in gallery.find()}) == (["Third"], {"Third"})


def test_other_processes_give_the_same_archive(scanned, folder):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        (remote := Gallery(":memory:")).scan(folder, executor=pool)
    assert remote.find(unnamed=True) == scanned.find(unnamed=True)


def test_a_killed_scan_carries_on_and_readers_go_on_meanwhile(pictures, tmp_path):
    (folder := tmp_path / "many").mkdir()
    for number, photo in enumerate([*pictures.glob("*/*-*.jpg")] * 40):
        Image.fromarray(np.roll(read_picture(photo), number // 16 - 20, 1)).save(folder / f"{number}.jpg")
    gallery, deadline = Gallery(tmp_path / "family.db"), time.monotonic() + 120
    with subprocess.Popen([Path(sys.executable).with_name("partface"), "scan", gallery.path, folder]) as scan:
        while not (gallery.exists() and (seen := gallery.find(like=folder / "300.jpg", top=999))):
            assert time.monotonic() < deadline
        scan.send_signal(signal.SIGKILL)
    report = gallery.scan(folder)
    assert (report.unchanged >= len(stems(seen)) > 0, report.read + report.unchanged) == (True, 640)
    assert len(set(stems(gallery.find(unnamed=True)))) == len(gallery.find(unnamed=True)) == 640
