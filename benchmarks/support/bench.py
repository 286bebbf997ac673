"""The inputs of a run, each made once: the suites as folders, and galleries of them."""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import partface
from benchmarks.support import arcface
from benchmarks.support.suites import SUITES, Suite

Size = TypeVar("Size")

PEER = "the ArcFace script"
PROGRAM = Path(sys.executable).with_name("partface")


def leaders(sightings: Iterable[partface.Sighting]) -> list[tuple[str, str]]:
    """Each sighting's source and best candidate."""
    return [(row.source, row.candidates[0].name if row.candidates else "") for row in sightings]


def output(*command: object) -> str:
    """What a program prints. If it fails, so does the benchmark."""
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise RuntimeError(f"{command[:3]} failed:\n{done.stderr}")
    return done.stdout


@dataclass
class Bench:
    data: Path
    scratch: Path
    method: str
    small: bool
    _suites: dict[str, Suite] = field(default_factory=dict)

    def size(self, full: Size, small: Size) -> Size:
        return small if self.small else full

    def folder(self, name: str, files: Iterable[Path] = ()) -> Path:
        """A scratch folder with copies of these files or folders."""
        (folder := self.scratch / name).mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copytree(file, folder / file.name, dirs_exist_ok=True) if file.is_dir() else shutil.copy(
                file, folder
            )
        return folder

    def suite(self, name: str) -> Suite:
        if name not in self._suites:
            suite = Suite(self.folder(f"{name}/people"), self.folder(f"{name}/probes"), {})
            SUITES[name](suite, self.data, self.size(None, 6))
            self._suites[name] = suite
        return self._suites[name]

    def gallery(self, name: str = "whole") -> Path:
        """The gallery of a suite of uncropped photos, enrolled with the run's method. Copy it before changing it."""
        if not (path := self.scratch / f"{name}.db").exists():
            self.partface("enroll", path, self.suite(name).people)
        return path

    def partface(self, *arguments: object) -> str:
        """Run our command line with the run's method."""
        return output(PROGRAM, *arguments, "--method", self.method)

    def peer(self, *arguments: object) -> str:
        """Run the ArcFace script, which has the same command line."""
        return output(sys.executable, arcface.__file__, *arguments)
