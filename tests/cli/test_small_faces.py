import json

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

import partface
from partface.media.pictures import read_picture


@pytest.fixture
def near_and_far(orl, tmp_path):
    picture = np.full((200, 300, 3), 60, np.uint8)
    picture[40:152, 20:112] = read_picture(orl["s1"][5])
    picture[80:136, 200:246] = cv2.resize(read_picture([*orl.values()][1][5]), (46, 56), interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(tmp_path / "two.png"), picture)
    return tmp_path / "two.png"


@pytest.mark.parametrize("verb", ["identify", "group"])
def test_min_face_leaves_out_small_faces_and_rows_say_how_sure_the_finder_is(cli, verb, near_and_far, people_folder):
    gallery = near_and_far.with_name("people.db")
    partface.Gallery(gallery).enroll_folder(people_folder)

    def rows(*options):
        done = cli(verb, *[gallery] * (verb == "identify"), near_and_far, "--format", "jsonl", *options)
        return [json.loads(line) for line in done.stdout.splitlines()]

    near, far = rows()
    assert 0.9 < min(near["confidence"], far["confidence"]) <= 1
    for margin, kept in (-3, [near, far]), (3, [near]):
        boxes = [row["box"] for row in rows("--min-face", max(far["box"][2:]) + margin)]
        assert boxes == [pytest.approx(row["box"], abs=6) for row in kept]
    assert [(row["status"], row["confidence"]) for row in rows("--min-face", 500)] == [("no_face", None)]
    assert [row["confidence"] for row in rows("--cropped")] == [None]
    assert cli("group", near_and_far, "--min-face", -1).returncode == 2


def test_a_scan_leaves_small_faces_out_until_a_later_one_asks_for_them(cli, near_and_far):
    gallery = partface.Gallery(near_and_far.with_name("archive.db"))
    assert cli("scan", gallery.path, near_and_far, "--min-face", 60).returncode == 0
    (near,) = gallery.find(unnamed=True)
    gallery.confirm("Ada", near)
    assert gallery.scan(near_and_far, min_face=70) == partface.ScanReport(unchanged=1)
    assert gallery.scan(near_and_far) == partface.ScanReport(read=1, faces=1)
    assert gallery.scan(near_and_far, min_face=60) == gallery.scan(near_and_far) == partface.ScanReport(unchanged=1)
    assert ([row.id for row in gallery.find("Ada")], len(gallery.find(unnamed=True))) == ([near.id], 1)


def test_the_smallest_face_of_a_scan_may_be_a_numpy_number(near_and_far):
    gallery = partface.Gallery(near_and_far.with_name("archive.db"))
    assert [gallery.scan(near_and_far, min_face=pixels).read for pixels in np.array([60, 60, 0])] == [1, 0, 1]


@pytest.mark.parametrize("word", ["confirmed", "removed"])
def test_a_small_face_keeps_its_word_when_its_photo_is_edited_and_scanned_for_large_ones(near_and_far, word):
    gallery = partface.Gallery(near_and_far.with_name("archive.db"))
    gallery.scan(near_and_far)
    gallery.confirm("Bob", min(gallery.find(unnamed=True), key=lambda row: row.box[2]))
    if word == "removed":
        gallery.remove("Bob")
    cv2.imwrite(str(near_and_far), cv2.imread(str(near_and_far)) + 1)
    assert [gallery.scan(near_and_far, min_face=pixels).faces for pixels in (60, 0)] == [0, 0]
    assert [row.verdict.confirmed for row in gallery.find()] == ["Bob"] * (word == "confirmed")


@pytest.mark.parametrize(("min_face", "status"), [(60, "enrolled"), (500, "no_face")])
def test_enrolling_passes_over_small_faces(cli, near_and_far, min_face, status):
    options = "--name", "Ada", "--min-face", min_face, "--format", "jsonl"
    receipt = json.loads(cli("enroll", near_and_far.with_name("new.db"), near_and_far, *options).stdout)
    assert (receipt["status"], receipt["reason"]) == (status, None)  # With both faces, it would say that it guessed.


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("min_face", [100, 200, 400])
def test_a_large_jpeg_gives_the_same_face_when_only_large_ones_are_wanted(orl, tmp_path, min_face, orientation):
    picture, exif = Image.new("RGB", (2403, 1801), "gray"), Image.Exif()
    picture.paste(Image.open(orl["s1"][5]).resize((644, 784)), (1400, 700))
    exif[ExifTags.Base.Orientation] = orientation
    picture.rotate(90 * (orientation == 6), expand=True).save(file := tmp_path / "large.jpg", exif=exif)
    (whole,), (reduced,) = partface.detect(file), partface.detect(file, min_face=min_face)
    assert reduced.size == whole.size == picture.size
    assert reduced.box == pytest.approx(whole.box, abs=25)
    assert np.asarray(reduced.landmarks) == pytest.approx(np.asarray(whole.landmarks), abs=25)
