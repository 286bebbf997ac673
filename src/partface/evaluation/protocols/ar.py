"""`ar`: Hu et al.'s second experiment, for those who hold the AR Face Database."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from partface.detection.crops import resized
from partface.errors import MediaError, UsageError
from partface.evaluation.photos import PORTRAIT_SIDE, Photos, in_grey
from partface.evaluation.trials import Experiment, Probe, Settings, Trial
from partface.media.formats import local_file
from partface.media.inputs import walk
from partface.media.pictures import read_picture
from partface.types import Pixels

PEOPLE = 100
GALLERY = range(1, 8)
DISGUISES = {"sunglasses": (range(8, 11), 0.8), "scarf": (range(11, 14), 0.6)}
"""The photos' numbers, and roughly how much of the face they show."""
RAW_PLANES = (3, 576, 768)
_NAME = re.compile(r"([mwf])-(\d+)-(\d+)\.\w+", re.IGNORECASE)


def ar(settings: Settings) -> Experiment:
    """The first fifty men and fifty women, on their first visit: seven photos enrolled, six disguised."""
    found = _numbered(settings.data)
    complete = [person for person in sorted(found) if set(range(1, 14)) <= found[person].keys()]
    wanted = settings.people or PEOPLE
    men, women = ([person for person in complete if person[0] == sex] for sex in "mw")
    people = {
        f"{sex}-{number:03d}": found[sex, number] for sex, number in men[: -(-wanted // 2)] + women[: wanted // 2]
    }
    if len(people) < 2:
        raise UsageError(f"AR needs two people with photos 1 to 13, named like m-001-01.bmp. {settings.data} has not.")
    photos = Photos(settings, _read)
    gallery = {name: [photos.whole(files[number], _prepare) for number in GALLERY] for name, files in people.items()}
    probes = [
        Probe(photos.whole(files[number], _prepare), name, disguise, visible)
        for disguise, (numbers, visible) in DISGUISES.items()
        for name, files in people.items()
        for number in numbers
    ]
    placed_by = photos.placed_by(files[number] for files in people.values() for number in range(1, 14))
    return Experiment([Trial(gallery, probes)], {"chosen_people": list(people), "placed_by": placed_by})


def _numbered(folder: Path) -> dict[tuple[str, int], dict[int, Path]]:
    """(m or w, the person's number) -> the photo's number -> its file."""
    found: dict[tuple[str, int], dict[int, Path]] = defaultdict(dict)
    for file in walk([folder]):
        path = Path(file.path)
        if (name := _NAME.fullmatch(path.name)) and (file.kind == "picture" or path.suffix.lower() == ".raw"):
            found[name[1].lower().replace("f", "w"), int(name[2])][int(name[3])] = path
    return found


def _read(photo: Path) -> Pixels:
    if photo.suffix.lower() != ".raw":
        return read_picture(photo)
    size = int(np.prod(RAW_PLANES))
    with local_file(str(photo)) as file:
        content = file.read(size + 1)
    if len(content) != size:
        raise MediaError(f"not one of AR's raw files, which have {size:,} bytes")
    return np.ascontiguousarray(np.frombuffer(content, np.uint8).reshape(RAW_PLANES).transpose(1, 2, 0))


def _prepare(portrait: Pixels) -> Pixels:
    return in_grey(resized(portrait, (PORTRAIT_SIDE, PORTRAIT_SIDE)))
