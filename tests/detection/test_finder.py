import cv2
import numpy as np
import pytest
import skimage.data

from partface import frame
from partface.detection.crops import as_face, reduced
from partface.detection.detector import TILE
from partface.evaluation import damage
from partface.media.pictures import read_picture
from partface.recognition.models import Models


@pytest.fixture(scope="module")
def finder():
    return Models().own_finder


@pytest.fixture(scope="module")
def portraits(orl):
    return [read_picture(photos[0]) for photos in orl.values()]


def middle(face):
    x, y, width, height = face.box
    return np.array([x + width / 2, y + height / 2])


def pasted(shape, placed):
    """A grey picture with each (portrait, x, y, width) on it, and the portraits' middles."""
    picture, middles = np.full((*shape, 3), 90, np.uint8), []
    for portrait, x, y, width in placed:
        height = width * 112 // 92
        picture[y : y + height, x : x + width] = cv2.resize(portrait, (width, height), interpolation=cv2.INTER_AREA)
        middles.append([x + width / 2, y + height / 2])
    return picture, np.array(middles)


def test_each_face_of_a_group_is_found_once_from_tiny_to_huge_and_across_tile_seams(finder, portraits):
    places = [
        (40, 40, 25),
        (TILE - 30, 300, 60),
        (TILE - 20, TILE - 25, 40),
        (300, 200, 900),
        (1210, 700, 70),
        (1700, 900, 200),
    ]
    picture, middles = pasted(
        (1700, 2000), [(portrait, *place) for portrait, place in zip(portraits, places, strict=False)]
    )
    faces = finder.find(picture)
    assert len(faces) == len(places)
    for wanted, (*_, width) in zip(middles, places, strict=True):
        assert min(np.hypot(*(middle(face) - wanted)) for face in faces) < 0.25 * width
    assert [face.box[2] for face in faces] == sorted((face.box[2] for face in faces), reverse=True)
    assert all(max(face.pixels.shape) <= 256 and face.size == (2000, 1700) for face in faces)


@pytest.mark.parametrize("degrees", [-45, 45, 90, 180, 270])
def test_a_turned_face_gets_the_same_place_in_the_frame(finder, portraits, degrees):
    errors = []
    for portrait in portraits[:8]:
        picture, _ = pasted((220, 220), [(portrait, 64, 54, 92)])
        turn = cv2.getRotationMatrix2D((110, 110), degrees, 1)
        (upright,), (turned,) = (
            finder.find(picture),
            finder.find(cv2.warpAffine(picture, turn, (220, 220), borderValue=(90,) * 3)),
        )
        difference = frame.compose(frame.in_picture(turned), turn) - frame.in_picture(upright)
        errors.append(np.abs(difference @ [[90, 130], [110, 130], [1, 1]]).max())
    assert np.median(errors) < 5


@pytest.mark.parametrize("window", [np.s_[30:70, :], np.s_[35:105, :55], np.s_[60:110, 15:80]])
def test_a_stretched_fragment_is_placed_where_it_lies_on_the_whole_face(finder, portraits, window):
    errors = []
    for portrait in portraits[:10]:
        part = portrait[window]
        whole, fragment = finder.find(portrait)[0], finder.find(cv2.resize(part, (100, 100)))[0]
        centre = [(window[1].start or 0) + part.shape[1] / 2, window[0].start + part.shape[0] / 2, 1]
        errors.append(np.hypot(*(frame.in_picture(fragment) @ [50, 50, 1] - frame.in_picture(whole) @ centre)))
        assert fragment.placement.visible < whole.placement.visible - 0.15
    assert np.median(errors) < 6


def test_real_masks_are_found_and_marked_as_covering_the_mouth_and_not_the_eyes(finder, data):
    found = [finder.find(read_picture(photo)) for photo in sorted(data.glob("mfr2/masked/*/*"))[::2]]
    maps = [faces[0].placement.uncovered for faces in found if faces]
    assert len(maps) >= 39
    assert np.mean([uncovered[10:12, 6:10].mean() < 0.5 for uncovered in maps]) >= 0.9
    assert np.mean([uncovered[4:6, 4:12].mean() > 0.5 for uncovered in maps]) > 0.85


