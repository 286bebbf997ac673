"""The command line. Commands import what is heavy inside their bodies, so that `--help` is quick."""

import gc
import io
import logging
import os
import sys
import warnings
from typing import Annotated

import typer

from partface.cli import (
    calibrate,
    demo,
    detect,
    enroll,
    evaluate,
    find,
    group,
    identify,
    models,
    people,
    review,
    scan,
    serve,
    verify,
)
from partface.cli.terminal import NoticeHandler, notice
from partface.errors import PartfaceError, UsageError

_INTERRUPTED = 130
_OBJECTS_PER_COLLECTION = 50_000
"""At the usual 700, a tenth of a short run goes on searching freshly imported modules for garbage."""

# Rich's help would take longer to import than all the rest.
app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(demo.demo)
app.command()(scan.scan)
app.command()(find.find)
app.command()(review.confirm)
app.command()(review.reject)
app.command()(review.ignore)
app.command()(enroll.enroll)
app.command()(identify.identify)
app.command()(verify.verify)
app.command()(group.group)
app.command()(detect.detect)
app.command("list")(people.list_people)
app.command()(people.remove)
app.command()(people.rename)
app.command()(calibrate.calibrate)
app.command()(serve.serve)
app.command()(models.models)
app.command()(evaluate.evaluate)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("partface", version("partface"))
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100})
def partface(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")] = False,
) -> None:
    """Say who is in a photo, a set of photos or a video, even when only part of the face shows.

    \b
      partface scan family.db archive/           remember every face
      partface find family.db --unnamed          the groups that need a name
      partface confirm family.db Ada g17-3fa9c   name one
      partface find family.db Ada                all her photos

    \b
      partface enroll family.db people/          a sub-folder of photos for each person
      partface identify family.db photos/        a row for each face

    Rows go to stdout, and progress and notices to stderr. The exit status is 0 when done, 1 if some input or the
    gallery could not be used, and 2 for a wrong call.
    """


def main() -> None:
    """The `partface` program."""
    # Our own pool uses the cores. This spares BLAS starting threads that would never be given work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    warnings.filterwarnings("ignore", module="PIL")  # Of damaged metadata in pictures that decode well.
    log = logging.getLogger("partface")
    log.handlers = [NoticeHandler()]
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Rows in a file are UTF-8 on every system.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        app(prog_name="partface")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            os._exit(_INTERRUPTED)  # Rows and faces are written as they come, so running tasks need not be waited for.
        raise
    except (PartfaceError, OSError) as error:
        notice(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
