"""The manual's Python examples and guides run, its other commands parse, and its links lead somewhere."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import av
import pillow_heif
import pytest
import typer.main
from PIL import Image

from partface.cli import app

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]}


def examples(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    """The arguments of each `partface` command in the page's shell examples, without redirections."""
    lines = "".join(examples(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(re.split(" [#>&]", line)[0])[1:] for line in lines if line.startswith("partface ")]


def anchors(file):
    headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def files(orl, tmp_path_factory):
    """people/NAME/*.jpg, ada-1.jpg, ada-2.heic, party.jpg and clip.mp4."""
    folder = tmp_path_factory.mktemp("examples")
    ada, *others = ([Image.open(p).convert("RGB").resize((184, 224)) for p in photos] for photos in [*orl.values()][:4])
    for name, photos in zip(["Grace", "Alan", "Edsger"], others, strict=True):
        (folder / "people" / name).mkdir(parents=True)
        for number, photo in enumerate(photos[:3]):
            photo.save(folder / f"people/{name}/{number}.jpg")
    ada[0].save(folder / "ada-1.jpg")
    pillow_heif.from_pillow(ada[1]).save(folder / "ada-2.heic")
    party = Image.new("RGB", (640, 360), "grey")
    party.paste(ada[2], (20, 20))
    party.paste(others[0][4], (400, 90))
    party.save(folder / "party.jpg")
    with av.open(folder / "clip.mp4", "w") as clip:
        stream = clip.add_stream("h264", 25, width=640, height=360)
        for step in range(20):
            clip.mux(stream.encode(av.VideoFrame.from_image(party.rotate(0, translate=(step, 0)))))
        clip.mux(stream.encode())
    return folder


@pytest.fixture
def folder(files, tmp_path, monkeypatch):
    """A copy of the files, as the current folder."""
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    return Path.cwd()


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_examples_run(page, folder, tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(examples(page)), "utf-8")
    run = subprocess.run([sys.executable, tmp_path / "examples.py"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_commands_have_only_real_options(page):
    for name, *arguments in commands(page):
        typer.main.get_command(app).commands[name].make_context(name, arguments)


@pytest.mark.parametrize("page", ["README.md", "guide-archive.md"])
def test_the_archive_job_finds_the_person_who_was_named(page, folder, cli):
    def rows(*search):
        return [json.loads(row) for row in cli("find", "family.db", *search, "--format", "jsonl").stdout.splitlines()]

    def ids(found):
        return {row["id"] for row in found}

    own, rejected = {"~/Pictures": "people"}, set()
    for name, *arguments in commands(page):
        if name == "confirm":  # The reader takes the ids from the contact sheets.
            grace = [row for row in rows("--unnamed") if Path(row["source"]).parent.name == "Grace"]
            own |= {"g17-3fa9c": grace[1]["group"], "23": grace[1]["id"]}
        if name == "reject":
            rejected.add(own[arguments[-1]])
        if name != "serve":
            run = cli(name, *(own.get(word, word) for word in arguments))
            assert run.returncode == 0, run.stderr
    assert ids(rows("Ada")) == ids(grace) - rejected


def test_the_guide_evaluates_a_method_of_your_own(folder):
    Path("gradients.py").write_text(examples("own-method.md")[0], "utf-8")
    (command,) = commands("own-method.md")
    subprocess.run([Path(sys.executable).with_name("partface"), *command], check=True)
    assert "Gradients" in Path("report/report.html").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    def leads_somewhere(path, anchor):
        file = PAGES[page].parent / (path or page)
        return file.exists() and (not anchor or anchor in anchors(file))

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8"))
    assert [link for link in links if not leads_somewhere(*link)] == []
