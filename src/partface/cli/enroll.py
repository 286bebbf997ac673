"""`partface enroll`."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import partface
from partface.cli import options
from partface.cli.cluster import executor_at
from partface.cli.terminal import count_inputs, notice, progress
from partface.errors import UsageError
from partface.report.rows import RowWriter
from partface.report.text import counted
from partface.types import Box, Receipt

_ALL_FIELDS = dict.fromkeys(["source", "status", "name", "face", "box", "reason"], 0)
_TABLE_FIELDS = {"status": 8, "name": 20, "source": 0, "reason": 0}
_OTHER_OUTCOMES = {
    "already_enrolled": "already enrolled",
    "skipped": "skipped",
    "no_face": "without a face",
    "error": "unreadable",
}


def enroll(
    gallery: options.GalleryArgument,
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH", help="A folder with a sub-folder for each person; or photos, with --name or --tags."
        ),
    ],
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Who is in all of the photos.")] = None,
    tags: Annotated[
        bool, typer.Option("--tags", help="Take the people from the face tags in the photos or their XMP sidecars.")
    ] = False,
    box: Annotated[
        str | None,
        typer.Option("--box", metavar="X,Y,W,H", help="Where the person is in one group photo, as identify prints it."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Take each photo's most prominent face, whoever it looks like.")
    ] = False,
    cropped: options.CroppedOption = False,
    min_face: options.MinFaceOption = 0,
    format: options.FormatOption = "table",
    method: options.MethodOption = None,
    network: options.NetworkOption = None,
    device: options.DeviceOption = "cpu",
    scheduler: options.SchedulerOption = None,
) -> None:
    """Add people's photos to a gallery, which is made if it is new.

    \b
      partface enroll family.db people/
      partface enroll family.db ada-1.jpg ada-2.heic --name Ada
      partface enroll family.db party.jpg --name Ada --box 310,95,80,104
      partface enroll family.db archive/ --tags

    Where a photo has several faces, the one that agrees with the person's other photos is taken. The table lists the
    photos that need a look, and the other formats list all. Enrolling a photo again changes nothing.
    """
    if tags and name is not None:
        raise UsageError("--tags takes the names from the photos, so leave out --name.")
    if tags and min_face:
        raise UsageError("--tags takes the faces that are tagged, whatever their size, so leave out --min-face.")
    if name is None and not tags and len(paths) > 1:
        raise UsageError(
            "Say who is in these photos with --name, or give one folder with a sub-folder for each person."
        )
    if box is not None and (name is None or len(paths) > 1 or Path(paths[0]).is_dir()):
        raise UsageError("--box picks one face in one photo, so give that photo and the person's --name.")
    people = partface.Gallery(gallery, method, network=network, device=device)
    if tags:
        add = partial(people.enroll_tagged, paths)
    elif name is None:
        add = partial(people.enroll_folder, paths[0], force=force, min_face=min_face)
    else:
        add = partial(
            people.enroll,
            name,
            paths if box is None else partface.Photo(paths[0], box=_box(box)),
            force=force,
            min_face=min_face,
        )
    with (
        executor_at(scheduler) as executor,
        progress("Enrolling", lambda: None if tags else count_inputs(paths)) as advance,
    ):
        writer = RowWriter(sys.stdout, format, _TABLE_FIELDS if format == "table" else _ALL_FIELDS)

        def show(receipt: Receipt) -> None:
            if format != "table" or receipt.face is None or receipt.reason:
                writer.write(receipt.to_dict())

        receipts = add(cropped=cropped, executor=executor, on_receipt=show, on_read=advance)
    notice(_summary(receipts))
    left_out = _without_a_face(receipts)
    if left_out:
        notice(f"No photo could be used for {', '.join(left_out[:10])}{' and others' * (len(left_out) > 10)}.")
    nothing_used = all(receipt.face is None for receipt in receipts)
    if left_out or nothing_used or any(receipt.status == "error" for receipt in receipts):
        raise typer.Exit(1)


def _box(text: str) -> Box:
    """As any of the formats prints one, with or without brackets and spaces."""
    if not (found := re.fullmatch(r"[\[(]?" + "[, ]+".join([r"(-?[0-9]{1,6})"] * 4) + r"[\])]?", text.strip())):
        raise UsageError(f"--box takes x, y, width and height in pixels, such as 310,95,80,104, and not {text!r}.")
    x, y, width, height = map(int, found.groups())
    return x, y, width, height


def _without_a_face(receipts: Sequence[Receipt]) -> list[str]:
    """An enrolled face's receipt has the gallery's spelling of a name, and any other has the caller's."""
    from partface.store import name_key

    names = {name_key(receipt.name): receipt.name for receipt in receipts if receipt.name}
    served = {name_key(receipt.name) for receipt in receipts if receipt.name and receipt.face is not None}
    return sorted(names[key] for key in names.keys() - served)


def _summary(receipts: Sequence[Receipt]) -> str:
    counts: Counter[str] = Counter(receipt.status for receipt in receipts)
    people = len({receipt.name for receipt in receipts if receipt.status == "enrolled"})
    done = f"Enrolled {counted(counts['enrolled'], 'face')} of {counted(people, 'person', 'people')}"
    others = [f"{counts[status]:,} {words}" for status, words in _OTHER_OUTCOMES.items() if counts[status]]
    return "; ".join([done, *others]) + "."
