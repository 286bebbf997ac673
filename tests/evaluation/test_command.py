"""`partface evaluate`, as a user runs it."""

import csv
import json
import re
import shutil
import sys

import pytest
from PIL import Image


@pytest.fixture
def evaluate(cli, tmp_path):
    def run(protocol, data, *options):
        done = cli("evaluate", protocol, data, "--out", tmp_path / "out", *options)
        written = tmp_path / "out/results.json"
        return done, json.loads(written.read_text()) if written.exists() else None

    return run


def test_it_writes_figures_plots_and_a_page_that_loads_nothing(evaluate, people, tmp_path):
    done, results = evaluate("occlusion", people, "--method", "i2c, crc", "--cropped", "--seed", 3, "--people", 4)
    figures = results["methods"]["i2c"]
    assert (done.returncode, list(results["methods"]), results["seed"], results["people"]) == (0, ["i2c", "crc"], 3, 4)
    assert figures["conditions"]["clear"]["rank1"] == 100
    assert figures["rank1_interval"][0] < figures["rank1"] <= figures["rank1_interval"][1]
    assert figures["ms_per_probe"] > figures["ms_matching"] > 0
    assert (figures["open_set"]["strangers"], results["versions"]["python"][:2]) == (18, "3.")
    assert re.search(rf"i2c +{figures['rank1']:.2f}", done.stdout)
    for name in ("cmc", "open-set", "visible-area", "probes"):
        assert Image.open(tmp_path / f"out/{name}.png").width > 500
    assert (tmp_path / "out/probes.png").stat().st_mode & 0o777 == 0o600
    page = (tmp_path / "out/report.html").read_text()
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 3


def test_a_misfiled_photo_is_listed_and_names_stay_text(evaluate, people, orl, tmp_path):
    name = "<img src=x>\x1b[31m"
    shutil.copy(orl["s1"][6], people / "s2/misfiled.pgm")
    (people / "s1").rename(people / name)
    done, results = evaluate("folder", people, "--method", "i2c", "--cropped")
    (pair,) = [pair for pair in results["methods"]["i2c"]["confusions"] if pair["example"].endswith("misfiled.pgm")]
    assert (pair["person"], pair["taken_for"]) == ("s2", name)
    assert "<img src=x>\\x1b[31m" in done.stdout
    assert "&lt;img src=x&gt;" in (tmp_path / "out/report.html").read_text()
    assert not (tmp_path / "out/probes.png").exists()


def test_an_earlier_runs_pictures_go_but_not_the_users_own(evaluate, people, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "roc.png").write_text("mine")
    evaluate("occlusion", people, "--method", "crc", "--cropped")
    assert ((out / "roc.png").read_text(), (out / "probes.png").exists()) == ("mine", True)
    evaluate("folder", people, "--method", "crc", "--cropped")
    assert {file.stem for file in out.glob("*.png")} == {"cmc", "open-set", "visible-area", "roc"}


@pytest.mark.parametrize("protocol", ["folder", "occlusion", "sets"])
def test_unreadable_photos_are_misses_and_the_run_goes_on(protocol, evaluate, people):
    for photo in (people / "s1").iterdir():
        photo.write_bytes(photo.read_bytes()[:2000])
    done, results = evaluate(protocol, people, "--method", "crc", "--cropped")
    figures = results["methods"]["crc"]
    assert (done.returncode, figures["failed"] * 6) == (1, figures["probes"])
    assert 60 < figures["rank1"] <= 100 * 5 / 6 + 0.01
    assert sum(source.endswith(".pgm") for source in results["unusable"]) == 6
    assert "s1" in done.stderr


def test_the_smallest_folder_will_do(evaluate, orl, tmp_path):
    for name, count in zip(orl, [2, 1], strict=False):
        (tmp_path / "few" / name).mkdir(parents=True)
        for photo in orl[name][:count]:
            shutil.copy(photo, tmp_path / "few" / name)
    done, results = evaluate("folder", tmp_path / "few", "--method", "src,cdl", "--cropped")
    assert (done.returncode, results["methods"]["src"]["probes"]) == (0, 2)


