"""A data set's own table of where the eyes, nose and mouth are in each photo."""

import math
import unicodedata
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from partface.errors import UsageError
from partface.media.tables import Line, Table, column_name, find_table, read_lines
from partface.types import Array

COLUMNS = [f"{part}_{axis}" for part in ("left_eye", "right_eye", "nose", "left_mouth", "right_mouth") for axis in "xy"]
_NO_MORE = 1 + len(COLUMNS)
"""With just a path and ten numbers no column can be missing, whatever they are called."""


def read_landmarks(path: Path) -> dict[Path, Array]:
    """A photo's `path_key` -> (5, 2) eyes, nose and mouth corners."""
    marks: dict[Path, Array] = {}
    with closing(read_lines(path)) as lines:
        table = find_table(lines, lambda columns: _has_our_names(columns) or len(set(columns) - {""}) == _NO_MORE)
        if table is None:
            raise UsageError(f"{path} needs a heading with photo, {', '.join(COLUMNS)}. Mend it, or move it away.")
        named = _has_our_names(table.columns)
        places = {name: _place(table, name) if named else place for place, name in enumerate(COLUMNS, 1)}
        photo_at = table.columns.index("photo") if "photo" in table.columns else 0
        if photo_at in places.values():
            raise table.heading.fault("the heading needs a column called photo.")
        for line, cells in table.rows:
            if len(cells) < len(table.columns) or any(cells[len(table.columns) :]):
                raise line.fault(f"this row has {len(cells)} cells, and the heading has {len(table.columns)}.")
            line.check_spelling(photo := cells[photo_at].strip(), path.parent)
            points = np.reshape([_number(cells[at], name, line, table) for name, at in places.items()], (5, 2))
            if not np.array_equal(marks.setdefault(path_key(path.parent / photo), points), points):
                raise line.fault(f"an earlier row has other landmarks for {photo}.")
    return marks


def path_key(path: Path) -> Path:
    """The same however a system writes its separators and composes its accents."""
    return Path(unicodedata.normalize("NFC", str(path).replace("\\", "/")))


def _has_our_names(columns: Sequence[str]) -> bool:
    return any(column_name(name) in columns for name in COLUMNS)


def _place(table: Table, name: str) -> int:
    if (count := table.columns.count(column_name(name))) != 1:
        raise table.heading.fault(f"the heading needs one column called {name}, and has {count or 'none'}.")
    return table.columns.index(column_name(name))


def _number(text: str, name: str, line: Line, table: Table) -> float:
    # Where the comma is the decimal mark, spreadsheets separate cells by something else.
    with suppress(ValueError):
        if math.isfinite(number := float(text if table.separator == "," else text.replace(",", "."))):
            return number
    raise line.fault(f"{name} is {text!r}, and must be a number such as 109.5.")
