"""The archive: naming by groups, what a scan costs, and every call among many faces and ten times as many.

Each file has two faces, and a third of the faces are of nobody who is enrolled.
"""

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import partface
from benchmarks.server import client, serving
from benchmarks.support.bench import Bench, output
from benchmarks.support.memory import peak_mib
from benchmarks.support.table import Row
from benchmarks.support.timing import median_time, timed
from partface.archive.points import packed, space_of
from partface.archive.scan import CROP_SIDE, stamp_of
from partface.detection.crops import shrunk
from partface.pipeline.recogniser import Recogniser
from partface.store import NewFace, Record, ScannedFile, Store, photo_hash

NAMED_GROUPS, FACES_IN_FILE, FILES_IN_FOLDER = 60, 2, 500
SCAN, FIRST, GROUPING = "A scan that finds nothing new", "A program's first `find`", "The first `find --unnamed`"
NAME, LIKE, QUESTIONS = "`find NAME`", "`find --like`", "The page's next 20 questions after an answer"
FINDS = {NAME: None, "`find`": None, "`find --possible`": "possible", "`find --unnamed`": "unnamed"}
"""Each job's flag."""
VERDICTS = {f"`{verb}` of 50 faces, and the next `find`": verb for verb in ("confirm", "reject", "ignore")}
LIMITS = {SCAN: 10, NAME: 0.3, LIKE: 1} | dict.fromkeys(VERDICTS, 1)
WHO = "person0"

Times = dict[str, float]


def naming(bench: Bench) -> Iterator[Row]:
    """As a user would: each of the largest groups gets the name of most of its faces."""
    suite, path = bench.suite("grouping"), bench.scratch / "album.db"
    folder, truth = suite.probes, suite.truth
    theirs, _ = timed(partial(bench.partface, "identify", bench.gallery(), folder, "--format", "jsonl"))
    ours, _ = timed(partial(bench.partface, "scan", path, folder))
    gallery, groups = partface.Gallery(path, bench.method), {}
    for row in gallery.find(unnamed=True):
        groups.setdefault(row.group, Counter())[truth[Path(row.source).name]] += 1
    for group, people in list(groups.items())[:NAMED_GROUPS]:
        gallery.confirm(people.most_common(1)[0][0] or group, group)
    found = {(Path(row.source).name, name) for name in gallery.people() for row in gallery.find(name)}
    right = sum(truth[photo] == name for photo, name in found)
    recall, precision = right / sum(truth[photo.name] is not None for photo in folder.iterdir()), right / len(found)
    notes = f"naming the {NAMED_GROUPS} largest groups finds {recall:.1%} of the photos, and {precision:.1%} are right"
    yield Row(
        f"First scan of {len([*folder.iterdir()]):,} photos", ours, "our `identify`", theirs, dearer=1.2, notes=notes
    )
    yield Row("Their photos that are not found", 100 * (1 - recall), unit="%", limit=10)
    yield Row("Found photos that are wrong", 100 * (1 - precision), unit="%", limit=0.5)