@pytest.mark.parametrize(
    ("protocol", "folder", "method", "status", "message"),
    [
        ("set", ".", "i2c", 2, "Choose from folder, occlusion, sets"),
        ("sets", ".", "i2c,sift", 2, "no method called 'sift'"),
        ("sets", "missing", "i2c", 1, "is not a folder"),
        ("sets", "s1", "i2c", 2, "a sub-folder for each person"),
        ("sets", "..", "i2c", 2, "outside DATA"),
        ("lfw-fragments", ".", "i2c", 2, "10 or more photos"),
        ("ar", ".", "i2c", 2, "named like m-001-01.bmp"),
    ],
)
def test_a_wrong_call_says_what_to_do_and_writes_nothing(protocol, folder, method, status, message, cli, people):
    out = people.parent / "out"
    done = cli("evaluate", protocol, people / folder, "--method", method, "--out", out)
    assert (done.returncode, message in done.stderr, out.exists()) == (status, True, False)


def test_a_missing_extra_is_named(evaluate, people, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    done, _ = evaluate("sets", people, "--method", "i2c")
    assert (done.returncode, "pip install 'partface[evaluate]'" in done.stderr) == (1, True)


def test_the_default_method_finds_its_own_faces_and_reports_its_answers(evaluate, people):
    Image.new("RGB", (200, 200), "grey").save(people / "s1/wall.png")
    done, results = evaluate("folder", people)
    figures = results["methods"]["fused"]
    assert (done.returncode, figures["probes"], figures["failed"]) == (0, 37, 1)
    assert results["unusable"] == {str(people / "s1/wall.png"): "no face was found"}
    assert 50 < figures["named"] <= figures["rank1"] < 100
    assert figures["open_set"]["strangers_matched"] < 10


def scores_in(out):
    with (out / "scores.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_figures_can_be_worked_out_again_from_the_scores(evaluate, people, tmp_path):
    _, results = evaluate("occlusion", people, "--method", "crc,nncw", "--cropped")
    for name, figures in results["methods"].items():
        rows = [row for row in scores_in(tmp_path / "out") if row["method"] == name]
        hits = [row["candidate_1"] == row["person"] for row in rows if row["trial"] == "1"]
        assert (len(hits), round(100 * sum(hits) / len(hits), 2)) == (figures["probes"], figures["rank1"])
        assert sum(row["enrolled"] == "0" for row in rows) == figures["open_set"]["strangers"]
        assert all(float(row["score_1"]) >= float(row["score_2"]) for row in rows)
        assert all(row[f"candidate_{row['rank']}"] == row["person"] for row in rows if row["rank"] in set("12345"))


def test_pairs_are_verified_and_a_missing_photo_is_a_wrong_answer(evaluate, people, tmp_path):
    own = [[photo.relative_to(people) for photo in sorted(folder.iterdir())] for folder in sorted(people.iterdir())]
    lines = [f"{own[i][0]},{own[i][j]},same\n{own[i][0]},{own[i - j][j]},different\n" for i in range(5) for j in (1, 2)]
    (tmp_path / "pairs.csv").write_text("".join(lines))
    (people / own[0][1]).rename(tmp_path / "gone")
    done, results = evaluate("pairs", people, "--method", "local,i2c", "--cropped")
    figures, rows = results["methods"]["local"], scores_in(tmp_path / "out")
    assert (done.returncode, results["pairs"], figures["failed"], figures["true_accepts_at_1"]) == (1, 20, 2, None)
    assert 80 <= figures["accuracy"] <= 90
    assert [(row["same"], row["score"] == "") for row in rows[:3]] == [("1", True), ("0", False), ("1", False)]
    assert Image.open(tmp_path / "out/roc.png").width > 500


@pytest.mark.parametrize(
    ("protocol", "listed", "message"),
    [
        ("pairs", "a.jpg,b.jpg,1", "None of the photos"),
        ("pairs", "{0},{0},1", "1 same and 0 different"),
        ("sets", "", "Only the protocol pairs"),
    ],
)
def test_a_list_that_cannot_be_used_says_why(protocol, listed, message, evaluate, people, tmp_path):
    (tmp_path / "list.csv").write_text(listed.format(next((people / "s1").iterdir())))
    done, results = evaluate(protocol, people, "--method", "crc", "--pairs", tmp_path / "list.csv")
    assert (done.returncode, message in done.stderr, results) == (2, True, None)
