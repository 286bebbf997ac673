import dataclasses
import json
import os
import subprocess
import sys

import cv2
import numpy as np
import onnxruntime
import pytest

from partface.errors import ModelError
from partface.matching.embeddings import unit
from partface.media.pictures import read_picture
from partface.models import catalogue, converted
from partface.models.embedding import load_network
from partface.models.runtime import open_session

FILE = "human_face_feat_mbf_s8_v1.espdl"


@pytest.fixture(scope="module")
def squares(orl):
    faces = [cv2.resize(read_picture(photos[0]), (112, 112)) for photos in list(orl.values())[:3]]
    return [*faces, np.random.default_rng(0).integers(0, 256, (112, 112, 3), np.uint8)]


def by_reference(networks, squares):
    reference = onnxruntime.InferenceSession(networks / "mbf_float.onnx")
    planes = (np.float32(squares) / 127.5 - 1).transpose(0, 3, 1, 2)
    return np.concatenate([reference.run(None, {"input.1": each[None]})[0] for each in planes])


def test_the_conversion_to_floats_equals_the_reference(networks, squares):
    ours = open_session(converted.in_floats(catalogue.DEFAULT).SerializeToString())
    embeddings = ours.run(None, {"pictures": np.pad(squares, [(0, 0)] * 3 + [(0, 1)])})[0][:, 0, 0]
    assert embeddings == pytest.approx(by_reference(networks, squares), abs=0.005)  # The padding is 128 for 127.5.


@pytest.mark.parametrize(("light", "least"), [(1, 0.97), (0.15, 0.95)])
def test_8_bits_keep_a_faces_direction_even_in_the_dark(networks, lfw, light, least):
    faces = [cv2.resize(read_picture(photos[0])[55:195, 55:195], (112, 112)) for photos in list(lfw.values())[:20]]
    network = load_network()
    ours = np.array([network.embed(cv2.convertScaleAbs(face, alpha=light)) for face in faces])
    assert np.vecdot(unit(ours), unit(by_reference(networks, faces))).mean() > least


def test_it_is_converted_once_and_again_if_the_conversion_is_damaged(networks, cache, squares, monkeypatch):
    expected, file = load_network().embed(squares[0]), converted.converted_path(catalogue.DEFAULT)
    with monkeypatch.context() as patch:
        patch.setenv("PARTFACE_MODELS", "")
        np.testing.assert_array_equal(load_network().embed(squares[0]), expected)
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    np.testing.assert_array_equal(load_network().embed(squares[0]), expected)
    assert file.read_bytes() == whole


def test_it_works_with_no_cache_to_write_to(networks, cache, squares):
    cache.parent.touch()
    assert np.isfinite(load_network().embed(squares[0])).all()


def test_another_file_of_that_name_is_refused_and_left_alone(cache, tmp_path, monkeypatch):
    (tmp_path / FILE).write_bytes(b"EDL2" + bytes(1000))
    monkeypatch.setenv("PARTFACE_MODELS", str(tmp_path))
    with pytest.raises(ModelError, match=f"{FILE} is damaged"):
        load_network()
    assert list(tmp_path.iterdir()) == [tmp_path / FILE]


def test_first_use_downloads_and_converts(networks, server, squares, monkeypatch):
    server.body = (networks / FILE).read_bytes()
    monkeypatch.delenv("PARTFACE_MODELS")
    monkeypatch.setattr(catalogue, "DEFAULT", dataclasses.replace(catalogue.DEFAULT, origin=f"{server.url}/{FILE}"))
    assert load_network().embed(squares[0]).shape == (512,)
    assert server.asked == [f"/{FILE}"]


def test_the_models_command_lists_and_prepares(networks, cache):
    def run(*arguments, **env):
        command = [sys.executable, "-c", "from partface.cli import main; main()", "models", *arguments]
        return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, check=False)

    failed = run("--download", PARTFACE_MODELS="")
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert "PARTFACE_MODELS" in failed.stderr
    rows = {row["name"]: row for row in map(json.loads, run("--download", "--format", "jsonl").stdout.splitlines())}
    assert [name for name, row in rows.items() if row["status"] == "installed"] == [
        *("detector", "locator", "student", "mobilefacenet", "yunet")
    ]
    assert (rows["mobilefacenet"]["licence"], rows["sface"]["status"], rows["sface"]["path"]) == ("MIT", "absent", None)
    assert converted.converted_path(catalogue.DEFAULT).is_file()
