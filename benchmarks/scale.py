"""What a larger gallery costs. Each is measured by a fresh process, which runs this module."""

import json
import shutil
import statistics
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

import partface
from benchmarks.support.bench import Bench, leaders, output
from benchmarks.support.memory import peak_mib
from benchmarks.support.table import Row
from benchmarks.support.timing import median_time, timed
from partface.detection.crops import as_face
from partface.media.pictures import read_picture
from partface.pipeline.recogniser import Recogniser
from partface.store import Enrolment, Record, Store, photo_hash
from partface.types import Features

FACES_EACH = 5
ORIGINALS = 300
CHANGES, ROUNDS = ("enroll", "rename", "remove"), 5
_NOISE = np.random.default_rng(0).standard_normal(2**20, np.float32)


def perturbed(features: Features, share: float, rng: np.random.Generator) -> Features:
    """Each array with noise of that share of its spread, within its own range. A packed picture stays as it is."""

    def noisy(array: np.ndarray) -> np.ndarray:
        noise = _NOISE[rng.integers(len(_NOISE) - array.size) :][: array.size].reshape(array.shape)
        values = array.astype(np.float32)
        return np.asarray((values + share * values.std() * noise).clip(values.min(), values.max()), array.dtype)

    return {key: noisy(array) if array.size and key != "square" else array for key, array in features.items()}


def padding(bench: Bench, recogniser: Recogniser) -> Iterator[Enrolment]:
    """Endless made-up people, from the features of real ones who are in no probe. Their crops are tiny."""
    rng = np.random.default_rng(0)
    folders = sorted((bench.data / "lfw/train").iterdir())[: bench.size(ORIGINALS, 5)]
    faces = [face for folder in folders for face in recogniser.finder.find(read_picture(min(folder.iterdir())))[:1]]
    originals = [recogniser.method.encode_enrolled(face) for face in faces]
    record = Record.of(as_face(faces[0].pixels[::16, ::16].copy()), "padding", b"")
    for person in range(sys.maxsize):
        features = perturbed(originals[person % len(originals)], 0.3, rng)
        for face in range(FACES_EACH):
            unique = replace(record, photo=photo_hash(f"{person} {face}".encode()))
            yield Enrolment(f"padding {person}", unique, perturbed(features, 0.1, rng))


def grown(bench: Bench, faces: int) -> Path:
    """A gallery of that many faces: as many of the suite's people as fit, and then padding."""
    people, path = sorted(bench.suite("whole").people.iterdir()), bench.scratch / f"scale-{faces}.db"
    if faces < FACES_EACH * len(people):
        bench.partface("enroll", path, bench.folder(path.stem, people[: faces // FACES_EACH]))
    else:
        shutil.copy(bench.gallery(), path)
    store, recogniser = Store(path), Recogniser.of(bench.method)
    more = islice(padding(bench, recogniser), faces - sum(store.people().values()))
    while batch := list(islice(more, 5000)):
        store.add(batch, recogniser.method.fingerprint)
    return path


def measure(path: str, method: str, probes: str, newcomer: str) -> dict[str, object]:
    photos = sorted(Path(probes).iterdir())
    with partface.Gallery(path, method) as gallery:
        opening, _ = timed(lambda: list(gallery.identify(photos[0])))
        batch, answers = median_time(lambda: leaders(gallery.identify(photos)), 2)
        alone, _ = timed(lambda: [list(gallery.identify(photo)) for photo in photos[:40]])
        times = {"opening": opening, "batch": batch / len(photos), "alone": alone / len(photos[:40])}
        times["usual"], _ = median_time(lambda: list(gallery.identify(photos[0])), 9)
        times["first adding"], _ = timed(lambda: gallery.enroll("newcomer", newcomer))
        gallery.remove("newcomer")
        for who, writer in ("own", gallery), ("other", partface.Gallery(path, method)):
            rounds = [dict(changes(writer, newcomer, gallery, photos[0])) for _ in range(ROUNDS)]
            times |= {f"{who} {key}": statistics.median(each[key] for each in rounds) for key in rounds[0]}
    return times | {"peak": peak_mib(), "answers": answers}


def changes(
    writer: partface.Gallery, newcomer: str, reader: partface.Gallery, probe: Path
) -> Iterator[tuple[str, float]]:
    """The seconds of each change, and of the reader's first photo after it."""
    for verb, arguments in zip(CHANGES, [("newcomer", newcomer), ("newcomer", "renamed"), ("renamed",)], strict=True):
        yield verb, timed(partial(getattr(writer, verb), *arguments))[0]
        yield f"after {verb}", timed(lambda: list(reader.identify(probe)))[0]


def run(bench: Bench) -> Iterator[Row]:
    suite, sizes, found = bench.suite("whole"), bench.size([10, 1000, 100_000], [10, 50, 300]), {}
    probes, newcomer = bench.folder("scale-probes", suite.photos()[::4]), min(bench.data.glob("lfw/strangers/Z*/*"))
    for faces in sizes:
        path = grown(bench, faces)
        found[faces] = json.loads(output(sys.executable, "-m", __name__, path, bench.method, probes, newcomer))
        path.unlink()
    least, usual, most = sizes
    jobs = {
        "batch": "A photo of a batch",
        "alone": "A photo on its own",
        "opening": "Opening and a first photo",
        "first adding": "A program's first `enroll` of a photo",
        "own enroll": "Each later one",
        "own remove": "Removing somebody",
    }
    for key, job in jobs.items():
        target = 1.5 if key in {"batch", "alone"} else None
        yield Row(f"{job}, {most:,} faces", found[most][key], f"{usual:,} faces", found[usual][key], dearer=target)
    for who, words in ("own", "the same Gallery"), ("other", "another"):
        after = {verb: found[most][f"{who} after {verb}"] for verb in CHANGES}
        notes = ", ".join(f"`{verb}` {1000 * seconds:.1f} ms" for verb, seconds in after.items())
        job = f"The first photo after a change by {words}, {most:,} faces"
        yield Row(job, max(after.values()), "the usual", found[most]["usual"], dearer=2, notes=notes)
    yield Row(f"What opening {most:,} faces adds", found[most]["opening"] - found[least]["opening"], limit=1)
    for faces in sizes:
        notes = f"right person first in {suite.share_right(found[faces]['answers']):.1%}" if faces > least else ""
        yield Row(f"Peak memory, {faces:,} faces", found[faces]["peak"], unit="MiB", limit=1536, notes=notes)


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
