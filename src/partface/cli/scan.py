"""`partface scan`."""

import sys
from os.path import abspath
from typing import Annotated

import typer

import partface
from partface.cli import options
from partface.cli.cluster import executor_at
from partface.cli.terminal import count_inputs, notice, progress
from partface.report.rows import RowWriter
from partface.report.text import counted
from partface.types import ScanReport


def scan(
    gallery: options.GalleryArgument,
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Folders, photos or clips.")],
    again: Annotated[
        bool, typer.Option("--again", help="Read every file, which also brings back the faces of removed people.")
    ] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Erase the faces under PATH from the archive.")] = False,
    min_face: options.MinFaceOption = 0,
    format: options.FormatOption = "table",
    method: options.MethodOption = None,
    device: options.DeviceOption = "cpu",
    scheduler: options.SchedulerOption = None,
) -> None:
    """Remember every face under some folders, for find.

    Only files that are new or changed are read, and none is ever changed. The gallery is made if it is new. The rows
    are the files that could not be read.
    """
    people = partface.Gallery(gallery, method, device=device)
    if forget:
        report = people.scan(paths, again=again, forget=True)
        notice(f"Forgot {counted(report.dropped, 'file')}, and erased {counted(report.faces, 'face')}.")
        raise typer.Exit(not report.dropped)
    _ = people.method  # Its networks may show bars of their own as they are fetched.
    with executor_at(scheduler) as executor, progress("Scanning", lambda: count_inputs(paths)) as advance:
        report = people.scan(paths, again=again, min_face=min_face, executor=executor, on_file=lambda _: advance())
    rows = [{"source": path, "status": "error", "error": error} for path, error in report.errors.items()]
    RowWriter(sys.stdout, format, dict.fromkeys(["source", "status", "error"], 0)).write(*rows)
    for folder in report.missing:
        notice(f"{folder} is missing or empty, so it is remembered as it was. If it is gone for good, use --forget.")
    notice(_summary(report))
    if report.errors or not (report.read or report.unchanged) or {*map(abspath, paths)} & {*report.missing}:
        raise typer.Exit(1)


def _summary(report: ScanReport) -> str:
    others = {"unchanged": report.unchanged, "moved or deleted": report.dropped, "with an error": len(report.errors)}
    done = f"Read {counted(report.read, 'file')} and added {counted(report.faces, 'face')}"
    return "; ".join([done, *(f"{count:,} {words}" for words, count in others.items() if count)]) + "."
