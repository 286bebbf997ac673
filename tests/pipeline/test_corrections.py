"""One face belongs to one person, and the latest word moves it. Likely rivals are pointed out."""

import shutil
from pathlib import Path

import pytest
from PIL import Image

from partface import Gallery
from partface.media.pictures import read_picture
from tests.scenes import LEFT, MIDDLE, pair, scene


@pytest.mark.parametrize("by", ["confirm", "enroll"])
@pytest.mark.parametrize("scale", [1, 0.5, 1.7])
@pytest.mark.usefixtures("networks")
def test_a_copy_at_any_size_takes_the_face_from_the_wrong_person(gallery, people, by, scale):
    photo = pair(people[0][0], people[0][0]).crop((0, 0, 230, 300))
    gallery.enroll("Wrong", [*people[1][:3], photo], force=True)
    copy = photo.resize((round(230 * scale), round(300 * scale)))
    receipt = (
        gallery.confirm("Right", next(gallery.identify(copy))) if by == "confirm" else gallery.enroll("Right", copy)[0]
    )
    assert (receipt.status, receipt.reason) == ("enrolled", "it was enrolled as Wrong")
    assert (gallery.people()["Wrong"], next(gallery.identify(people[0][1])).name) == (3, "Right")


def test_confirming_a_track_corrects_its_clip_and_nobody_else_in_it(gallery, people, encode, shot, tmp_path):
    photos = enumerate([people[0][0], people[4][0], people[0][3]])
    frames = [shot((read_picture(photo), 200, 50), room=room) for room, photo in photos for _ in range(20)]
    clip = encode(tmp_path / "clip.mp4", frames)
    gallery.enroll("Bob", people[4][1:4])
    assert {each.status for each in gallery.enroll("Bob", clip) + gallery.enroll("Ada", people[0][4])} == {"enrolled"}
    gallery.rename("Ada", "Wrong")
    assert len(gallery.enroll("Wrong", clip)) > 1
    gallery.remove("Wrong", gallery.faces("Wrong")[0].id)
    before, first = gallery.people(), next(gallery.identify(clip))
    gallery.confirm("Right", first)
    assert (first.name, gallery.people()) == ("Wrong", {"Bob": before["Bob"], "Right": before["Wrong"] + 1})


def test_a_face_in_two_folders_ends_with_the_later_however_often_it_is_run(gallery, people, tmp_path):
    for name, photos in ("Ada", [people[0][0], people[2][0]]), ("Bob", [people[1][0], people[2][0]]):
        (tmp_path / "people" / name).mkdir(parents=True)
        for number, photo in enumerate(photos):
            shutil.copy(photo, tmp_path / "people" / name / f"{number}.pgm")
    for _ in range(3):
        gallery.enroll_folder(tmp_path / "people", force=True)
        assert gallery.people() == {"Ada": 1, "Bob": 2}


def test_a_guess_among_several_faces_takes_nobody_s_face(gallery, people):
    photo = scene((people[1][0], LEFT, 1), (people[0][0], MIDDLE, 2))
    gallery.enroll("Ada", [*people[0][1:3], photo])
    assert [receipt.status for receipt in gallery.enroll("Bob", photo)] == ["skipped"]
    assert gallery.people() == {"Ada": 3}


@pytest.mark.parametrize(("first", "second"), [("Colin", "colin"), ("Bill_Gates", "Bill Gates"), ("A. B-C", "a b c")])
def test_a_new_name_that_is_spelt_almost_as_another_is_pointed_out(gallery, people, first, second):
    gallery.enroll(first, people[0][:2])
    assert [receipt.reason for receipt in gallery.enroll("Somebody", people[1][:2])] == [None, None]
    noted, rest = gallery.enroll(second, people[5][:2])
    assert (noted.status, f"spelt almost as {first}" in noted.reason, rest.reason) == ("enrolled", True, None)


def test_a_new_person_who_matches_an_enrolled_one_is_pointed_out(cli, gallery, people, tmp_path):
    for name, photos in ("Ada", people[0][:3]), ("Bob", people[1][:3]), ("Lady Lovelace", people[0][3:6]):
        (tmp_path / "people" / name).mkdir(parents=True)
        for photo in photos:
            shutil.copy(photo, tmp_path / "people" / name)
    _, line = cli("enroll", gallery.path, tmp_path / "people").stdout.splitlines()
    assert "Lady Lovelace" in line and "looks like Ada" in line


@pytest.fixture
def tagged(gallery, people, tmp_path):
    """A photo of Ada and a stranger, which the gallery of Ada and Bob has tagged."""
    gallery.enroll("Ada", people[0][:4])
    gallery.enroll("Bob", people[1][:4])
    pair(people[0][5], people[9][0]).save(photo := tmp_path / "party.jpg", quality=95)
    list(gallery.identify(photo, xmp=True, closed_set=True))
    return photo


def names_in(photo):
    text = Path(f"{photo}.xmp").read_text("utf-8")
    return [name for name in ("Ada", "Bob", "Grace") if name in text]


def test_our_own_tags_are_not_learnt_and_follow_the_gallery(gallery, tagged):
    assert (names_in(tagged), gallery.enroll_tagged(tagged)) == (["Ada"], [])
    list(gallery.identify(tagged, xmp=True, false_match_rate=1e-30))
    assert names_in(tagged) == ["Ada"]
    gallery.rename("Ada", "Grace")
    list(gallery.identify(tagged, xmp=True))
    assert names_in(tagged) == ["Grace"]
    other = Gallery(":memory:")
    other.enroll("Bob", tagged, force=True, cropped=True)
    list(other.identify(tagged, xmp=True))
    assert "Grace" in names_in(tagged)


def test_a_running_identify_stops_tagging_and_withdraws_the_tags_of_somebody_removed(gallery, tagged):
    copies = [shutil.copy(tagged, tagged.with_stem(f"copy-{number}")) for number in range(5)]
    rows = gallery.identify([*copies, tagged], xmp=True)
    assert next(rows).source == str(copies[0])
    gallery.remove("Ada")
    gallery.remove("Bob")
    list(rows)
    assert (names_in(tagged), len(list(tagged.parent.glob("*.xmp")))) == ([], 2)
    list(gallery.identify(copies[0], xmp=True))
    assert names_in(copies[0]) == []


def test_a_name_that_is_corrected_in_a_tag_moves_the_face(gallery, tagged):
    sidecar = Path(f"{tagged}.xmp")
    for old, new in ("Ada", "Bob"), ("Bob", "Grace"):
        sidecar.write_text(sidecar.read_text("utf-8").replace(f"mwg-rs:Name>{old}", f"mwg-rs:Name>{new}"), "utf-8")
        assert [(receipt.status, receipt.name) for receipt in gallery.enroll_tagged(tagged)] == [("enrolled", new)]
    assert gallery.people() == {"Ada": 4, "Bob": 4, "Grace": 1}


def test_a_rotation_in_the_sidecar_turns_the_photo(gallery, people, tagged):
    upright = list(gallery.identify(tagged))
    Image.open(tagged).rotate(180).save(tagged, quality=95)
    Path(f"{tagged}.xmp").write_text(
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="3"/></rdf:RDF>'
    )
    boxes = [{row.name: row.box for row in rows}["Ada"] for rows in (upright, gallery.identify(tagged))]
    assert boxes[0] == pytest.approx(boxes[1], abs=6)
