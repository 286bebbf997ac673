"""The file itself: made privately, refused untouched, and failing clearly."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

from partface.errors import GalleryError
from partface.store import Store, StoredFace, database


def execute(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_only_a_write_creates_the_file(store, enrolment):
    assert (store.people(), store.enrolled("m", None).names, store.add([])) == ({}, [], [])
    for change in (lambda: store.remove("Ada"), lambda: store.rename("Ada", "Eve")):
        with pytest.raises(GalleryError, match="Nobody"):
            change()
    assert not store.exists()
    store.add([enrolment("Ada", 1)])
    assert list(files(store.path.parent)) == ["family.db"]
    assert store.path.stat().st_mode & 0o777 == 0o600


def test_an_empty_file_is_an_empty_gallery_and_becomes_private(store, enrolment):
    store.path.touch(0o644)
    assert (store.exists(), store.people(), store.path.read_bytes()) == (True, {}, b"")
    store.add([enrolment("Ada", 1)])
    assert store.path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["./:memory:", "file:a?mode=ro#100%41", "李 (1).db", os.fsdecode(b"\xe9.db")])
def test_any_path_is_a_file(tmp_path, monkeypatch, enrolment, name):
    monkeypatch.chdir(tmp_path)
    store = Store(name)
    monkeypatch.chdir("..")
    store.add([enrolment("Ada", 1)])
    assert list(files(tmp_path)) == [Path(name).name]


@pytest.mark.parametrize(
    "content", [b"\n", b"\xff\xd8\xff" * 3000, bytes(8192), b"SQLite format 3\0" + bytes(200)], ids=range(4)
)
def test_another_kind_of_file_is_refused_untouched(store, content):
    store.path.write_bytes(content)
    with pytest.raises(GalleryError, match="not a partface gallery"):
        Store(store.path)
    assert files(store.path.parent) == {"family.db": content}


def test_another_programs_database_keeps_its_unfinished_log(tmp_path):
    with closing(sqlite3.connect(tmp_path / "theirs")) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE people (name); INSERT INTO people VALUES ('Ada')")
        crashed = files(tmp_path)
    for name, content in crashed.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(GalleryError, match="not a partface gallery"):
        Store(tmp_path / "theirs")
    assert files(tmp_path) == crashed


def test_a_newer_gallery_is_refused_untouched(store, enrolment):
    store.add([enrolment("Ada", 1)])
    execute(store.path, f"PRAGMA user_version = {database.FORMAT + 1}")
    before = files(store.path.parent)
    for attempt in (lambda: Store(store.path), store.people, lambda: store.add([enrolment("Bob", 2)])):
        with pytest.raises(GalleryError, match="Upgrade partface"):
            attempt()
    assert files(store.path.parent) == before


def test_paths_that_cannot_be_a_gallery(tmp_path, enrolment, permissions_apply):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "locked").write_text("x")
    (tmp_path / "locked").chmod(0)
    for name, cause in {".": "not a file", "pipe": "not a file", "locked": "permissions", "no/a.db": "folder"}.items():
        with pytest.raises(GalleryError, match=cause):
            Store(tmp_path / name).add([enrolment("Ada", 1)])


def test_a_locked_gallery_says_so(store, enrolment, monkeypatch):
    store.add([enrolment("Ada", 1)])
    monkeypatch.setattr(database, "PATIENCE", 0)
    with closing(sqlite3.connect(store.path)) as db:
        db.execute("BEGIN EXCLUSIVE")
        with pytest.raises(GalleryError, match="locked by another program"):
            Store(store.path).people()
    assert store.people() == {"Ada": 1}


def test_a_full_disk_loses_nothing(store, enrolment, file_size_limit):
    store.add([enrolment("Ada", 0)], "m")
    more = [enrolment("Bob", number) for number in range(1, 40)]
    for room in (0, 5000, 60_000, store.path.stat().st_size + 20_000):
        with file_size_limit(room), pytest.raises(GalleryError, match="full or failing disk"):
            store.add(more, "m")
        assert store.people() == {"Ada": 1}
    store.add(more, "m")
    assert list(store.enrolled("m", None).read("number")) == list(range(40))


def test_a_cut_gallery_is_called_damaged(store, enrolment):
    store.add([enrolment("Ada", number) for number in range(9)], "m")
    os.truncate(store.path, store.path.stat().st_size // 2)
    with pytest.raises(GalleryError, match="damaged"):
        Store(store.path).people()


@pytest.mark.filterwarnings("error")
def test_damage_anywhere_gives_answers_or_a_clear_error(store, enrolment):
    store.add([enrolment(f"P{number % 3}", number) for number in range(6)], "m")
    store.set_calibration("m", {"threshold": 1.5})
    rng, content, refused = random.Random(0), store.path.read_bytes(), 0
    used = np.flatnonzero(np.frombuffer(content.replace(b"<face>", bytes(6)), np.uint8))
    for _ in range(int(os.environ.get("PARTFACE_FUZZ", 300))):
        mangled = bytearray(content)
        for _ in range(3):
            mangled[rng.choice(used)] = rng.randrange(256)
        store.path.write_bytes(mangled)
        for use in [
            Store.people,
            lambda store: store.faces("P1"),
            lambda store: store.face(2),
            lambda store: store.calibration("m"),
            lambda store: store.enrolled("m", lambda faces, count: ({} for _ in faces)).read("local"),
        ]:
            try:
                use(Store(store.path))
            except GalleryError as error:
                refused += "face from" not in str(error)
    assert refused > 100


def test_threads_write_and_read_one_new_file(store, enrolment):
    def work(number):
        store.add([enrolment(f"P{number % 5}", number)], "m")
        return number in list(store.enrolled("m", None).read("number"))

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(30)))
    assert store.people() == {f"P{number}": 6 for number in range(5)}


def test_threads_that_never_stop_reading_let_another_program_write(store, enrolment):
    store.add([enrolment("Ada", number) for number in range(300)], "m")
    enrolled = store.enrolled("m", None)
    program = "import sys, partface.store as s; s.database.PATIENCE = 10; s.Store(sys.argv[1]).rename('Ada', 'Eve')"
    writer = subprocess.Popen([sys.executable, "-c", program, store.path])

    def read(_):
        while writer.poll() is None:
            enrolled.read("local", np.arange(300))

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(read, range(16)))
    assert store.people() == {"Eve": 300}


def test_an_interrupted_change_is_undone_by_whoever_may_write(store, enrolment, permissions_apply):
    store.add([enrolment("Ada", number) for number in range(50)], "m")
    with closing(sqlite3.connect(store.path)) as db:
        db.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM faces; UPDATE crops SET data = x''")
        killed = files(store.path.parent)
    for name, content in killed.items():
        store.path.with_name(name).write_bytes(content)
    store.path.chmod(0o400)
    with pytest.raises(GalleryError, match="interrupted change"):
        Store(store.path).people()
    store.path.chmod(0o600)
    assert Store(store.path).people() == {"Ada": 50}
    assert list(files(store.path.parent)) == ["family.db"]


def test_format_1_stays_readable_and_writable(store, enrolment):
    execute(store.path, (Path(__file__).parent / "format-1.sql").read_text("utf-8"))
    assert store.people() == {"Ada": 1, "Zoe\u0308": 1}
    assert store.faces("Zo\xeb") == [StoredFace(3, "Zoe\u0308", "z.jpg", (10, 20, 30, 40), (640, 480))]
    assert store.faces_in(b"\1\2")[0].name == "Ada"
    assert store.calibration("m") == {"threshold": 1.5}
    cropped, detected = store.face(1), store.face(3)
    assert (cropped.pixels.tolist(), cropped.placement) == ([[[255, 0, 0], [0, 0, 255]]], None)
    assert (detected.inner, detected.placement.visible, detected.placement.confidence) == ((1, 0, 1, 1), 0.5, 0.75)
    assert (detected.placement.to_frame.tolist(), detected.placement.uncovered.sum()) == ([[1, 0, 2], [0, 1, 3]], 0)
    assert np.array(store.enrolled("m", None).read("vector")).tolist() == [[1, 2], [3, 4]]
    identity = store.identity()
    store.add([enrolment("Bob", 1)])
    store.remove("Ada")
    assert store.identity() == identity
    assert list(store.people()) == ["Bob", "Zoe\u0308"]


def test_sqlite_takes_the_address_of_a_windows_share(tmp_path):
    assert database.file_uri(PureWindowsPath(r"\\nas\home\a b#.db")) == "file:////nas/home/a%20b%23.db"
    assert database.file_uri(PureWindowsPath(r"C:\a.db")) == "file:///C:/a.db"
    # Elsewhere, two slashes are the root.
    sqlite3.connect(database.file_uri(PureWindowsPath(f"/{tmp_path}/a?.db")), uri=True).close()
    assert [path.name for path in tmp_path.iterdir()] == ["a?.db"]


def test_a_commit_goes_through_the_drive_s_cache_on_macos(store):
    with database.Database(store.path).writing() as db:
        assert db.execute("PRAGMA fullfsync").fetchone() == (1,)


@pytest.mark.parametrize("how", ["rename", "copy", "move"])
def test_a_change_shows_at_once_in_a_file_that_had_long_been_still(store, enrolment, tmp_path, monkeypatch, how):
    store.add([enrolment("Ada", 1)])
    (other := Store(tmp_path / "other.db")).add([enrolment("Bob", 1)])
    time.sleep(0.2)
    before = store.revision()
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", None)
        assert store.revision() == before
    if how == "rename":
        Store(store.path).rename("Ada", "Eve")
    else:
        (shutil.copy2 if how == "copy" else shutil.move)(other.path, store.path)
    time.sleep(0.2)
    assert store.revision() != before


def test_a_long_run_sees_changes_and_a_replaced_file_and_leaves_nothing_open(store, enrolment, tmp_path):
    store.add([enrolment("Ada", 1)])
    (other := Store(tmp_path / "other.db")).add([enrolment("Bob", 1)])
    with store.kept_open():
        assert store.names() == ["Ada"]
        Store(store.path).rename("Ada", "Eve")
        assert store.names() == ["Eve"]
        other.path.replace(store.path)
        assert store.names() == ["Bob"]
    assert store.path not in [link.resolve() for link in Path("/proc/self/fd").glob("*")]


def test_a_long_run_sees_a_copy_that_has_had_as_many_changes(store, enrolment, tmp_path):
    store.add([enrolment("Ada", 1)])
    (other := Store(tmp_path / "other.db")).add([enrolment("Bob", 1)])
    with store.kept_open():
        time.sleep(0.2)
        assert store.names() == ["Ada"]
        shutil.copy(other.path, store.path)
        assert store.names() == ["Bob"]