def grown(bench: Bench, files: int, people: int) -> tuple[Path, Path, Path]:
    """A gallery, its folder, and a photo of somebody in it. The faces are altered copies of real ones."""
    rng, judge, folder = np.random.default_rng(0), Recogniser.of(bench.method).judge, bench.folder(f"archive-{files}")
    photos = [min(person.iterdir()) for person in sorted((bench.data / "lfw/train").iterdir())[: people + people // 2]]
    faces = [partface.detect(photo, bench.method)[0] for photo in photos]
    probes = [judge.encode_probe([face]) for face in faces]
    records = [Record.of(shrunk(face, CROP_SIDE), "", b"", compact=True) for face in faces]
    originals = [bench.folder(f"originals-{files}", [photo]) / photo.name for photo in photos[:10]]

    def altered(place: int) -> NewFace:
        vector = probes[who := int(rng.integers(len(faces)))]["vector"].copy()
        vector[:-2] += 0.7 * vector[:-2].std() * rng.standard_normal(len(vector) - 2, np.float32)
        point = packed(probes[who] | {"vector": vector}, space_of(judge))
        return NewFace(partface.Sighting("", "unknown"), replace(records[who], box=(200 * place, 0, 99, 99)), point)

    store = Store(bench.scratch / f"archive-{files}.db")
    for start in range(0, files, FILES_IN_FOLDER):
        batch = []
        for number in range(start, min(start + FILES_IN_FOLDER, files)):
            (path := folder / str(start) / f"IMG_{number}.jpg").parent.mkdir(exist_ok=True)
            os.link(originals[number % len(originals)], path)
            own = [altered(place) for place in range(FACES_IN_FILE)]
            batch.append(ScannedFile(str(path), stamp_of(str(path)), photo_hash(b"%d" % number), faces=own))
        store.scans.add(batch, (), judge.fingerprint, again=False)
    gallery = partface.Gallery(store.path, bench.method)
    for number, photo in enumerate(photos[:people]):
        gallery.enroll(f"person{number}", photo, force=True)
    return store.path, folder, photos[0]


def common_jobs(find: Callable[..., object], say: Callable[..., object], faces: dict[str, list[int]]) -> Times:
    """What every way in can do. Each verdict is on the faces of one more person."""
    times = {job: timed(partial(find, [WHO] * (job == NAME), flag))[0] for job, flag in FINDS.items()}
    for (job, verb), (name, ids) in zip(VERDICTS.items(), faces.items(), strict=True):
        names = {"confirm": [WHO], "reject": [name], "ignore": []}[verb]
        times[job] = timed(partial(say, verb, names, ids))[0] + timed(partial(find, [WHO], None))[0]
    return times


def faces_of(gallery: partface.Gallery, first: int) -> dict[str, list[int]]:
    names = [f"person{first + number}" for number in range(len(VERDICTS))]
    return {name: [row.id for row in gallery.find(name)[:50]] for name in names}


def in_python(path: str, method: str, folder: str, photo: str) -> Times:
    """For a fresh process, which runs this module."""
    gallery = partface.Gallery(path, method)
    times = {FIRST: timed(partial(gallery.find, WHO))[0], LIKE: median_time(partial(gallery.find, like=photo))[0]}
    times |= {"peak": peak_mib(), SCAN: timed(partial(gallery.scan, folder))[0]}
    times[GROUPING], _ = timed(partial(gallery.find, unnamed=True))
    times |= common_jobs(
        lambda names, flag: gallery.find(*names, **{flag: True} if flag else {}),
        lambda verb, names, ids: getattr(gallery, verb)(*names, ids),
        faces_of(gallery, 1),
    )
    gallery.confirm("newcomer", gallery.browser.questions(1)[0].faces, together=True)
    return times | {QUESTIONS: timed(partial(gallery.browser.questions, 20))[0]}


def on_command_line(bench: Bench, path: Path, folder: Path, photo: Path) -> Times:
    def find(names: list[str], flag: str | None, *more: object) -> None:
        bench.partface("find", path, *names, *[f"--{flag}"] * bool(flag), *more, "--format", "jsonl")

    faces = faces_of(partface.Gallery(path, bench.method), 4)
    times = {
        SCAN: timed(partial(bench.partface, "scan", path, folder))[0],
        LIKE: timed(partial(find, [], "like", photo))[0],
    }
    return times | common_jobs(find, lambda verb, names, ids: bench.partface(verb, path, *names, *ids), faces)


def over_http(bench: Bench, path: Path, photo: Path) -> Times:
    faces = faces_of(partface.Gallery(path, bench.method), 7)
    with serving(bench, path) as address, client(address) as ask:

        def find(names: list[str], flag: str | None) -> dict:
            return ask("find?" + "&".join([f"name={name}" for name in names] + [f"{flag}=true"] * bool(flag)))

        first, page = timed(partial(find, [WHO], None))
        times = {FIRST: first, LIKE: median_time(partial(ask, "find/like", photo.read_bytes()))[0]}
        times |= common_jobs(
            find, lambda verb, names, ids: ask(verb, {"ids": ids} | ({"name": names[0]} if names else {})), faces
        )
        times[QUESTIONS], _ = timed(partial(ask, "questions"))
        face = page["rows"][0]["id"]
        routes = {
            "The page's list of people": ["about", "people", "portraits"],
            "A face's picture, and its photo's faces and picture": [
                f"faces/{face}/picture",
                f"faces/{face}/photo",
                f"faces/{face}/photo/picture",
            ],
            "A face's evidence": [f"faces/{face}/explanation"],
        }
        return times | {job: sum(median_time(partial(ask, each))[0] for each in its) for job, its in routes.items()}


def measured(bench: Bench, files: int, people: int) -> tuple[dict[str, Times], int]:
    """Each way's times, and the size of the gallery's file."""
    path, folder, photo = grown(bench, files, people)
    python = json.loads(output(sys.executable, "-m", __name__, path, bench.method, folder, photo))
    times = {"Python": python, "command line": on_command_line(bench, path, folder, photo)}
    return times | {"HTTP": over_http(bench, path, photo)}, path.stat().st_size


def run(bench: Bench) -> Iterator[Row]:
    yield from naming(bench)
    files, people = bench.size((10_000, 500), (100, 10))
    (usual, _), (large, size) = measured(bench, files, people), measured(bench, 10 * files, people)
    few, many, peak = files * FACES_IN_FILE, 10 * files * FACES_IN_FILE, large["Python"].pop("peak")
    for job in dict.fromkeys(job for times in large.values() for job in times):
        way, *others = (way for way in large if job in large[way])
        notes = "; ".join(
            f"{each} {1000 * large[each][job]:,.0f} and {1000 * usual[each][job]:,.0f} ms" for each in others
        )
        title = f"{job}, {many:,} faces, {way}"
        yield Row(title, large[way][job], f"{few:,} faces", usual[way][job], limit=LIMITS.get(job), notes=notes)
    yield Row(f"Peak memory of `find NAME`, {many:,} faces", peak, unit="MiB", limit=1536)
    yield Row("Gallery's file, for each face", size / many / 1000, unit="kB", limit=12)


if __name__ == "__main__":
    print(json.dumps(in_python(*sys.argv[1:])))
