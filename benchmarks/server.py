"""`partface serve` on loopback: one request against the Python call, and 16 clients at once."""

import http.client
import json
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http import HTTPStatus
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import partface
from benchmarks.support.bench import PROGRAM, Bench, leaders
from benchmarks.support.table import Row
from benchmarks.support.timing import median_time, timed

CLIENTS, JSON = 16, "application/json"
Ask = Callable[..., Any]
"""Takes a route and, for a POST, a file's bytes or a value for JSON. Gives the answer, or raises if it is an error."""


def run(bench: Bench) -> Iterator[Row]:
    suite = bench.suite("whole")
    files = suite.photos()[:: bench.size(8, 4)]
    photos = [file.read_bytes() for file in files]
    with partface.Gallery(bench.gallery(), bench.method) as gallery, serving(bench, bench.gallery()) as address:

        def call(photo: bytes) -> list[partface.Sighting]:
            return list(gallery.identify(partface.Photo(photo, "upload")))

        sightings = [call(photo) for photo in photos]
        with client(address) as ask:
            ask("identify", photos[0])
            # In turns, so that whatever else the machine does falls on both.
            pairs = [
                (timed(partial(ask, "identify", photo))[0], timed(partial(call, photo))[0]) for photo in photos * 2
            ]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        yield Row("Identify one 250 px photo, HTTP", ours, "the Python call", theirs, dearer=1.3)
        with client(address) as ask:
            yield from _held(ask, photos, bench.size(20, 2))

        cases = [(photo, [row.to_dict() for row in rows]) for photo, rows in zip(photos, sightings, strict=True)]
        seconds = bench.size(60, 3)
        with ThreadPoolExecutor(CLIENTS) as clients:
            work = partial(_steadily, address, cases, time.monotonic() + seconds)
            waits, same = zip(*chain(*clients.map(work, range(CLIENTS))), strict=True)

    right = suite.share_right(
        (file, name) for file, rows in zip(files, sightings, strict=True) for _, name in leaders(rows)
    )
    if not all(same):
        raise RuntimeError(f"{same.count(False)} answers were unlike the Python call's.")
    notes = (
        f"{len(waits):,} requests in {seconds} s, all with the Python call's rows ({right:.1%} right first); "
        f"99% answered within {1000 * statistics.quantiles(waits, n=100)[-1]:.0f} ms"
    )
    yield Row(f"Identify for {CLIENTS} clients at once, HTTP, each photo", seconds / len(waits), notes=notes)


def _held(ask: Ask, photos: list[bytes], usual: int) -> Iterator[Row]:
    """The routes for faces that the server holds."""
    rows = chain.from_iterable(ask("identify?hold=true", photo) for photo in cycle(photos))
    ids = [*islice((row["id"] for row in rows if row.get("id")), 10 * usual)]
    for job in "identify", "group":
        few, many = (median_time(partial(ask, f"sightings/{job}", {"ids": some}))[0] for some in (ids[:usual], ids))
        yield Row(f"{job.title()} {len(ids)} held faces, HTTP", many, f"{usual} faces", few)


def _steadily(address: str, cases: list[tuple[bytes, list]], until: float, number: int) -> list[tuple[float, bool]]:
    """Each request's wait, and whether its rows were the expected ones."""
    outcomes, start = [], number * len(cases) // CLIENTS
    with client(address) as ask:
        for photo, expected in cycle(cases[start:] + cases[:start]):
            if time.monotonic() > until:
                break
            wait, rows = timed(partial(ask, "identify", photo))
            outcomes.append((wait, rows == expected))
    return outcomes


@contextmanager
def serving(bench: Bench, gallery: Path) -> Iterator[str]:
    """The server's address, with its token."""
    command = [PROGRAM, "serve", gallery, "--port", "0", "--method", bench.method]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGINT)


@contextmanager
def client(address: str) -> Iterator[Ask]:
    """The standard library's client, which takes least of the cores that it shares with the server."""
    parts = urlsplit(address)
    token = {"authorization": f"Bearer {unquote(parts.fragment.removeprefix('token='))}"}
    with closing(http.client.HTTPConnection(parts.hostname, parts.port)) as connection:

        def ask(route: str, body: bytes | dict | None = None) -> Any:
            headers = token
            if isinstance(body, dict):
                body, headers = json.dumps(body).encode(), token | {"content-type": JSON}
            connection.request("POST" if body else "GET", f"/api/{route}", body, headers)
            content = (answer := connection.getresponse()).read()
            if answer.status != HTTPStatus.OK:
                raise RuntimeError(f"{route} gave {answer.status}: {content!r}")
            return json.loads(content) if answer.getheader("content-type") == JSON else content

        yield ask
