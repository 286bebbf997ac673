"""Explanations show the matcher's real terms."""

import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import partface
from partface import Candidate, frame
from partface.decision import decide
from partface.media.pictures import read_picture
from partface.report import panels
from partface.types import FRAME
from tests.scenes import pair


@pytest.fixture(scope="module")
def path(orl, tmp_path_factory):
    """A gallery of twelve people."""
    with partface.Gallery(tmp_path_factory.mktemp("explained") / "people.db") as gallery:
        for name, photos in list(orl.items())[:12]:
            gallery.enroll(name, photos[:4], force=True)
    return gallery.path


def first(gallery, photo, **options):
    return next(gallery.identify(photo, **options))


def with_cover(sighting, cells):
    """The same placed face, with flat grey over these (n, n) cells of the face frame."""
    (face,) = sighting.faces
    in_frame = cv2.resize(cells.astype(np.uint8), (FRAME, FRAME), interpolation=cv2.INTER_NEAREST)
    cover = cv2.warpAffine(in_frame, frame.invert(face.placement.to_frame), face.pixels.shape[1::-1]) > 0
    return replace(sighting, faces=(replace(face, pixels=np.where(cover[..., None], np.uint8(128), face.pixels)),))


@pytest.mark.parametrize("method", ["fused", "local"])
def test_covering_the_strongest_region_costs_more_than_covering_the_weakest(path, orl, method):
    gallery, costs = partface.Gallery(path, method), []
    for name, photos in list(orl.items())[:12]:
        sighting = first(gallery, photos[5], top=12)
        regions = gallery.grounds(sighting, name).evidence.regions
        # A region is a square of about a quarter of the frame's side, all of which was compared.
        side = len(regions) // 4 + 1
        sums = np.lib.stride_tricks.sliding_window_view(regions, (side, side)).sum((2, 3))
        probes = [sighting]
        for place in np.nanargmax(sums), np.nanargmin(sums):
            (row, column), cells = np.unravel_index(place, sums.shape), np.zeros(regions.shape, bool)
            cells[row : row + side, column : column + side] = True
            probes.append(with_cover(sighting, cells))
        rows = gallery.reconsider(probes, top=12)
        whole, *covered = (next(each.score for each in row.candidates if each.name == name) for row in rows)
        costs.append([whole - score for score in covered])
    strongest, weakest = np.transpose(costs)
    assert (strongest > weakest).sum() >= 10
    assert strongest.mean() > max(0, 1.5 * weakest.mean())


def test_a_fragment_is_shown_where_it_lies(path, orl):
    gallery, (name, photos) = partface.Gallery(path), next(iter(orl.items()))
    photo, middles = read_picture(photos[5]), []
    for fragment in photo[25:70], photo[65:]:
        explanation = partface.explain(gallery, first(gallery, fragment), name)
        shown = {panel.caption: panel.pixels for panel in explanation.panels}
        assert list(shown)[:2] == ["This face", f"Best photo of {name}"]
        laid = np.ptp(shown["Where it lies on a face"], axis=2) == 0  # Only the photo is pure grey.
        middles.append(np.nonzero(laid)[0].mean() / panels.SIDE)
    assert middles[0] < 0.48 < 0.58 < middles[1]


