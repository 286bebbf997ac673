"""One gallery's archive: what is held of it in memory, and the jobs that need it."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from partface.archive import find
from partface.archive.find import person_meant
from partface.archive.points import PointCache
from partface.archive.review import Review
from partface.archive.scan import Scan
from partface.archive.tags import tag_found
from partface.archive.verdicts import Verdicts
from partface.archive.view import View
from partface.errors import MediaError, UsageError
from partface.forks import between_forks
from partface.library_threads import serial_libraries
from partface.media.pictures import Source
from partface.pipeline.detect import FaceDetector
from partface.pipeline.index_cache import IndexCache
from partface.pipeline.inputs import Photo, Walker
from partface.pipeline.recogniser import Recogniser
from partface.recognition.subjects import most_prominent
from partface.store import Store
from partface.types import Face, Found, ScanReport, Sighting


class Archive:
    """Safe to share between threads."""

    def __init__(self, store: Store, recogniser: Recogniser, index: IndexCache) -> None:
        self._store, self._recogniser, self._method_index, self._lock = store, recogniser, index, threading.RLock()
        self.review = Review(store, recogniser, self.judged)
        self._judge_index = IndexCache(store, lambda: recogniser.judge)
        self.forget()

    def forget(self) -> None:
        """Drop all that is in memory."""
        with between_forks(), self._lock:
            self._judge_index.forget()
            self._points = PointCache()
            self._verdicts: tuple[tuple[int, ...], Verdicts] | None = None
            self._view: View | None = None

    def scan(
        self,
        paths: Sequence[object],
        again: bool,
        forget: bool,
        min_face: int,
        executor: Executor | None,
        on_file: Callable[[ScanReport], object],
    ) -> ScanReport:
        # Links in a path stay as the user knows them.
        roots = [os.path.abspath(path) for path in paths if isinstance(path, str | os.PathLike) and path]  # noqa: PTH100
        if len(roots) < len(paths) or (again and forget):
            raise UsageError("A scan takes the paths of folders or files, and either reads them again or forgets them.")
        if forget:
            files, faces = self._store.existing().scans.forget(roots)
            self.forget()
            report = ScanReport(dropped=files, faces=faces)
        else:
            self._check_method()
            scan = Scan(self._store, FaceDetector(self._recogniser, min_face=min_face), again, on_file)
            with self._store.kept_open():
                report = scan.run(roots, executor)
        self.review.settle()
        return report

    def named(self, names: Sequence[str], any_of: bool, possible: bool) -> list[Found]:
        with self.searching() as view:
            return find.by_name(view, names, any_of, possible)

    def unnamed(self) -> list[Found]:
        with self.searching() as view:
            return find.unnamed(view, self._store, self._recogniser.judge.fingerprint)

    def like(self, photo: Source | Photo | Sighting, top: int) -> list[Found]:
        if top < 1:
            raise UsageError(f"Ask for at least one face, not {top}.")
        with self.searching() as view:
            return find.like(view, self._recogniser.judge.encoder.encode(self._faces_in(photo)).vector, top)

    def _faces_in(self, photo: Source | Photo | Sighting) -> Sequence[Face]:
        if isinstance(photo, Sighting):
            faces = [self._store.face(photo.id)] if isinstance(photo, Found) else photo.faces
            if not faces:
                raise UsageError(f"This row of {photo.source} has no face to search with.")
            return faces
        cast = FaceDetector(self._recogniser).cast(item := Walker().one(photo))
        if not cast.people:
            raise MediaError(f"{item.source}: {cast.error or 'no face was found in it'}")
        return most_prominent(cast.people)

    def tag(self, found: Sequence[Found]) -> list[Sighting]:
        if not all(isinstance(row, Found) for row in found):
            raise UsageError("tag takes rows of find. To tag the rows of identify, give it xmp=True.")
        with self.searching() as view:
            return list(tag_found(view, self._store, found))

    def _check_method(self) -> None:
        if self._recogniser.method is not self._recogniser.judge:
            raise UsageError("The archive needs measured thresholds: use fused with its default network, or local.")

    def judged(self) -> IndexCache:
        """The judge's index. Enrolling, removing somebody and following the user's word work under any method."""
        return self._method_index if self._recogniser.method is self._recogniser.judge else self._judge_index

    def searching(self) -> AbstractContextManager[View]:
        self._store.existing()
        self._check_method()
        return self._viewing()

    @contextmanager
    def _viewing(self) -> Iterator[View]:
        """The archive as it is now."""
        with between_forks(), serial_libraries():
            with self._lock:
                if not self._is_current():
                    self.review.settle()  # A run may have been killed before it did.
                verdicts = self._verdicts_now()
                if self._view is None or self._view.verdicts is not verdicts:
                    self._view, judge, faces = None, self._recogniser.judge, self._store.archive.standing()
                    packed = self._points.of(self._store, judge, faces.ids)
                    self._view = View(self._store, judge, self.judged().now().searcher, verdicts, faces, packed)
                view = self._view
            yield view

    def revise(self, rows: Sequence[Sighting]) -> Sequence[Sighting]:
        """Rows that were decided from their photos, after what the user has said of the same faces."""
        if not any(row.faces for row in rows) or not self._store.archive.revision():
            return rows
        with between_forks():
            return self._verdicts_now().applied(rows)

    def faces_of(self, name: str) -> set[int]:
        """Every scanned face that is confirmed as or matched to a person, in deleted files and ignored ones too."""
        if not self._store.archive.revision():
            return set()
        with self._viewing() as view:
            name = person_meant(name, view.verdicts.names.values())
            rows = view.rows(view.may_be(name))
        return {row.id for row in rows if _is(row, name) or _was_ignored_as(row, name)}

    def _is_current(self) -> bool:
        return self._verdicts is not None and self._verdicts[0] == self._revision()

    def _revision(self) -> tuple[int, ...]:
        return self._store.archive.revision() or (self._store.revision(),)

    def _verdicts_now(self) -> Verdicts:
        with self._lock:
            revision = self._revision()
            if self._verdicts is None or self._verdicts[0] != revision:
                self._verdicts = revision, Verdicts(self._store, self._recogniser.judge)
            return self._verdicts[1]


def _is(row: Found, name: str) -> bool:
    return row.verdict.confirmed == name or (row.name, row.status) == (name, "match")


def _was_ignored_as(row: Found, name: str) -> bool:
    best = row.candidates[:1] if row.verdict.ignored and replace(row.verdict, ignored=False).allows(name) else ()
    return any(each.name == name and each.score >= row.options.match_score for each in best)
