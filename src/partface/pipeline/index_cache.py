"""What is held in memory of a gallery, as it is now, whoever has changed it."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from partface.forks import between_forks
from partface.library_threads import serial_libraries
from partface.methods.embedding import EmbeddingIndex, EmbeddingMethod
from partface.methods.protocol import Method
from partface.parallel import ordered_map
from partface.pipeline import stored_calibration
from partface.pipeline.register import Register
from partface.pipeline.roster import Roster
from partface.pipeline.search import Searcher
from partface.store import Snapshot, StaleError, Store
from partface.types import Face, Features, Sighting

Result = TypeVar("Result")

_WORTH_A_NOTICE = 200


class Fitted(NamedTuple):
    searcher: Searcher
    snapshot: Snapshot


def snapshot_for(store: Store, method: Method, earlier: Snapshot | None = None) -> Snapshot:
    """Everybody now enrolled, after encoding the faces that this method has not met."""

    def encode(faces: Iterable[Face], count: int) -> Iterable[Features]:
        if count >= _WORTH_A_NOTICE:
            logging.getLogger("partface").info("Preparing %s enrolled faces for %s.", f"{count:,}", method.name)
        return ordered_map(method.encode_enrolled, faces)

    return store.enrolled(method.fingerprint, encode, earlier)


class IndexCache:
    """Follows the store's revision. Not for tasks in the pool, which fitting uses.

    An embedding method's index and register are patched with the people who have changed, and any other method is
    fitted again. Either way, whoever has been removed leaves all of it at the first call that follows.
    """

    def __init__(self, store: Store, method: Callable[[], Method]) -> None:
        self._store, self._method = store, method
        self._lock = threading.RLock()
        self.forget()

    def now(self) -> Fitted:
        return self.use(Fitted)

    def use(self, action: Callable[[Searcher, Snapshot], Result]) -> Result:
        """Do something with the gallery as it is now, and do it again if a face is removed meanwhile."""
        return self._retrying(lambda: action(*self._fit()))

    def roster(self) -> Roster:
        """Of the gallery as it is now, for a method with measured thresholds."""
        method = self._method()
        assert isinstance(method, EmbeddingMethod) and method.encoder.space
        return Roster(self._retrying(self._registered), method.encoder.space)

    def read(self, action: Callable[[Snapshot], Result]) -> Result:
        """`use`, for what needs no searcher."""

        def attempt() -> Result:
            with self._lock:
                snapshot = self._caught_up()
            return action(snapshot)

        return self._retrying(attempt)

    def answer(self, rows: Sequence[Sighting]) -> list[Sighting]:
        return self.use(lambda searcher, _: searcher.answer(rows))

    def up_to_date(self, rows: Sequence[Sighting], since: Snapshot) -> Sequence[Sighting]:
        """The rows, decided now if they are not yet, or if a candidate has lost a face or their name since then."""
        waiting = any(row.faces and not row.candidates for row in rows)
        names = {candidate.name for row in rows for candidate in row.candidates}
        if names and not waiting and self._store.revision() != since.revision:
            waiting = not all(self._is_unharmed(name, since) for name in names)
        return self.answer(rows) if waiting else rows

    def forget(self) -> None:
        """Drop the features that are in memory."""
        with between_forks(), self._lock:
            self._snapshot: Snapshot | None = None
            self._searcher: Searcher | None = None
            self._register: Register | None = None

    def follow_removal(self) -> None:
        """Drop the features of the faces that have just been removed."""
        if (snapshot := self._snapshot) and not snapshot.uncached and isinstance(self._method(), EmbeddingMethod):
            self.read(lambda _: None)
        else:
            self.forget()  # Catching up would encode or read everybody again.

    def _is_unharmed(self, name: str, since: Snapshot) -> bool:
        person = since.names.index(name)
        start, end = np.searchsorted(since.person, [person, person + 1])
        return self._store.ids_of(name).issuperset(since.ids[start:end].tolist())

    def _retrying(self, action: Callable[[], Result]) -> Result:
        with between_forks(), serial_libraries():
            try:
                return self._store.retrying(action)
            except StaleError:
                self.forget()  # The file may have been replaced by a copy that lacks this method's features.
                return self._store.retrying(action)

    def _fit(self) -> Fitted:
        with self._lock:
            snapshot = self._caught_up()
            self._searcher = self._searcher or self._searcher_for(snapshot)
            return Fitted(self._searcher, snapshot)

    def _registered(self) -> Register:
        with self._lock:
            snapshot = self._caught_up()
            if len(snapshot.ids):  # A roster would take faces whose features have been lost for removed ones.
                snapshot.read("vector", snapshot.ids.argmax(0, keepdims=True))
            self._register = self._register or Register.of(snapshot)
            return self._register

    def _searcher_for(self, snapshot: Snapshot, index: EmbeddingIndex | None = None) -> Searcher:
        method = self._method()
        return Searcher(method, snapshot, stored_calibration.load(self._store, method, snapshot), index)

    def _caught_up(self) -> Snapshot:
        """Call it with the lock."""
        earlier, searcher, register = self._snapshot, self._searcher, self._register
        if earlier and earlier.revision == self._store.revision():
            return earlier
        self.forget()  # Whatever fails from here on, nothing stale is left.
        snapshot = snapshot_for(self._store, method := self._method(), earlier)
        if snapshot.changed is not None and isinstance(method, EmbeddingMethod):
            register = register and Register.of(snapshot, register)
            if searcher and searcher.names and isinstance(searcher.index, EmbeddingIndex):
                index = searcher.index.patched(snapshot, snapshot.changed)
                self._searcher = self._searcher_for(snapshot, index)
            self._register = register
        self._snapshot = snapshot
        return snapshot
