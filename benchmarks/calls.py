"""The same jobs from Python, in a process that is already running, and from the command line."""

from collections.abc import Callable, Iterator
from functools import partial

import partface
from benchmarks.support.bench import PEER, Bench
from benchmarks.support.peers import ArcFace
from benchmarks.support.table import Row
from benchmarks.support.timing import median_time, timed

COMMAND_LINE = "our command line"


def _tenfold(
    job: str, inputs: list, call: Callable[[list], object], command: Callable[..., object] | None = None
) -> Row:
    """The job on all the inputs, beside that on a tenth of them."""
    sizes = inputs, inputs[: len(inputs) // 10]
    many, few = (median_time(partial(call, some), 1)[0] for some in sizes)
    notes = command and "command line {:.2f} and {:.2f} s".format(
        *(timed(partial(command, *some))[0] for some in sizes)
    )
    return Row(f"{job.format(len(inputs))}, Python", many, "a tenth as many", few, notes=notes or "")


def run(bench: Bench) -> Iterator[Row]:
    suite, path = bench.suite("whole"), bench.gallery()
    first, second, *_ = suite.photos()

    ours, _ = median_time(partial(partface.verify, first, second, bench.method), bench.size(15, 1))
    theirs, _ = median_time(partial(ArcFace(suite.people).verify, first, second), bench.size(15, 1))
    yield Row("Verify two photos, Python", ours, PEER, theirs, faster=2)
    theirs, _ = median_time(partial(bench.partface, "verify", first, second), bench.size(3, 1))
    yield Row("Verify two photos, Python", ours, COMMAND_LINE, theirs)

    with partface.Gallery(path, bench.method) as gallery:
        for job, photos, repeats in [("one photo", first, 5), (f"{len(suite.truth):,} photos", suite.probes, 1)]:
            ours, _ = median_time(lambda photos=photos: list(gallery.identify(photos)), repeats)
            theirs, _ = median_time(partial(bench.partface, "identify", path, photos), repeats)
            yield Row(f"Identify {job}, Python", ours, COMMAND_LINE, theirs)

    photos = suite.photos()[: bench.size(640, 20)]
    yield _tenfold(
        "Detect in {} photos",
        photos[:100],
        lambda some: [partface.detect(each, bench.method) for each in some],
        partial(bench.partface, "detect"),
    )
    faces = [face for photo in photos[:100] for face in partface.detect(photo, bench.method)[:1]]
    yield _tenfold("Embed {} faces", faces, lambda some: partface.embed(some, bench.method))
    yield _tenfold(
        "Group {} photos", photos, lambda some: partface.group(some, bench.method), partial(bench.partface, "group")
    )

    protocol = "occlusion", bench.data / "orl", "--cropped", "--people", 10, "--out", bench.folder("evaluation")
    ours, _ = median_time(partial(bench.partface, "evaluate", *protocol), 1)
    yield Row("Evaluate `occlusion` on 10 people, command line", ours)
