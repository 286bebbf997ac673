"""`partface find`."""

import os
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

import partface
from partface.cli import options
from partface.cli.terminal import notice
from partface.errors import UsageError
from partface.report.rows import FoundWriter
from partface.report.text import counted, file_name, plain
from partface.types import Found

_AND = " and "


def find(
    gallery: options.GalleryArgument,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Whom to find. Without any, everybody.")
    ] = None,
    any_of: Annotated[bool, typer.Option("--any", help="Files that show any NAME, and not only all of them.")] = False,
    possible: Annotated[
        bool, typer.Option("--possible", help="The possible faces, which want a look, instead.")
    ] = False,
    like: Annotated[
        str | None, typer.Option("--like", metavar="PHOTO", help="The faces most like the face or fragment in PHOTO.")
    ] = None,
    top: Annotated[int | None, typer.Option("--top", metavar="K", help="How many for --like.  [default: 20]")] = None,
    unnamed: Annotated[bool, typer.Option("--unnamed", help="The faces without a name, gathered by person.")] = False,
    format: Annotated[
        Literal["table", "jsonl", "csv", "paths"], typer.Option("--format", help="paths prints each file once.")
    ] = "table",
    link: Annotated[
        Path | None,
        typer.Option("--link", metavar="DIR", file_okay=False, help="Keep a folder of links for each person."),
    ] = None,
    sheet: Annotated[
        Path | None, typer.Option("--sheet", metavar="DIR", file_okay=False, help="Draw contact sheets with the ids.")
    ] = None,
    xmp: Annotated[bool, typer.Option("--xmp", help="Write each match as a face tag in an XMP sidecar.")] = False,
    method: options.MethodOption = None,
    device: options.DeviceOption = "cpu",
) -> None:
    """Find scanned faces by name or by a picture, or the unnamed.

    \b
      partface find family.db --unnamed --sheet sheets/
      partface find family.db Ada Tony --format paths
      partface find family.db --like torn-photo.jpg

    The rows are those of identify, with the ids that confirm, reject and ignore take.
    """
    if link and (like or possible):
        raise UsageError(
            "--link keeps each person's matches or each unnamed group, so leave out --like and --possible."
        )
    people = partface.Gallery(gallery, method, device=device)
    found = people.find(*names or (), any=any_of, possible=possible, unnamed=unnamed, like=like, top=top)
    files = dict.fromkeys(row.source for row in found)
    if format != "paths":
        FoundWriter(sys.stdout, format).write(found)
    elif sys.stdout.isatty():
        sys.stdout.writelines(f"{plain(path)}\n" for path in files)
    else:  # For other programs each is exact, but for a line break, which would make two of it.
        sys.stdout.buffer.writelines(os.fsencode(plain(path) if "\n" in path else path) + b"\n" for path in files)
    groups = f", in {counted(len({row.group for row in found}), 'group')}" * unnamed
    notice(f"{counted(len({row.id for row in found}), 'face')} in {counted(len(files), 'file')}{groups}.")
    if link:
        _link(link, found, [*people.people()], names or [], unnamed, any_of)
    if sheet:
        from partface.report.face_sheets import draw_sheets

        notice(f"Drew {counted(draw_sheets(people, found, sheet, ranked=like is not None), 'sheet')} in {sheet}.")
    failures = people.tag(found) if xmp else []
    for failure in failures:
        notice(f"{failure.source}: {failure.error}")
    if failures:
        raise typer.Exit(1)


def _link(
    root: Path, found: Sequence[Found], people: Sequence[str], asked: Sequence[str], unnamed: bool, any_of: bool
) -> None:
    """The folders of people who were not asked for stay as they are. Photos of people together get their own."""
    from partface.archive.find import person_meant
    from partface.archive.links import keep_links

    names = sorted({person_meant(name, people) for name in asked})
    wanted, folders = defaultdict(set), {file_name(name) for name in people}
    joint = {each.name for each in root.glob(f"*{_AND}*") if {*each.name.split(_AND)} <= folders}
    if len(names) > 1 and not any_of:
        wanted[file_name(_AND.join(map(file_name, names)))] = {row.source for row in found}
        keep_links(root, wanted, folders | joint)
        return
    for row in found:
        if row.name or row.group != f"g{row.id}":  # A folder for each lone face would bury the groups.
            wanted[file_name(row.name or row.group or "")].add(row.source)
    renewed = () if unnamed else names or people
    keep_links(root, wanted, joint | {file_name(name) for name in people if name not in renewed})
