"""Whole jobs from the command line, start-up included, against the ArcFace script."""

import compileall
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import partface
from benchmarks.photos import group_photo, large_portrait, same_min_face
from benchmarks.support.bench import PEER, PROGRAM, Bench, output
from benchmarks.support.table import Row
from benchmarks.support.timing import median_time, timed

TURNS = 2
LARGE_WIDTHS = {12: 4240, 24: 6000}
"""By megapixels."""


def jobs(bench: Bench, kind: str, people: Path, probes: Path, *options: object) -> Iterator[Row]:
    """Enrol `people`, and identify, scan and group `probes`. The sides take turns, and each one's best time counts."""
    ours, theirs = defaultdict(list), defaultdict(list)
    for turn in range(bench.size(TURNS, 1)):
        new = bench.folder(f"{kind}/{turn}")
        # Where nobody stands out, as in many scenes, the script takes the most central face and we must be made to.
        enrolling = ["enroll", new / "people.db", people, *["--force"] * (kind == "scenes")]
        for job, our_arguments, their_arguments in (
            ("Enrol", enrolling, ["enroll", new / "people.json", people]),
            ("Identify", ["identify", bench.gallery(), probes], ["identify", bench.scratch / "peer.json", probes]),
            ("Scan", ["scan", new / "archive.db", probes], None),
            ("Group", ["group", probes], ["group", probes]),
        ):
            ours[job].append(timed(partial(bench.partface, *our_arguments, *options, "--format", "jsonl"))[0])
            if their_arguments:
                theirs[job].append(timed(partial(bench.peer, *their_arguments))[0])
    for job, times in ours.items():
        count = len([*people.glob("*/*")] if job == "Enrol" else [*probes.iterdir()])
        their_times = theirs[job] or theirs["Identify"]
        yield Row(f"{job} {count:,} {kind}, command line", min(times), PEER, min(their_times), faster=2)


def run(bench: Bench) -> Iterator[Row]:
    compileall.compile_dir(Path(partface.__file__).parent, quiet=2)  # As pip does when it installs the package.
    suite, gallery, their_gallery = bench.suite("whole"), bench.gallery(), bench.scratch / "peer.json"
    photos = suite.photos()
    bench.peer("enroll", their_gallery, suite.people)

    ours, _ = median_time(partial(output, PROGRAM, "--help"), bench.size(9, 1))
    yield Row("`partface --help`", ours, limit=0.2)

    one_probe = bench.folder("one-probe", photos[:1])
    ours, _ = median_time(partial(bench.partface, "identify", gallery, one_probe), bench.size(7, 1))
    theirs, _ = median_time(partial(bench.peer, "identify", their_gallery, one_probe), bench.size(7, 1))
    yield Row("One photo, command line", ours, PEER, theirs, limit=0.5)

    yield from jobs(bench, "small photos", suite.people, suite.probes)

    scenes = sorted((bench.data / "wider").rglob("*.jpg"))[: bench.size(None, 2)]
    for scene in scenes:
        bench.folder(f"in-scenes/{scene.stem}", [scene])
    yield from jobs(bench, "scenes", bench.scratch / "in-scenes", bench.folder("of-scenes", scenes))

    count = bench.size(60, 2)
    for megapixels, width in bench.size(LARGE_WIDTHS, {2: 1800}).items():
        probes, people = bench.folder(f"groups-{width}"), bench.folder(f"portraits-{width}")
        for number, portrait in enumerate(sorted(suite.people.glob("*/*"))[:count]):
            group_photo(photos[number::count], width, probes / f"{number}.jpg")
            large_portrait(portrait, width, bench.folder(f"{people.name}/{portrait.parent.name}") / portrait.name)
        yield from jobs(bench, f"photos of {megapixels} megapixels", people, probes, "--min-face", same_min_face(width))
