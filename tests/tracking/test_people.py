"""One answer for each person in a clip, and never one name or group for two who are side by side."""

import csv
import json
import pickle
from itertools import pairwise

import cv2
import pytest

import partface
from partface.decision import one_person_each
from partface.media.pictures import read_picture
from partface.media.video import read_frames


@pytest.fixture(scope="module")
def ada(cast):
    return next(iter(cast))


@pytest.fixture(scope="module")
def film(shot, cast, orl, ada):
    """Five shots of 0.8 s: Ada, a stranger, Ada beside another stranger, the first stranger, and nobody."""
    *_, one, other = cast
    again = {name: read_picture(orl[name][5]) for name in (ada, one)}
    shots = [[cast[ada]], [cast[one]], [again[ada], cast[other]], [again[one]], []]
    frames = (shot(*((photo, 100 + 200 * n, 40) for n, photo in enumerate(s)), room=r) for r, s in enumerate(shots))
    return [frame for frame in frames for _ in range(20)]


@pytest.fixture(scope="module")
def clip(encode, film, tmp_path_factory):
    return encode(tmp_path_factory.mktemp("film") / "film.mp4", film)


@pytest.fixture(scope="module")
def twins(encode, shot, cast, ada, tmp_path_factory):
    """Ada alone, and then beside a blend of herself and a stranger, who leaves first."""
    double = cv2.addWeighted(cast[ada], 0.62, [*cast.values()][-1], 0.38, 0)
    film = [shot((cast[ada], 100, 40))] * 20
    film += [shot((cast[ada], 100, 40), *[(double, 300, 40)] * (n < 50), room=1) for n in range(60)]
    return encode(tmp_path_factory.mktemp("twins") / "twins.mp4", film)


def test_tracks_are_joined_across_cuts_and_decided_once(cast_gallery, clip, ada):
    rows = sorted(cast_gallery.identify(clip), key=lambda row: (row.frames, row.box))
    assert [(row.person, row.name) for row in rows] == [(1, ada), (2, None), (1, ada), (3, None), (2, None)]
    assert (rows[0].score, rows[1].score) == (rows[2].score, rows[4].score)
    assert cast_gallery.reconsider(rows) == rows
    for row in rows:
        assert row.portrait.box == pytest.approx(row.box, abs=6)


def test_a_row_for_each_person(cli, cast_gallery, clip, orl, ada):
    run = cli("identify", cast_gallery.path, clip, orl[ada][5], "--by-person", "--format", "jsonl")
    rows = [json.loads(line) for line in run.stdout.splitlines()]
    assert [(row["person"], row["name"], row["on_screen"], row["intervals"]) for row in rows] == [
        (1, ada, 1.6, [[0, 0.8], [1.6, 2.4]]),
        (2, None, 1.6, [[0.8, 1.6], [2.4, 3.2]]),
        (3, None, 0.8, [[1.6, 2.4]]),
        (None, ada, None, []),
    ]
    assert "1.6 s      #1: 0.0 to 0.8, 1.6 to 2.4 s" in cli("identify", cast_gallery.path, clip, "--by-person").stdout
    heading, *_ = csv.reader(
        cli("identify", cast_gallery.path, clip, "--by-person", "--format", "csv").stdout.splitlines()
    )
    assert heading[-3:] == ["person", "on_screen", "intervals"]
    assert cli("identify", cast_gallery.path, clip, "--by-person", "--set").returncode == 2


def test_time_on_screen_is_counted_once_for_a_mirror_and_across_a_cut():
    spans = (1, 0, 24), (2, 5, 20), (1, 25, 49)
    rows = [
        partface.Sighting("a", "match", "Ada", frames=(a, b), seconds=(a / 25, b / 25), person=n) for n, a, b in spans
    ]
    assert [(row.on_screen, row.intervals) for row in partface.by_person(rows)] == [(2, ((0, 2),))]


def test_subtitles_tell_strangers_apart(cli, cast_gallery, clip, ada):
    texts = cli("identify", cast_gallery.path, clip, "--format", "vtt").stdout.splitlines()[3::3]
    assert sorted(texts) == sorted([ada, ada, "unknown #2", "unknown #2", "unknown #3"])


