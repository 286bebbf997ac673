"""Whole jobs from the command line, start-up included, against the ArcFace script."""

import compileall
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import partface
from benchmarks.photos import group_photo, large_portrait, same_min_face
from benchmarks.support.bench import PEER, PROGRAM, Bench, output
from benchmarks.support.table import Row
from benchmarks.support.timing import median_time, timed

LARGE_WIDTHS = {12: 4240, 24: 6000}
"""By megapixels."""


def jobs(bench: Bench, kind: str, people: Path, probes: Path, *options: object) -> Iterator[Row]:
    """Enrol `people`, and identify, scan and group `probes`."""
    ours, theirs = (bench.folder(kind) / name for name in ("gallery.db", "gallery.json"))

    def row(job: str, count: int, arguments: list[object], their_time: float) -> Row:
        our_time, _ = timed(partial(bench.partface, *arguments, *options, "--format", "jsonl"))
        return Row(f"{job} {count:,} {kind}, command line", our_time, PEER, their_time, faster=2)

    def peers_time(*arguments: object) -> float:
        return timed(partial(bench.peer, *arguments))[0]

    # Where nobody stands out, as in many scenes, the script takes the most central face and we must be made to.
    enrolling = ["enroll", ours, people, *["--force"] * (kind == "scenes")]
    yield row("Enrol", len([*people.glob("*/*")]), enrolling, peers_time("enroll", theirs, people))
    count, identifying = len([*probes.iterdir()]), peers_time("identify", bench.scratch / "peer.json", probes)
    yield row("Identify", count, ["identify", bench.gallery(), probes], identifying)
    yield row("Scan", count, ["scan", ours.with_name("archive.db"), probes], identifying)
    yield row("Group", count, ["group", probes], peers_time("group", probes))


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
