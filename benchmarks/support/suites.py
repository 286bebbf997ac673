"""Galleries and probes with known answers, as folders that are made from the public data sets."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from partface.evaluation import damage
from partface.evaluation.photos import Photos, people_in
from partface.evaluation.trials import Settings

FRAGMENTS_OF_EACH, STRANGERS_OF_COHORT = 6, 60


class Suite(NamedTuple):
    people: Path
    """A sub-folder for each person."""
    probes: Path
    truth: dict[str, str | None]
    """A probe's file name -> who it shows, or None for a stranger."""

    def photos(self) -> list[Path]:
        return sorted(self.probes.iterdir())

    def share_right(self, answers: Iterable[tuple[str | Path, str]]) -> float:
        """Of the enrolled people's probes among (probe, name) answers, the share that got the right name."""
        answers = {(Path(probe).name, name) for probe, name in answers if self.truth[Path(probe).name]}
        return sum(self.truth[probe] == name for probe, name in answers) / len(dict(answers))

    def enroll(self, name: str, files: Iterable[Path | np.ndarray]) -> None:
        for number, file in enumerate(files):
            _put(file, self.people / name, number)

    def probe(self, name: str | None, files: Iterable[Path | np.ndarray]) -> None:
        for file in files:
            self.truth[_put(file, self.probes, len(self.truth)).name] = name


def _put(file: Path | np.ndarray, folder: Path, number: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(file, Path):
        return shutil.copyfile(file, folder / f"{number:04d}{file.suffix}")
    Image.fromarray(file).convert("L").save(path := folder / f"{number:04d}.png")
    return path


def _people(folder: Path, most: int | None) -> dict[str, list[Path]]:
    return people_in(Settings(folder, people=most), fewest=1)


def whole(suite: Suite, data: Path, most: int | None) -> None:
    """Half of each person's photos of LFW are enrolled. The other half and the strangers are probes."""
    for name, photos in _people(data / "lfw/benchmark", most).items():
        suite.enroll(name, photos[: len(photos) // 2])
        suite.probe(name, photos[len(photos) // 2 :])
    for photos in _people(data / "lfw/strangers", most).values():
        suite.probe(None, photos)


def i2c(suite: Suite, data: Path, most: int | None) -> None:
    """Grey crops of LFW, and fragments of each person's last photo and of the strangers."""
    rng, crops = np.random.default_rng(0), Photos(Settings(data / "lfw/benchmark"))

    def fragment(photo: Path) -> np.ndarray:
        transform, size, _ = damage.fragment(rng)
        return crops.view(photo, transform, size)

    for name, (*enrolled, last) in _people(data / "lfw/benchmark", most).items():
        suite.enroll(name, crops.portraits(enrolled))
        suite.probe(name, (fragment(last) for _ in range(FRAGMENTS_OF_EACH)))
    for photos in _people(data / "lfw/strangers", most).values():
        suite.probe(None, map(fragment, photos))


def grouping(suite: Suite, data: Path, most: int | None) -> None:
    """Every second person of CFP, among strangers from FairFace. Nobody is enrolled."""
    for name, photos in list(_people(data / "cfp/benchmark", None).items())[::2][:most]:
        suite.probe(name, photos)
    for photos in _people(data / "fairface/benchmark", most).values():
        suite.probe(None, photos[: most or STRANGERS_OF_COHORT])


SUITES = {make.__name__: make for make in (whole, i2c, grouping)}
"""Each fills an empty suite from the data's folder, with at `most` so many people of each data set."""