def test_a_stream_knows_who_comes_back(cast_gallery, film, ada):
    answers = list(cast_gallery.identify_stream(film, fps=15))
    ended = sorted((row for row in answers if row.ended), key=lambda row: (row.frames, row.box))
    assert [(row.person, row.name) for row in ended] == [(1, ada), (2, None), (1, ada), (3, None), (2, None)]
    assert {(row.track, row.person) for row in answers if not row.ended} == {(row.track, row.person) for row in ended}


def test_a_look_alike_beside_somebody_is_not_them(twins, cast, ada, tmp_path):
    rows = sorted(partface.group(twins), key=lambda row: (row.frames[0], row.box))
    assert [(row.person, row.name) for row in rows] == [(1, "group-1"), (1, "group-1"), (2, None)]
    (gallery := partface.Gallery(tmp_path / "a.db")).scan(twins)
    groups = {(row.person, row.group) for row in gallery.find(unnamed=True)}
    assert len(groups) == len({group for _, group in groups}) == 2


@pytest.mark.usefixtures("networks")
def test_confirming_somebody_does_not_name_whoever_is_beside_them(twins, orl, ada, tmp_path):
    (gallery := partface.Gallery(tmp_path / "a.db")).scan(twins)
    gallery.confirm("Ada", next(row for row in gallery.find(unnamed=True) if row.frames == (20, 79)))
    streamed = gallery.identify_stream((frame.pixels() for frame in read_frames(twins)), fps=25)
    for rows in gallery.identify(twins), [*gallery.find("Ada"), *gallery.find(unnamed=True)], streamed:
        rows = list(rows)
        assert {(row.person, row.name) for row in rows} == {(1, "Ada"), (2, None)}
        assert [row for row in rows if row.person == 2][-1].score > 3


def test_a_mirror_image_keeps_the_name(cast_gallery, encode, shot, cast, ada, tmp_path):
    film = [shot((cast[ada], 100, 40), (cast[ada][:, ::-1], 300, 40))] * 20
    rows = cast_gallery.identify(encode(tmp_path / "a.mp4", film))
    assert sorted((row.person, row.status, row.name) for row in rows) == [(1, "match", ada), (2, "match", ada)]


def test_a_name_is_lost_in_every_track_of_whoever_is_outshone():
    spans = (1, 9.0, (0, 4)), (2, 4.0, (2, 3)), (2, 4.0, (8, 9)), (3, 3.5, (3.9, 6))
    rows = [partface.Sighting("a", "match", "Ada", score, seconds=span, person=n) for n, score, span in spans]
    assert [row.name for row in one_person_each(rows, calibrated=True)] == ["Ada", None, None, "Ada"]


def test_what_is_kept_of_a_person_does_not_grow_with_their_tracks(cast_gallery, encode, shot, cast, ada, tmp_path):
    film = [shot((cast[ada], 200, 40), room=n // 8) for n in range(160)]
    rows = list(cast_gallery.identify(encode(tmp_path / "a.mp4", film)))
    assert len(rows) > 15 and all(one.faces is other.faces for one, other in pairwise(rows))
    assert len(pickle.dumps(rows)) / len(rows) < rows[0].portrait.pixels.nbytes / 2


def test_a_profile_that_takes_somebodys_place_needs_less_evidence_than_after_a_cut(data, encode, shot, tmp_path):
    photos = sorted((data / "cfp/train").glob("Hugh_Jackman/*"))
    frontal, profile = (read_picture(next(p for p in photos if pose in p.name)) for pose in ("frontal", "profile"))
    (gallery := partface.Gallery(tmp_path / "a.db")).enroll("Hugh", photos[1])

    def joins(room):
        film = [shot((frontal, 200, 10))] * 12 + [shot((profile, 200, 10), room=room)] * 12
        clip = encode(tmp_path / "a.mp4", film)
        answers = (gallery.identify(clip, false_match_rate=0.09 / 1.4**n) for n in range(9))
        return [[row.person for row in rows] for rows in answers].count([1, 1])

    assert 9 > joins(room=0) > joins(room=1)