def test_a_cover_is_marked_and_not_compared(path, orl):
    gallery, (name, photos) = partface.Gallery(path), next(iter(orl.items()))
    masked = np.array(read_picture(photos[5]))
    masked[68:108, 12:80] = 120, 170, 220
    bare, covered = (first(gallery, photo) for photo in (photos[5], masked))
    hidden, mouth = panels.covered(covered.faces[0]), (slice(215, 240), slice(140, 180))
    assert hidden[mouth].all()
    assert not hidden[:140].any()
    assert not panels.covered(bare.faces[0])[mouth].any()
    regions = gallery.grounds(covered, name).evidence.regions
    assert np.isnan(regions[len(regions) * 104 // FRAME, len(regions) // 2])
    assert "ignored as covered" in partface.explain(gallery, covered).panels[2].key


def test_regions_are_blue_for_and_orange_against(path, orl):
    (face,) = first(partface.Gallery(path), next(iter(orl.values()))[5]).faces
    drawn = panels.with_regions(face, np.array([[2, -2], [0.2, np.nan]])).astype(int)
    blueness = drawn[..., 2] - drawn[..., 0]
    (strong, against), (weak, bare) = (
        [np.median(blueness[y : y + 30, x : x + 30]) for x in (110, 180)] for y in (110, 210)
    )
    assert strong > weak > bare == 0 > against


@pytest.mark.parametrize("method", ["i2c", "clusters"])
def test_the_papers_methods_join_their_matched_keypoints(path, orl, method):
    gallery, (name, photos) = partface.Gallery(path, method), next(iter(orl.items()))
    (sighting,) = gallery.identify_sets([photos[4:]])
    keypoints = gallery.grounds(sighting, name).evidence.keypoints
    (panel,) = partface.explain(gallery, sighting, name).panels
    dots = cv2.erode((panel.pixels == panels.FOR).all(2).astype(np.uint8), np.ones((3, 3)))
    assert len(keypoints) >= 2
    for half, heights in zip(np.hsplit(dots, 2), keypoints[:, [1, 3]].T, strict=True):
        assert all(half[max(0, y - 3) : y + 4].any() for y in (heights * panels.SIDE).astype(int))


def test_an_unknown_says_why_and_a_notebook_gets_a_picture(path, orl):
    gallery = partface.Gallery(path)
    stranger = first(gallery, list(orl.values())[-1][0])
    explanation = partface.explain(gallery, stranger)
    assert str(explanation).startswith("Unknown: nobody alike")
    assert explanation.name == stranger.candidates[0].name
    assert Image.open(io.BytesIO(explanation._repr_png_())).width > 4 * panels.SIDE
    with pytest.raises(partface.UsageError, match="no face"):
        partface.explain(gallery, first(gallery, np.zeros((50, 50, 3), np.uint8)))


def test_drawing_never_collides_touches_an_input_or_takes_a_drawing_as_one(path, orl, cli, tmp_path):
    archive, files = tmp_path / "archive", ["a/1.pgm", "b/1.pgm", "1.jpg", "1.partface-not.jpg", "-<b>\x1b?.pgm"]
    for file, photos in zip(files, orl.values(), strict=False):
        (archive / file).parent.mkdir(parents=True, exist_ok=True)
        (archive / file).write_bytes(photos[5].read_bytes())
    (archive / "broken.jpg").write_bytes(b"")
    before = {file: file.read_bytes() for file in archive.rglob("*.*")}
    runs = [cli("identify", path, archive, "--draw", archive, "--format", "jsonl") for _ in range(2)]
    assert runs[0].stdout == runs[1].stdout
    assert len(runs[0].stdout.splitlines()) == len(before)
    assert before == {file: file.read_bytes() for file in before}
    drawings = set(archive.rglob("*.*")) - set(before)
    assert len({file.read_bytes() for file in drawings}) == 2 * len(files)
    assert all(file.name.isprintable() and not set(file.name) & set("<>?") for file in drawings)


def test_a_drawing_is_not_written_through_a_link(path, orl, cli, tmp_path):
    photo, precious = next(iter(orl.values()))[5], tmp_path / "precious.jpg"
    precious.write_bytes(b"the only copy")
    cli("identify", path, photo, "--draw", tmp_path / "out")
    for drawing in list((tmp_path / "out").iterdir()):
        drawing.unlink()
        drawing.symlink_to(precious)
    assert cli("identify", path, photo, "--draw", tmp_path / "out").returncode == 0
    assert precious.read_bytes() == b"the only copy"


def test_a_set_gets_one_explanation(path, people_folder, cli, tmp_path):
    sets = sorted(people_folder.iterdir())[:2]
    assert cli("identify", path, *sets, "--set", "--draw", tmp_path).returncode == 0
    assert [file.name.split("-")[0] for file in sorted(tmp_path.iterdir())] == [folder.name for folder in sets]


def test_drawings_that_a_pattern_names_are_not_drawn_again(path, orl, cli, tmp_path):
    Image.open(orl["s1"][5]).save(tmp_path / "1.jpg")
    runs = [cli("identify", path, *tmp_path.glob("*.jpg"), "--draw", tmp_path) for _ in range(2)]
    assert (runs[1].stdout, len(list(tmp_path.iterdir()))) == (runs[0].stdout, 3)
    assert "Passed over 2 earlier drawings" in runs[1].stderr


def test_only_their_owner_can_read_drawings(path, orl, cli, tmp_path):
    gallery, photo, why = partface.Gallery(path), orl["s1"][5], tmp_path / "why.PNG"
    why.write_bytes(b"older")
    why.chmod(0o644)
    explanation = partface.explain(gallery, first(gallery, photo))
    with why.open("rb") as opened_before:
        explanation.save(why)
        assert opened_before.read() == b"older"
    with pytest.raises(partface.UsageError, match="extension"):
        explanation.save(tmp_path / "why.txt")
    cli("identify", path, photo, "--draw", tmp_path)
    assert [file.stat().st_mode & 0o777 for file in tmp_path.iterdir()] == [0o600] * 3
    assert Image.open(why).format == "PNG"


def test_names_in_the_reason_for_an_unknown_stay_text(orl, tmp_path):
    gallery, photo = partface.Gallery(tmp_path / "family.db"), orl["s1"][0]
    for name, known in ("Ada\x1b[2J", orl["s1"][2]), ("Twin\nAda", orl["s1"][3]):
        gallery.enroll(name, known)
    row = first(gallery, photo)
    _, reason = decide([Candidate(each.name, 5) for each in row.candidates], row.options, True)
    headline = partface.explain(gallery, replace(row, status="unknown", reason=reason)).headline
    assert headline.startswith("Unknown: two people too close")
    assert headline.isprintable()


def test_a_second_run_leaves_no_drawing_of_a_face_that_it_left_out(path, orl, cli, tmp_path):
    photo, out = tmp_path / "both.png", tmp_path / "out"
    pair(orl["s1"][5], orl["s12"][5]).save(photo)

    def drawn(*options):
        cli("identify", path, photo, "--draw", out, *options)
        return len(list(out.iterdir()))

    assert [drawn(), drawn("--cropped"), drawn("--min-face", 5000), drawn()] == [3, 2, 0, 3]
    photo.unlink()
    assert drawn() == 3


def test_a_name_that_the_user_gave_is_not_passed_off_as_a_match(orl, tmp_path):
    gallery, photo = partface.Gallery(tmp_path / "family.db"), orl["s1"][5]
    for name, known in ("Ada", orl["s1"]), ("Bo", orl["s12"]):
        gallery.enroll(name, known[:4], force=True)
    gallery.scan(photo)
    gallery.confirm("Bo", gallery.find("Ada"))
    explanation = partface.explain(gallery, first(gallery, photo))
    assert (explanation.headline, "match" in explanation.summary) == ("Confirmed by you: Bo", False)
