"""The folder of public data sets, which both benchmark programs take."""

import argparse
import os
from pathlib import Path

_LAYOUT = "docs/speed.md says how to lay it out"


def _folder(text: str) -> Path:
    if not (path := Path(text).expanduser()).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder; {_LAYOUT}")
    return path.resolve()


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=_folder, metavar="DATA", help=f"the folder of data sets; {_LAYOUT}")


def use_networks(data: Path) -> None:
    """Have partface and the ArcFace script, here and in child processes, take their networks from the folder."""
    os.environ["PARTFACE_MODELS"] = str(data / "models")
