"""The commands of the video guide do what it says."""

import re
import shlex
import shutil
from pathlib import Path

from PIL import Image

from partface.media.pictures import read_picture
from partface.media.video import read_frames

GUIDE = Path(__file__).parents[2] / "docs/guide-video.md"


def test_the_guide_finds_who_is_in_a_clip(cli, people_folder, orl, cast, shot, encode, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known, *_, ada = cast
    shutil.copytree(people_folder, "people")
    Image.fromarray(read_picture(orl[ada][3])).save("ada-1.jpg")
    encode(Path("clip.mp4"), [shot((cast[known], 100, 40), (cast[ada], 300, 40))] * 25)
    lines = re.findall(r"^partface ([^>\n]*)", GUIDE.read_text("utf-8"), re.MULTILINE)
    commands = [shlex.split(line) for line in lines]
    runs = [cli(*command) for command in [*commands, commands[1]]]
    assert [run.returncode for run in runs] == [0] * 6
    _, people, _, subtitles, _, again = (run.stdout for run in runs)
    assert re.search(rf"match +{known} .*#1: 0.0 to 1.0 s", people) and re.search("unknown .*#2", people)
    assert sorted(subtitles.splitlines()[3::3]) == [known, "unknown #2"]
    assert [len([*read_frames(clip)]) for clip in Path("drawn").glob("*.mp4")] == [25]
    assert re.search("match +Ada ", again)
