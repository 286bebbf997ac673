"""The user's word holds everywhere, can be taken back, and is erased with the person."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from partface import Gallery, GalleryError
from partface.media.pictures import open_picture, read_picture
from partface.media.tags import Tag, write_tags
from tests.archive.files import ADA, stems

LOVELACE = "Ada Lovelace"


def test_a_rejection_holds_for_near_copies_and_in_identify_until_it_is_undone(named, folder, face_in):
    Image.open(photo := folder / "2021/ada-3.jpg").resize((120, 146)).save(folder / "small.jpg")
    named.scan(folder)
    rejected = face_in("ada-3")
    assert named.reject(LOVELACE, rejected) == 1
    assert not {"ada-3", "small"} & {*stems(named.find(LOVELACE) + named.find(LOVELACE, possible=True))}
    for method in "fused", "i2c":
        rows = Gallery(named.path, method).identify([photo, (folder / "small.jpg").read_bytes()], closed_set=True)
        assert LOVELACE not in {row.name for row in rows}
    named.reject(LOVELACE, rejected, undo=True)
    assert stems(named.find(LOVELACE)) == [*ADA, "small"]


def test_each_mistake_can_be_undone(named, face_in, folder):
    before, guest = (named.find(), named.find(unnamed=True), named.people()), face_in("guest-0")
    named.confirm("Bob", guest)
    assert next(named.identify(guest.source)).name == "Bob"
    named.confirm("Guest", guest)
    assert named.people() == before[2] | {"Guest": 1}
    named.ignore(guest, face_in("bob-1"))
    assert not {"guest-0", "bob-1"} & {*stems(named.find() + named.find(unnamed=True))}
    assert [row.name for row in named.identify([guest.source, folder / "2021/bob-1.jpg"])] == [None, None]
    assert named.ignore([row.id for row in before[0] + before[1]], undo=True) == 2
    assert face_in("guest-0").name == "Guest"
    named.confirm("Guest", guest, undo=True)
    assert face_in("guest-0").name == "Bob"
    named.confirm("Bob", guest, undo=True)
    assert (named.find(), named.find(unnamed=True), named.people()) == before


def test_a_group_s_id_means_the_faces_that_were_shown(scanned, folder, face_in, photos_of):
    shown = face_in("cy-0").group
    shutil.copy(photos_of["cy"][5], folder / "unseen.pgm")
    scanned.scan(folder)
    assert face_in("unseen").group == face_in("cy-0").group != shown
    scanned.confirm("Di", face_in("cy-1"))
    scanned.ignore(face_in("cy-2"))
    assert scanned.confirm("Wrong", shown) == scanned.confirm("Cy", shown) == 2
    assert {(Path(row.source).stem, row.name) for row in scanned.find() if row.confirmed} == {
        ("cy-0", "Cy"),
        ("cy-1", "Di"),
        ("cy-3", "Cy"),
    }
    assert list(scanned.people()) == ["Cy", "Di"]


def test_a_rejected_face_stays_out_when_its_group_is_named(scanned, face_in):
    group, stray = face_in("ada-0").group, face_in("ada-5")
    assert scanned.confirm("Ada", group) == 7
    scanned.reject("Ada", stray)
    assert (scanned.confirm("Ada", group), face_in("ada-5").name) == (6, None)
    assert scanned.reject("Ada", group) == 7 and scanned.people() == {}


def test_one_unknown_id_changes_nothing(named, face_in):
    with pytest.raises(GalleryError, match="no scanned face 999"):
        named.confirm("Guest", face_in("guest-0"), 999)
    assert "Guest" not in named.people()


def test_only_a_varied_few_confirmed_faces_become_templates(lfw, tmp_path):
    photos = [*next(iter(lfw.values()))]
    (folder := tmp_path / "one").mkdir()
    for number, photo in enumerate(photos * 6):
        Image.fromarray(np.roll(read_picture(photo), number // 10, 0)[50:200, 50:200]).save(folder / f"{number}.png")
    gallery = Gallery(":memory:")
    gallery.scan(folder)
    gallery.confirm("Ada", gallery.find(like=photos[0], top=1))
    assert len(gallery.find("Ada")) > 40 and gallery.people() == {"Ada": 1}
    gallery.confirm("Ada", gallery.find("Ada"))
    assert 8 <= gallery.people()["Ada"] <= 12


def test_confirming_takes_a_copy_from_the_person_whom_it_was_enrolled_as(scanned, face_in, photos_of):
    scanned.enroll("Wrong", [photos_of["bob"][0], photos_of["cy"][0]], force=True)
    scanned.confirm("Cy", face_in("cy-0"))
    assert scanned.people()["Wrong"] == 1 and len(scanned.find("Cy")) == 4


def tag(folder, stem, name):
    """As another program would: without our mark."""
    (photo,) = folder.glob(f"*/{stem}.jpg")
    Path(f"{photo}.xmp").unlink(missing_ok=True)
    sidecar = write_tags(photo, open_picture(photo), [Tag(name, (20, 40, 144, 170))], "0", bool)
    sidecar.write_text(sidecar.read_text("utf-8").replace("urn:partface", "urn:other"), "utf-8")


def test_tags_count_as_confirmed_but_pass_the_album_check_to_become_templates(folder, scanned, face_in):
    for stem, name in ("ada-0", "Ada"), ("ada-1", "ada"), ("ada-2", "Ada"), ("guest-0", "Ada"):
        tag(folder, stem, name)
    assert scanned.scan(folder).read == 4
    assert stems(row for row in scanned.find("Ada") if row.confirmed) == ["ada-0", "ada-1", "ada-2", "guest-0"]
    assert "guest-0" not in stems(scanned.faces("Ada")) and len(scanned.people()) == 1
    tag(folder, "guest-0", "Guest")
    scanned.scan(folder)
    assert face_in("guest-0").name == "Guest"


def test_no_tag_overrides_a_later_word(folder, scanned, face_in):
    for stem, name in ("ada-0", "Ada"), ("ada-1", "Ada"), ("bob-0", "Bob"), ("cy-0", "Cy"), ("guest-0", "Cy"):
        tag(folder, stem, name)
    scanned.scan(folder)
    scanned.reject("Ada", face_in("ada-1"))
    scanned.confirm("Guest", face_in("guest-0"))
    scanned.rename("Ada", LOVELACE)
    scanned.remove("Bob")
    tag(folder, "ada-2", "Ada")
    for again in False, True:
        scanned.scan(folder, again=again)
        assert list(scanned.people()) == [LOVELACE, "Cy", "Guest"]
        assert [face_in(stem).name for stem in ("ada-1", "guest-0")] == [None, "Guest"]
        assert face_in("ada-2").confirmed


def test_the_differing_tags_of_two_copies_each_speak_once(folder, scanned, face_in):
    shutil.copy(folder / "2020/guest-0.jpg", folder / "2021/twin.jpg")
    tag(folder, "guest-0", "Wrong")
    tag(folder, "twin", "Wrong2")
    scanned.scan(folder)
    scanned.confirm("Guest", face_in("twin"))
    moved = folder.rename(folder.with_name("photos"))
    for again in False, True:
        scanned.scan(moved, again=again)
        assert list(scanned.people()) == ["Guest"]


def test_a_deleted_tag_is_withdrawn_unless_a_copy_has_it_or_it_cannot_be_read(folder, scanned, face_in):
    shutil.copy(folder / "2020/guest-0.jpg", folder / "2021/twin.jpg")
    for stem, name in ("guest-0", "Guest"), ("twin", "Guest"), ("cy-0", "Cy"), ("bob-0", "Bob"):
        tag(folder, stem, name)
    scanned.scan(folder)
    scanned.confirm("Bob", face_in("bob-0"))
    (folder / "2020/cy-0.jpg.xmp").write_text("<broken")
    for stem, left in ("guest-0", ["Bob", "Cy", "Guest"]), ("twin", ["Bob", "Cy"]), ("bob-0", ["Bob", "Cy"]):
        next(folder.glob(f"*/{stem}.jpg.xmp")).unlink()
        scanned.scan(folder)
        assert list(scanned.people()) == left
    assert face_in("twin").name is None


def test_enrolling_tags_overrides_no_later_word(folder, scanned, face_in):
    for stem, name in ("ada-0", "Ada"), ("ada-1", "Ada"), ("bob-0", "Bob"), ("guest-0", "Ada"):
        tag(folder, stem, name)
    scanned.scan(folder)
    scanned.reject("Ada", face_in("ada-1"))
    scanned.confirm("Guest", face_in("guest-0"))
    scanned.rename("Ada", LOVELACE)
    scanned.remove("Bob")
    assert stems(each for each in scanned.enroll_tagged(folder) if each.status == "skipped") == [
        "ada-1",
        "bob-0",
        "guest-0",
    ]
    assert scanned.people() == {LOVELACE: 1, "Guest": 1}


def test_our_own_tags_are_no_confirmation_and_follow_a_rejection(cli, named, folder, face_in):
    def tagged():
        return sorted(each.name[:-8] for each in folder.glob("*/*.xmp") if LOVELACE in each.read_text("utf-8"))

    assert cli("find", named.path, LOVELACE, "--xmp").returncode == 0
    assert (tagged(), len([*folder.glob("*/*.xmp")])) == (ADA, 7)
    named.scan(folder)
    assert sum(row.confirmed for row in named.find(LOVELACE)) == 1
    named.reject(LOVELACE, face_in("ada-3"))
    cli("find", named.path, "Bob", "--xmp")
    named.reject(LOVELACE, face_in("ada-4"))
    list(named.identify(folder, xmp=True))
    assert tagged() == ["ada-0", "ada-1", "ada-2", "ada-5", "both"]


def stored_pieces(gallery, ids):
    with closing(sqlite3.connect(gallery.path)) as db:
        tables = ["crops", *(f"feature_{number}" for (number,) in db.execute("SELECT id FROM features"))]
        rows = (row for table in tables for row in db.execute(f"SELECT face, data FROM {table}"))
        return [data[-200:-160] for face, data in rows if face in ids]


def test_removing_erases_every_face_of_the_person_and_only_again_brings_them_back(cli, named, folder, face_in):
    ids = {row.id for row in named.find(LOVELACE)} | {face.id for face in named.faces(LOVELACE)}
    named.ignore(face_in("ada-1"))
    pieces = [*stored_pieces(named, ids), b"Lovelace"]
    assert len(pieces) > 15 and all(piece in named.path.read_bytes() for piece in pieces)
    assert cli("remove", named.path, LOVELACE).stderr == f"Removed 7 faces of {LOVELACE}.\n"
    assert not any(piece in named.path.read_bytes() for piece in pieces)
    shutil.copy(folder / "2020/ada-0.jpg", folder / "copy.jpg")
    with (folder / "2020/ada-2.jpg").open("ab") as edited:
        edited.write(b"another program's note")
    assert named.scan(folder).faces == 0
    assert (len(named.find()), len(named.find(unnamed=True))) == (6, 5)
    assert named.scan(folder, again=True).faces == 7
    assert (len(named.find()), len(named.find(unnamed=True))) == (6, 13)


def test_removing_one_enrolled_face_takes_back_its_confirmation(named, face_in):
    named.confirm("Bob", face_in("guest-0"))
    assert (named.remove("Bob", named.faces("Bob")[-1].id), face_in("guest-0").name) == (1, None)


def test_a_removed_template_can_be_confirmed_again(named, face_in):
    named.remove("Bob", named.faces("Bob")[0].id)
    named.confirm("Bob", face_in("bob-0"))
    assert named.people()["Bob"] == 1


def test_removing_spares_the_faces_that_are_only_possible(named, folder, photos_of):
    for side in range(14, 30):
        Image.open(photos_of["ada"][7]).resize((side, side + 4)).resize((92, 112)).save(folder / f"blur-{side}.png")
    named.scan(folder)
    possible = named.find(LOVELACE, possible=True)
    named.ignore(possible[0])
    named.remove(LOVELACE)
    named.ignore(possible[0], undo=True)
    assert {row.id for row in possible} <= {row.id for row in named.find(unnamed=True)}


def test_a_removed_face_stays_away_when_its_photo_is_resized(named, folder):
    named.remove(LOVELACE)
    Image.open(photo := folder / "2020/ada-2.jpg").resize((368, 448)).save(photo)
    assert named.scan(folder).faces == 0


@pytest.mark.parametrize(("window", "angle"), [((0, 0, 660, 300), 90), ((10, 30, 660, 280), 0), ((0, 0, 300, 300), 0)])
def test_a_removed_face_stays_away_when_its_photo_is_cropped_or_turned(named, folder, window, angle):
    original = Image.open(photo := folder / "2021/both.jpg").copy()
    original.rotate(angle, expand=True).save(photo)
    named.scan(folder)
    named.remove(LOVELACE)
    original.crop(window).save(photo)
    assert named.scan(folder).faces == 0
    assert [row.name for row in named.find() + named.find(unnamed=True) if row.source == str(photo)] == ["Bob"] * (
        window[2] > 300
    )


def test_cropping_a_removed_person_out_hides_nobody_else(named, folder):
    named.remove(LOVELACE)
    Image.open(photo := folder / "2021/both.jpg").crop((440, 0, 660, 300)).save(photo)
    named.scan(folder)
    assert "both" in stems(named.find("Bob"))


def test_a_confirmed_face_is_no_evidence_for_itself(named, face_in):
    def grounds():
        row = face_in("bob-0")
        return row, named.grounds(replace(row, faces=(named.face(row.id),)), "Bob")

    assert grounds()[1].is_only_face
    named.confirm("Bob", face_in("guest-0"))
    row, against_guest = grounds()
    assert not against_guest.is_only_face
    assert np.array_equal(against_guest.enrolled.pixels, named.face(face_in("guest-0").id).pixels)
    assert row.score > 3 > (against_guest.sighting.score or 0)


def test_a_person_made_by_mistake_leaves_their_faces(named):
    assert named.remove(LOVELACE, keep_faces=True) == 1
    assert (list(named.people()), len(named.find(unnamed=True))) == (["Bob"], 12)


def test_forgetting_a_folder_erases_its_faces_and_paths(cli, named, folder, face_in):
    named.confirm(LOVELACE, face_in("ada-1"))
    shutil.copy(folder / "2020/cy-0.jpg", folder / "2020 copy.jpg")
    named.scan(folder)
    there = {row.id for row in named.find() + named.find(unnamed=True) if "2020/" in row.source} - {face_in("cy-0").id}
    pieces = [*stored_pieces(named, there), b"2020/"]
    assert cli("scan", named.path, folder / "2020", "--forget").stderr == "Forgot 9 files, and erased 8 faces.\n"
    assert not any(piece in named.path.read_bytes() for piece in pieces)
    assert (stems(named.find()), list(named.people())) == (["ada-1", "ada-3", "ada-5", "both"], [LOVELACE])
    assert "2020 copy" in stems(named.find(unnamed=True))
