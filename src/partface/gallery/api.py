"""The public `Gallery`."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Container, Generator, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast, overload

from partface.archive.archive import Archive
from partface.archive.browse import Browser
from partface.archive.review import Id
from partface.errors import GalleryError, UsageError
from partface.library_threads import serial_libraries
from partface.media.pictures import Source
from partface.methods.plugin import OwnMethod
from partface.options import TOP, SearchOptions
from partface.pipeline import albums, stored_calibration
from partface.pipeline.calibrate import calibrate
from partface.pipeline.confirm import confirm
from partface.pipeline.detect import FaceDetector
from partface.pipeline.encode import encode
from partface.pipeline.enroll import enroll
from partface.pipeline.evidence import Grounds, grounds
from partface.pipeline.group import group
from partface.pipeline.identify import Identifier
from partface.pipeline.index_cache import Fitted, IndexCache
from partface.pipeline.inputs import Photo, Photos, each
from partface.pipeline.recogniser import Recogniser
from partface.pipeline.tag import tag_matches
from partface.store import Store, StoredFace, clean_name
from partface.types import Device, Face, Found, Receipt, ScanReport, Sighting

LIKE_TOP = 20
"""How many faces `find` gives for a picture, unless asked otherwise."""


class Gallery:
    """The people in one file, and a method to compare faces with theirs.

    The method is `fused` unless one is named, or `local` where the network of `fused` cannot be had. One Gallery may
    serve any number of threads, and each call sees what other processes have changed. The first face enrolled creates
    the file, and a gallery at ":memory:" has none.

    Photos are paths, folders, bytes, PIL images, RGB arrays or `Photo`s, alone or in any iterable. With `cropped`, each
    is one face or a part of one. An `executor` does the work in place of this process's threads.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        method: str | OwnMethod | None = None,
        *,
        network: str | None = None,
        device: Device = "cpu",
    ) -> None:
        self._recogniser = recogniser = Recogniser.of(method, network, device)
        self._store = Store(path)
        self._index = IndexCache(self._store, lambda: recogniser.method)
        self._archive = Archive(self._store, recogniser, self._index)
        self.browser = Browser(self._store, recogniser, self._archive)
        """What the page needs of the archive."""

    def __enter__(self) -> Gallery:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Gallery({str(self.path)!r})"

    @property
    def path(self) -> Path:
        return self._store.path

    @property
    def method(self) -> str:
        """The name of the method in use. Asking loads it."""
        return self._recogniser.method.name

    def exists(self) -> bool:
        """Whether the first face has created the file yet."""
        return self._store.exists()

    def close(self) -> None:
        """Free the memory. Nothing is ever left unsaved."""
        self._index.forget()
        self._archive.forget()

    def enroll(
        self,
        name: str,
        photos: Photos,
        *,
        cropped: bool = False,
        force: bool = False,
        min_face: int = 0,
        executor: Executor | None = None,
        on_receipt: Callable[[Receipt], object] | None = None,
        on_read: Callable[[], object] = lambda: None,
    ) -> list[Receipt]:
        """Add one person's photos, and say what became of each; `on_receipt` hears of each as soon as it is safe.

        Of several faces, the one that agrees with the person's other photos is taken. A photo in which that cannot
        be told, or which looks like somebody else, is skipped, unless `force` takes its most prominent face. A long
        album is judged as one, so `on_read` hears of each photo sooner, as it is read.
        """
        entries = albums.one_person(clean_name(name), photos)
        detector = FaceDetector(self._recogniser, cropped, min_face)
        return self._enroll(entries, detector, force, executor, on_receipt, on_read)

    def enroll_folder(
        self,
        folder: str | os.PathLike[str],
        *,
        cropped: bool = False,
        force: bool = False,
        min_face: int = 0,
        executor: Executor | None = None,
        on_receipt: Callable[[Receipt], object] | None = None,
        on_read: Callable[[], object] = lambda: None,
    ) -> list[Receipt]:
        """`enroll` each sub-folder as the person it is named after."""
        detector = FaceDetector(self._recogniser, cropped, min_face)
        return self._enroll(albums.folder_of_people(folder), detector, force, executor, on_receipt, on_read)

    def enroll_tagged(
        self,
        photos: Photos,
        *,
        cropped: bool = False,
        executor: Executor | None = None,
        on_receipt: Callable[[Receipt], object] | None = None,
        on_read: Callable[[], object] = lambda: None,
    ) -> list[Receipt]:
        """`enroll` each face that a photo manager has named in these files or their XMP sidecars."""
        detector = FaceDetector(self._recogniser, cropped)
        return self._enroll(albums.tagged_people(photos, self._store), detector, True, executor, on_receipt, on_read)

    @overload
    def confirm(  # type: ignore[overload-overlap]
        self,
        name: str,
        sighting: int | str | Found | Iterable[Id],
        *more: Id,
        undo: bool = False,
        together: bool = False,
    ) -> int: ...
    @overload
    def confirm(self, name: str, sighting: Sighting) -> Receipt: ...
    @overload
    def confirm(self, name: str, sighting: Iterable[Sighting]) -> list[Receipt]: ...
    def confirm(
        self,
        name: str,
        sighting: Id | Sighting | Iterable[Id | Sighting],
        *more: Id,
        undo: bool = False,
        together: bool = False,
    ) -> int | Receipt | list[Receipt]:
        """Say that faces are `name`, and take them from anybody else who had them.

        Scanned faces are given as rows of `find`, or by the ids of faces and groups; this returns how many there were,
        and `undo` takes the word back. Faces that were judged `together` count as a group does. Sightings
        of `identify` are enrolled, and give receipts.
        """
        given = _flat([sighting, *more])
        sightings = [each for each in given if isinstance(each, Sighting) and not isinstance(each, Found)]
        if not sightings:
            return self._archive.review.confirm(name, given, undo, together) if given else []
        if undo or len(sightings) < len(given):
            raise UsageError("Sightings of identify are confirmed apart from ids, and are taken back with remove.")
        receipts = confirm(
            clean_name(name), sightings, self._store, self._recogniser.judge, self._archive.judged().roster()
        )
        return receipts[0] if isinstance(sighting, Sighting) and not more else receipts

    def reject(self, name: str, *ids: Id | Iterable[Id], undo: bool = False) -> int:
        """Say that scanned faces or groups are not `name`, nor their near copies. Returns how many faces there were."""
        return self._archive.review.reject(name, _flat(ids), undo)

    def ignore(self, *ids: Id | Iterable[Id], undo: bool = False) -> int:
        """Leave scanned faces or groups out of every answer. Returns how many faces there were."""
        return self._archive.review.ignore(_flat(ids), undo)

    def scan(
        self,
        paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        *,
        again: bool = False,
        forget: bool = False,
        min_face: int = 0,
        executor: Executor | None = None,
        on_file: Callable[[ScanReport], object] = lambda _: None,
    ) -> ScanReport:
        """Remember every face in these folders and files, reading only what is new or changed, or all of it `again`.

        With `forget`, their faces are erased from the archive instead. `on_file` gets the report after each file.
        Faces under `min_face` pixels are left out, until a later scan asks for them.
        """
        return self._archive.scan(
            [paths] if isinstance(paths, str | os.PathLike) else [*paths], again, forget, min_face, executor, on_file
        )

    def find(
        self,
        *names: str,
        any: bool = False,
        possible: bool = False,
        unnamed: bool = False,
        like: Source | Photo | Sighting | None = None,
        top: int | None = None,
    ) -> list[Found]:
        """Scanned faces, with a row for each file that holds one. No photo is read but the one to be `like`.

        They are the matches of `names` in the files that show all of them, or `any` of them, and with no name those of
        everybody; or the `possible` ones instead. `unnamed` gives the rest in groups, the largest first. `like` gives
        the `top` faces that are most like the face or fragment in a photo or a row, the best first.
        """
        if bool(names or any or possible) + unnamed + (like is not None) > 1 or (top is not None and like is None):
            raise UsageError("Find people by name, or the unnamed, or the top faces like a photo: one of those.")
        if like is not None:
            return self._archive.like(like, LIKE_TOP if top is None else top)
        return self._archive.unnamed() if unnamed else self._archive.named(names, any, possible)

    def tag(self, found: Sequence[Found]) -> list[Sighting]:
        """Write the matches among rows of `find` as face tags, and withdraw this gallery's tags that no longer hold.

        Returns an `error` row for each photo whose tags could not be written.
        """
        return self._archive.tag(found)

    def identify(
        self,
        photos: Photos,
        *,
        cropped: bool = False,
        min_face: int = 0,
        top: int = TOP,
        closed_set: bool = False,
        false_match_rate: float | None = None,
        xmp: bool = False,
        allow_empty: bool = False,
        skip: Container[str] = (),
        executor: Executor | None = None,
        on_progress: Callable[[float], object] | None = None,
    ) -> Generator[Sighting, None, None]:
        """Yield a sighting for each face, and one for a photo that has none or cannot be read, in the order given.

        Each lists the `top` candidates. At most `false_match_rate` of strangers get `match`, by default 0.001. In a
        `closed_set` there are no strangers, and the best candidate is named. With `xmp`, each match is
        written to the photo's sidecar as a face tag. Sources in `skip` are left out. A gallery of nobody is an error,
        unless `allow_empty` asks for its faces as `unknown`, to be named with `confirm`.

        A face is left out if both sides of its box are shorter than `min_face` pixels.

        A clip tells `on_progress` what share has been read, and at its end gives a sighting for each track. Those of
        one `person` have one answer.
        """
        # Even a gallery that has been emptied has tags to withdraw.
        options, allow_empty = SearchOptions(closed_set, false_match_rate, top), allow_empty or (xmp and self.exists())
        run = self._identifier(options, cropped, min_face, executor, allow_empty)
        tag = partial(tag_matches, self._store, run.start.searcher.calibrated) if xmp else lambda *_: ()
        return run.photos(photos, _sources(skip), tag, on_progress)

    def identify_sets(
        self,
        sets: Iterable[Photos],
        *,
        cropped: bool = False,
        min_face: int = 0,
        top: int = TOP,
        closed_set: bool = False,
        false_match_rate: float | None = None,
        skip: Container[str] = (),
        executor: Executor | None = None,
    ) -> Generator[Sighting, None, None]:
        """Like `identify`, with one answer for each set: a folder, or a list of photos, of one person."""
        run = self._identifier(SearchOptions(closed_set, false_match_rate, top), cropped, min_face, executor)
        return run.sets(each(cast("Photos", sets)), _sources(skip))

    def identify_stream(
        self,
        frames: Iterable[Source],
        *,
        fps: float = 30,
        cropped: bool = False,
        top: int = TOP,
        closed_set: bool = False,
        false_match_rate: float | None = None,
    ) -> Generator[Sighting, None, None]:
        """Follow faces through any iterable of pictures, such as a camera's RGB arrays at `fps` frames a second.

        A face's answer comes as soon as it has settled, and again only if it becomes surer. Its last, with `ended`
        set, comes when its track ends and rests on everything seen of its `person` so far. All have the same `track`.
        """
        from partface.pipeline.stream import identify_stream  # Photos need no tracker.

        if isinstance(frames, str | bytes | os.PathLike) or getattr(frames, "shape", ())[2:] == (3,):
            raise UsageError("A stream is an iterable of frames. Give a file or a single picture to identify.")
        if not 0 < fps < math.inf:
            raise UsageError(f"fps is the number of frames in a second, and cannot be {fps}.")
        run = self._identifier(SearchOptions(closed_set, false_match_rate, top), cropped)
        return identify_stream(frames, fps, run.detector, self._index, run.options)

    def reconsider(self, sightings: Sequence[Sighting], *, top: int | None = None) -> list[Sighting]:
        """Decide faces that were found earlier against the gallery as it is now, without reading their photos.

        Each keeps the `closed_set` and `false_match_rate` that it was decided with, and unless it is given, the `top`.
        """
        if any(isinstance(row, Found) for row in sightings):
            raise UsageError("reconsider takes rows of identify. For scanned faces, call find again.")
        rows = [row if top is None else replace(row, options=replace(row.options, top=top)) for row in sightings]
        return list(self._archive.revise(self._index.answer(rows)))

    def group(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        """`partface.group`, for faces and tracks that were found earlier."""
        return group(encode(sightings, self._recogniser.method), self._recogniser.method)

    def grounds(self, sighting: Sighting, name: str) -> Grounds:
        """The terms of a sighting's score for one person, which `partface.explain` draws."""
        locator = self._recogniser.models.locator
        return self._index.use(partial(grounds, sighting, name, self._store, locator))

    def people(self) -> dict[str, int]:
        """Name -> number of faces, in the order of the names."""
        return self._store.people()

    def faces(self, name: str) -> list[StoredFace]:
        """One person's faces, oldest first."""
        return self._store.existing().faces(name)

    def face(self, face_id: int) -> Face:
        """An enrolled or scanned face with its pixels."""
        return self._store.existing().face(face_id)

    def remove(self, name: str, face: int | None = None, *, keep_faces: bool = False) -> int:
        """Erase a person, or the one enrolled face of theirs with this id. Returns how many faces went.

        With a person go all the scanned faces that are confirmed as or matched to them, unless `keep_faces`.
        """
        self.faces(name)
        removed = self._store.remove(name, face, () if keep_faces or face is not None else self._archive.faces_of(name))
        self._archive.forget()
        self._index.follow_removal()
        if face is not None:
            self._archive.review.settle()
        return removed

    def rename(self, old: str, new: str, *, merge: bool = False) -> None:
        """Give a person another name. Only with `merge` may it be somebody else's, who then gets their faces."""
        self._store.existing().rename(old, new, merge)

    def calibrate(
        self, photos: Photos, *, cropped: bool = False, on_sighting: Callable[[Sighting], object] | None = None
    ) -> int:
        """Set the method's threshold from at least 100 people who are not enrolled. Returns how many faces counted.

        Nothing of them is kept but a curve through their scores. `on_sighting` hears of each face and each failure.
        """
        now = self._people_now()
        return calibrate(photos, FaceDetector(self._recogniser, cropped), self._store, now, on_sighting)

    def forget_calibration(self) -> None:
        """Go back to the method's own threshold, or to none."""
        stored_calibration.forget(self._store.existing(), self._recogniser.method)

    def _people_now(self) -> Fitted:
        self._store.existing()
        if not (now := self._index.now()).snapshot.names:
            raise GalleryError(f"Nobody is enrolled in {self.path} yet. Enrol somebody first.")
        return now

    def _identifier(
        self,
        options: SearchOptions,
        cropped: bool,
        min_face: int = 0,
        executor: Executor | None = None,
        allow_empty: bool = False,
    ) -> Identifier:
        now = self._index.now() if allow_empty else self._people_now()
        now.searcher.check(options)
        detector = FaceDetector(self._recogniser, cropped, min_face, options.rate)
        return Identifier(detector, self._index, now, options, self._archive.revise, executor)

    def _enroll(
        self,
        entries: Iterable[albums.Entry | Receipt],
        detector: FaceDetector,
        force: bool,
        executor: Executor | None,
        on_receipt: Callable[[Receipt], object] | None,
        on_read: Callable[[], object],
    ) -> list[Receipt]:
        receipts, roster = [], self._archive.judged().roster()
        with serial_libraries(), self._store.kept_open():
            for receipt in enroll(entries, detector, self._store, roster, force, executor, on_read):
                receipts.append(receipt)
                if on_receipt:
                    on_receipt(receipt)
        self._archive.review.follow_clips({each.face: each.name for each in receipts if each.face and each.name})
        return receipts


def _flat(given: Iterable[Any]) -> list[Any]:
    """Values and lists of values, as one list."""
    return [
        each
        for some in given
        for each in (some if isinstance(some, Iterable) and not isinstance(some, str) else [some])
    ]


def _sources(skip: Container[str]) -> Container[str]:
    """A string is a container too, of every part of itself."""
    if isinstance(skip, str | os.PathLike):
        raise UsageError("skip takes the sources to leave out, such as a set of paths as strings, and not one path.")
    return skip
