"""The SQLite file: its transactions, and what its failures mean to a user.

Each transaction has its own connection. That costs a fraction of a millisecond, and leaves nothing to share between
threads, to close, or to go stale when the file is replaced. Only a run over many photos keeps some open for reading.
The journal is a rollback journal, so that a gallery at rest is one file, can be read in a read-only folder, and has no
log in which removed faces linger.
"""

import logging
import os
import sqlite3
import stat
import threading
import time
import uuid
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any, TypeVar, cast
from urllib.parse import quote_from_bytes

from partface.errors import GalleryError, PartfaceError
from partface.forks import between_forks
from partface.store.locks import read_lock
from partface.store.schema import APPLICATION_ID, FORMAT, MIGRATIONS, SCHEMA

MEMORY = ":memory:"
"""The path of a gallery that has no file."""
PATIENCE = 60.0
"""Seconds to wait for another program's transaction."""
_FINE_TICK, _COARSE_TICK = 0.1, 2.5
"""Seconds within which two writes may get one time: on disks that keep fractions of a second, and on the rest."""

Result = TypeVar("Result")

_creating, _lending = threading.Lock(), threading.Lock()


class UnwritableError(GalleryError):
    """The gallery is sound, but cannot be changed now."""


class Database:
    """A gallery's path, checked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.absolute()
        self._answers: dict[object, tuple[tuple[int, ...], Any]] = {}
        self._idle: deque[tuple[object, sqlite3.Connection]] = deque()
        """Connections between two reads, each with the process that opened it and the file's `_marks` then."""
        self._runs = 0

    def exists(self) -> bool:
        """Whether the file is there. Refuses one that is not a gallery, before SQLite can repair or log to it."""
        with self._explained():
            try:
                status = self._file.stat()
            except FileNotFoundError:
                return False
            if not stat.S_ISREG(status.st_mode):
                raise GalleryError(f"{self.path} is not a file. A gallery is one file, such as family.db.")
            if status.st_size:
                self._peek()
        return True

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view. A missing or empty file reads as a gallery of nobody."""
        with self._explained():
            if self.is_there():
                with read_lock(self._file), self._reader() as db:
                    if self._begin(db, write=False):
                        yield db
                        return
            with closing(sqlite3.connect(":memory:")) as db:
                _create_tables(db)
                yield db

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """For a run that looks up every photo, where reading the schema each time would cost more than the query."""
        with between_forks(), _lending:
            self._runs += 1
        try:
            yield
        finally:
            with between_forks(), _lending:
                self._runs -= 1
                while self._idle:
                    self._idle.pop()[1].close()

    def polled(self, query: Callable[[sqlite3.Connection], Result]) -> Result:
        """The answer of a query that is put for every photo. It is read again only if the file may have changed."""
        stamp, known = self._stamp(), self._answers.get(query)
        if known and known[0] == stamp:
            return cast("Result", known[1])
        with self.reading() as db:
            answer = query(db)
        if stamp:
            self._answers[query] = stamp, answer
        return answer

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on the disk when the block ends. The first creates the file."""
        with self._explained():
            # Closing any descriptor of a file drops the process's locks on it, so no thread may be ahead of this.
            with _creating:
                if not self.is_there():
                    os.close(os.open(self._file, os.O_CREAT | os.O_WRONLY, 0o600))
            with closing(self._connect()) as db:
                self._begin(db, write=True)
                _migrate(db)
                yield db
                db.commit()

    def damaged(self, sign: object) -> GalleryError:
        """The error for a file whose contents make no sense."""
        return GalleryError(f"The gallery {self.path} is damaged ({sign}). Restore a backup, or enrol into a new one.")

    def is_there(self) -> bool:
        return self._file.exists()

    @contextmanager
    def _reader(self) -> Iterator[sqlite3.Connection]:
        # SQLite keeps its pages while the file's count of changes stays, which a copy over the file may share.
        now = os.getpid(), _marks(self._file.stat()) if self._runs and self._file.exists() else ()
        with _lending:
            opened, db = self._idle.popleft() if self._idle else (0, None)
        if db is None or opened != now:
            if db:
                db.close()
            db = self._connect()
        with ExitStack() as ending:
            ending.callback(db.close)
            yield db
            db.rollback()
            with _lending:
                if self._runs:
                    self._idle.append((now, db))
                    ending.pop_all()

    def _stamp(self) -> tuple[int, ...] | None:
        """What any later write would change. There is none while the last write is too recent to tell from the next."""
        with suppress(OSError, ValueError):
            now, status = time.time(), self._file.stat()
            if now - max(status.st_mtime, status.st_ctime) > (_FINE_TICK if status.st_mtime % 1 else _COARSE_TICK):
                return _marks(status)
        return None

    def _uri(self) -> str:
        return f"{file_uri(self._file)}?"

    def _connect(self, mode: str = "mode=rw") -> sqlite3.Connection:
        # SQLite falls back to reading where it may not write. It cannot be interrupted while it waits, hence 1 s.
        db = sqlite3.connect(self._uri() + mode, uri=True, timeout=1, isolation_level=None, check_same_thread=False)
        db.execute("PRAGMA secure_delete = ON")
        db.execute("PRAGMA fullfsync = ON")  # On macOS, a plain sync leaves the data in the drive's cache.
        db.execute("PRAGMA trusted_schema = OFF")
        # Otherwise faces may spill into temporary files on another disk.
        db.execute("PRAGMA temp_store = MEMORY")
        return db

    def _begin(self, db: sqlite3.Connection, write: bool) -> bool:
        """Wait for the lock, and say whether the file has its tables yet."""
        deadline, attempts = time.monotonic() + PATIENCE, 0
        while True:
            try:
                if write:
                    # EXTRA also waits for the journal's removal, which is what commits.
                    db.execute("PRAGMA synchronous = EXTRA")
                    if _is_blank(db):
                        self._initialise(db)
                db.execute("BEGIN EXCLUSIVE" if write else "BEGIN")
                if _is_blank(db):
                    return False
                self._check_format(db)
                return True
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                db.rollback()
                if (attempts := attempts + 1) == 2:
                    logging.getLogger("partface").info("Waiting for another program to finish with %s.", self.path)

    def _initialise(self, db: sqlite3.Connection) -> None:
        # These two only work before the first lock for writing, and the second takes it.
        db.execute("PRAGMA page_size = 8192")
        db.execute("BEGIN")
        db.execute("PRAGMA auto_vacuum = FULL")
        if _is_blank(db):
            self._make_private()
            _create_tables(db)
            db.commit()
        db.rollback()

    def _make_private(self) -> None:
        # Only its owner may change a file's mode, and some memory cards and network drives have none.
        with suppress(PermissionError):
            self._file.chmod(0o600)

    def _peek(self) -> None:
        with closing(self._connect("immutable=1")) as db:
            try:
                self._check_format(db)
            except sqlite3.DatabaseError as error:
                # Without a lock or the journal, a file in the middle of a write looks damaged.
                if _code(error) != sqlite3.SQLITE_CORRUPT:
                    raise

    def _check_format(self, db: sqlite3.Connection) -> None:
        if scalar(db, "PRAGMA application_id") != APPLICATION_ID:
            raise self._foreign()
        if (found := scalar(db, "PRAGMA user_version")) > FORMAT:
            raise GalleryError(
                f"{self.path} is from a newer partface (format {found}; this one reads {FORMAT}). Upgrade partface."
            )

    def _foreign(self) -> GalleryError:
        return GalleryError(f"{self.path} is not a partface gallery, and was left as it is. Choose another path.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with between_forks():
                yield
        except PartfaceError:
            raise
        except FileNotFoundError as error:
            raise GalleryError(f"Cannot create the gallery {self.path}: its folder does not exist.") from error
        except OSError as error:
            raise UnwritableError(f"Cannot use the gallery {self.path}: {error.strerror}.") from error
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            # SQLite has no checksums, so damage within a row shows as a value that makes no sense.
            raise self.damaged(error) from error

    def _explain(self, error: sqlite3.DatabaseError) -> GalleryError:
        gallery = f"The gallery {self.path}"
        match _code(error):
            case sqlite3.SQLITE_NOTADB:
                return self._foreign()
            case sqlite3.SQLITE_BUSY:
                return UnwritableError(f"{gallery} is locked by another program. Close that, and try again.")
            case sqlite3.SQLITE_READONLY if error.sqlite_errorcode == sqlite3.SQLITE_READONLY_ROLLBACK:
                return GalleryError(f"{gallery} has an interrupted change to undo. Open it once with write access.")
            case sqlite3.SQLITE_READONLY:
                return UnwritableError(f"{gallery} or its folder is read-only, so it cannot be changed.")
            case sqlite3.SQLITE_CANTOPEN:
                return UnwritableError(
                    f"{gallery} cannot be opened. Check its permissions and its folder's free space."
                )
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                return UnwritableError(
                    f"{gallery} is on a full or failing disk ({error}). It holds all that it did before this step: "
                    "free some space, and try again."
                )
        return self.damaged(error)


class MemoryDatabase(Database):
    """One that all this process's threads share, and that lasts as long as this object."""

    def __init__(self) -> None:
        super().__init__(Path(MEMORY))
        self._file = Path(f"/{uuid.uuid4().hex}")
        keeper = sqlite3.connect(self._uri(), uri=True, check_same_thread=False)
        weakref.finalize(self, keeper.close)

    def exists(self) -> bool:
        return True

    def is_there(self) -> bool:
        return True

    def _uri(self) -> str:
        return f"file:/{self._file.name}?vfs=memdb&"

    def _make_private(self) -> None:
        """It is already."""


def file_uri(file: PurePath) -> str:
    """SQLite takes no host, so the server of a Windows share goes into the path."""
    name = quote_from_bytes(os.fsencode(file.as_posix()), safe="/:")
    return f"file://{name}" if name.startswith("/") else f"file:///{name}"


def scalar(db: sqlite3.Connection, query: str, *values: object) -> int:
    """The one number that a query gives, or 0 if it gives no row."""
    row = db.execute(query, values).fetchone()
    return int(row[0]) if row else 0


def _marks(status: os.stat_result) -> tuple[int, ...]:
    """They differ once a file has been written to or replaced."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _is_blank(db: sqlite3.Connection) -> bool:
    return not scalar(db, "PRAGMA schema_version")


def _create_tables(db: sqlite3.Connection) -> None:
    for statement in SCHEMA:
        db.execute(statement)
    _migrate(db)


def _migrate(db: sqlite3.Connection) -> None:
    for format in range(scalar(db, "PRAGMA user_version") + 1, FORMAT + 1):
        for statement in MIGRATIONS[format]:
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {format}")


def _code(error: sqlite3.Error) -> int:
    """SQLite's primary result code; 0 for an error raised by Python's own module, as on text that is not UTF-8."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