def faceless():
    rng = np.random.default_rng(0)
    yield from (getattr(skimage.data, name)() for name in ("rocket", "coffee", "page", "text", "grass", "moon"))
    yield from (rng.integers(0, 256, (side, side, 3), np.uint8) for side in (1, 20, 100, 500))
    yield from (
        np.full(shape, shade, np.uint8) for shape in ((100, 100), (1, 3000), (700, 900)) for shade in (0, 128, 255)
    )


def test_scenery_text_noise_and_blanks_have_no_face(finder):
    pictures = [picture if picture.ndim == 3 else np.dstack([picture] * 3) for picture in faceless()]
    assert [len(finder.find(picture)) for picture in pictures] == [0] * len(pictures)


def test_a_face_is_followed_as_it_moves_and_lost_when_it_goes(finder, portraits):
    (face,) = finder.detect(pasted((300, 400), [(portraits[0], 100, 80, 92)])[0])
    followed = finder.follow(pasted((300, 400), [(portraits[0], 115, 70, 92)])[0], face)
    assert middle(followed) - middle(face) == pytest.approx([15, -10], abs=3)
    assert finder.follow(pasted((300, 400), [])[0], face) is None


def test_a_cropped_face_is_placed_like_a_found_one(finder, portraits):
    placed, found = Models().locator.place(as_face(portraits[0])), finder.find(portraits[0])[0]
    assert (frame.in_picture(placed) - frame.in_picture(found)) @ [46, 60, 1] == pytest.approx([0, 0], abs=4)


@pytest.mark.parametrize("size", [(256, 256), (100, 90), (37, 41), (1, 1)])
def test_quick_reduction_is_close_to_averaging_by_area(size):
    picture = skimage.data.astronaut()
    exact = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    assert np.abs(reduced(picture, size).astype(int) - exact).mean() < 5


def test_maps_compose_and_invert_as_matrices_do():
    for first, second in np.random.default_rng(0).normal(size=(20, 2, 2, 3)):
        full = [np.vstack([each, [0, 0, 1]]) for each in (first, second)]
        assert frame.compose(first, second) == pytest.approx((full[0] @ full[1])[:2])
        assert frame.invert(first) == pytest.approx(np.linalg.inv(full[0])[:2])


def landmark_error(placed, truth):
    """In frame pixels."""
    seen = frame.moved(frame.invert(truth.placement.to_frame), frame.LANDMARKS)
    return np.hypot(*(frame.moved(placed.placement.to_frame, seen) - frame.LANDMARKS).T).mean()


def test_a_crop_that_is_half_covered_is_still_placed_and_better_among_other_frames(portraits):
    locator, rng, alone, together = Models().locator, np.random.default_rng(0), [], []
    for portrait in portraits[:12]:
        truth = locator.place(as_face(portrait))
        frames = [as_face(damage.covered(portrait, damage.block((92, 112), (0.7, 0.7), rng), rng)) for _ in range(5)]
        alone += [landmark_error(locator.place(face), truth) for face in frames]
        clear, *others = locator.place_set([as_face(portrait), *frames])
        together += [landmark_error(face, truth) for face in others]
        assert landmark_error(clear, truth) < 0.01
    assert np.mean(together) < np.mean(alone) < 9


def test_yunets_silence_does_not_cost_sideways_faces(networks, data):
    finder, found = Models().best_finder, 0
    for photo in sorted((data / "fairface/benchmark").glob("*/*"))[::34]:
        picture = np.pad(np.rot90(read_picture(photo)), [(100, 100), (100, 100), (0, 0)], constant_values=90)
        found += any(max(face.box[2:]) > 60 for face in finder.find(picture))
    assert found >= 78  # of 80
