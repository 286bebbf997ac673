"""The video protocols, on generated folders of the data sets' shapes."""

import av
import numpy as np
import pytest
from PIL import Image

from partface.evaluation.experiment import Evaluation
from partface.evaluation.protocols import protocol
from partface.evaluation.trials import Settings


def write_clip(path, frames):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as clip:
        stream = clip.add_stream("mpeg4", 15, options={"qmax": "3"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for frame in frames:
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        clip.mux(stream.encode())


@pytest.fixture
def faces(orl):
    """Name -> seven pictures."""
    pictures = ([np.asarray(Image.open(photo).convert("RGB")) for photo in photos[:7]] for photos in orl.values())
    return dict(zip(["ada", "bob_smith", "cy"], pictures, strict=False))


def sizes(trial, person):
    return {probe.condition: len(probe.sample.prepared()) for probe in trial.probes if probe.person == person}


def test_honda_has_the_papers_five_conditions(faces, tmp_path):
    for name, own in faces.items():
        write_clip(tmp_path / f"Training/videos/{name}/{name}.avi", own[:4])
        write_clip(tmp_path / f"Testing/videos/{name}/{name}1.avi", own[4:] * 40)
    write_clip(tmp_path / "Testing/Occlusion/Ada_2.avi", faces["ada"][4:])
    write_clip(tmp_path / "Testing/videos/dee1.avi", faces["ada"][4:])
    experiment = protocol("honda")(Settings(tmp_path, cropped=True))
    (trial,) = experiment.trials
    expected = {"50 frames": 50, "100 frames": 100, "all frames": 120, "false detections": 132, "occlusion": 3}
    assert (list(trial.gallery), sizes(trial, "ada")) == (list(faces), expected)
    assert trial.probes[0].sample.prepared()[0].size == (40, 40)
    assert experiment.details["people_without_a_training_clip"] == ["dee"]
    figures = Evaluation("honda", ["ahisd"], Settings(tmp_path, cropped=True)).run()["methods"]["ahisd"]
    assert (figures["probes"], figures["conditions"]["all frames"]["rank1"]) == (13, 100)


def test_a_hidden_face_is_tracked_only_in_the_occluded_clips(faces, tmp_path):
    scene = np.pad(faces["ada"][0], ((40, 40), (66, 66), (0, 0)), constant_values=60)
    for clip in ("train/ada.avi", "train/bob.avi", "test/ada1.avi", "occluded/ada1.avi"):
        write_clip(tmp_path / clip, [scene] * 3 + [np.full_like(scene, 60)] * 4)
    found = sizes(protocol("honda")(Settings(tmp_path)).trials[0], "ada")
    assert (found["all frames"], found["occlusion"]) == (3, 7)


def test_youtube_celebrities_draws_ten_folds_and_counts_a_broken_clip_as_a_miss(faces, tmp_path):
    for person, (name, own) in enumerate(faces.items()):
        for clip in range(10):
            write_clip(tmp_path / f"{person}{clip:03d}_01_{clip:03d}_{name}.avi", [own[clip % 7], own[clip % 5]])
    broken = tmp_path / "0000_01_000_ada.avi"
    broken.write_bytes(broken.read_bytes()[:200])
    trials = protocol("youtube-celebrities")(Settings(tmp_path, cropped=True)).trials
    galleries = [frozenset(sample.source for own in trial.gallery.values() for sample in own) for trial in trials]
    assert (len(set(galleries)), list(trials[0].gallery)) == (10, list(faces))
    for trial, gallery in zip(trials, galleries, strict=True):
        assert (len(gallery), len({probe.sample.source for probe in trial.probes} - gallery)) == (9, 18)
    results = Evaluation("youtube-celebrities", ["ahisd"], Settings(tmp_path, cropped=True)).run()
    figures = results["methods"]["ahisd"]
    misses = sum(probe.sample.source == str(broken) for trial in trials for probe in trial.probes)
    assert (figures["failed"], list(results["unusable"])) == (misses, [str(broken)])
    assert 90 < figures["rank1"] == pytest.approx(np.mean(figures["rank1_by_trial"]), abs=0.01)
    assert figures["rank1_deviation"] > 0


def test_a_link_to_a_clip_that_is_gone_is_a_miss(faces, tmp_path):
    for name in ("ada", "cy"):
        write_clip(tmp_path / f"train/{name}.avi", faces[name][:4])
    write_clip(tmp_path / "test/ada1.avi", faces["ada"][4:])
    (gone := tmp_path / "test/cy1.avi").symlink_to(tmp_path / "unmounted/cy1.avi")
    results = Evaluation("honda", ["ahisd"], Settings(tmp_path, cropped=True)).run()
    assert (results["methods"]["ahisd"]["rank1"], list(results["unusable"])) == (50, [str(gone)])
