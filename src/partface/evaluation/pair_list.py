"""A list of pairs of photos, each of one person or of two: LFW's pairs.txt, or a table of two paths and an answer."""

import csv
import os
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from partface.errors import UsageError
from partface.media.formats import PICTURE_SUFFIXES, suffix
from partface.media.tables import Line, column_name, read_lines

Row: TypeAlias = tuple[Line, list[str]]

_SEPARATORS = ",;\t| "
_LINES_TO_FIRST_PAIR = 20
_WORDS = dict.fromkeys(["same", "match", "matched", "genuine", "positive"], True) | dict.fromkeys(
    [
        "different",
        "diff",
        "notsame",
        "mismatch",
        "mismatched",
        "nonmatch",
        "nomatch",
        "impostor",
        "imposter",
        "negative",
    ],
    False,
)
_FLAGS = dict.fromkeys(["1", "yes", "y", "true", "t", "wahr", "vrai"], True) | dict.fromkeys(
    ["0", "-1", "no", "n", "false", "f", "falsch", "faux"], False
)
"""These answer the heading's question, which is whether the two are the same unless it says otherwise."""
_ANSWER_HEADING = re.compile("same|diff|match|genuine|impost|label|truth|target")
_ASKS_IF_DIFFERENT = re.compile("(is|are)?(diff|impost|mismatch|no[nt]?(same|match))(?!.*same)")


@dataclass(frozen=True)
class Pair:
    """Two photos, and the truth about them."""

    first: Path
    second: Path
    same: bool


def read_pairs(path: Path, data: Path) -> list[Pair]:
    """In the file's order. Its paths start in `data` or, failing that, in its own folder."""
    lines = list(read_lines(path))
    separator, start = _first_pair(lines, path)
    above = [row for line in lines[:start] if (row := (line, _cells(line, separator)))[1]]
    heading = above[-1][1] if above else []
    rows = [row for row in _rows(lines[start:], separator) if row[1] and row[1] != heading]
    if _paths_in(rows[0][1]):
        return _from_table(rows, heading, (data, path.parent))
    counts = next((row for row in above if all(cell.isdecimal() for cell in row[1])), None)
    if counts:  # Whatever follows that line is meant as a pair.
        rows = above[above.index(counts) + 1 :] + rows
    pairs = [_from_lfw(line, cells, data) for line, cells in rows]
    if counts:
        _check_count(counts, len(pairs))
    return pairs


def _trimmed(cells: Sequence[str]) -> list[str]:
    """Without the empty cells that spreadsheets add at the end."""
    kept = [cell.strip() for cell in cells]
    while kept and not kept[-1]:
        kept.pop()
    return kept


def _cells(line: Line, separator: str) -> list[str]:
    with suppress(csv.Error):
        return _trimmed(next(csv.reader([line.text], delimiter=separator, skipinitialspace=True)))
    return []


def _rows(lines: Sequence[Line], separator: str) -> list[Row]:
    reader = csv.reader((line.text for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return [(lines[reader.line_num - 1], _trimmed(cells)) for cells in reader]
    except csv.Error as error:
        raise lines[reader.line_num - 1].fault(f"this row is not valid CSV ({error}).") from error


def _paths_in(cells: Sequence[str]) -> list[int]:
    return [place for place, cell in enumerate(cells) if suffix(cell) in PICTURE_SUFFIXES]


def _lfw_photos(cells: Sequence[str]) -> list[tuple[str, int]]:
    """The names and numbers in NAME 1 2, or in NAME 1 OTHER 2. Any other row has none."""
    full = [*cells[:2], cells[0], cells[2]] if len(cells) == 3 else cells
    if len(full) != 4 or not all(full) or [cell.isdecimal() for cell in full] != [False, True, False, True]:
        return []
    return [(full[0], int(full[1])), (full[2], int(full[3]))]


def _first_pair(lines: Sequence[Line], path: Path) -> tuple[str, int]:
    """The separator, and the place of the first line that is a pair: a heading may be missing or be called anything."""
    for place, line in enumerate(lines[:_LINES_TO_FIRST_PAIR]):
        for separator in _SEPARATORS:
            if len(paths := _paths_in(cells := _cells(line, separator))) == 2 or (_lfw_photos(cells) and not paths):
                return separator, place
        if any(_paths_in(_cells(line, separator)) for separator in _SEPARATORS):
            raise line.fault("a row needs the paths of two photos, with their extensions.")
    raise UsageError(f"{path} lists no pairs. It needs rows like a.jpg,b.jpg,same, or those of LFW's pairs.txt.")


def _check_count(heading: Row, count: int) -> None:
    """LFW's lists begin with their number of folds, if they have any, and that of each kind of pair in one."""
    line, (*folds, each) = heading
    if (promised := 2 * int(each) * int(folds[0] if folds else 1)) != count:
        raise line.fault(f"this line promises {promised:,} pairs, and {count:,} follow. Delete it if that is meant.")


def _from_lfw(line: Line, cells: Sequence[str], data: Path) -> Pair:
    if not (photos := _lfw_photos(cells)):
        raise line.fault("a row needs a name and two numbers, or a name, a number, another name and a number.")
    first, second = (_located(f"{name}/{name}_{number:04}.jpg", line, [data]) for name, number in photos)
    return Pair(first, second, photos[0][0] == photos[1][0])


def _from_table(rows: Sequence[Row], heading: Sequence[str], folders: Sequence[Path]) -> list[Pair]:
    places, names = _paths_in(rows[0][1]), [column_name(cell) for cell in heading]
    answer_at = _answer_column(rows[0], names)
    inverted = any(map(_ASKS_IF_DIFFERENT.match, names[answer_at : answer_at + 1]))
    pairs = []
    for line, cells in rows:
        if len(cells) <= max(*places, answer_at) or not all(cells[place] for place in places):
            raise line.fault("a row needs two paths, and same or different.")
        if (same := _answer(cells[answer_at], inverted)) is None:
            raise line.fault(f"{cells[answer_at]!r} must be same or different, or else 1 or 0.")
        first, second = (_located(cells[place], line, folders) for place in places)
        pairs.append(Pair(first, second, same))
    return pairs


def _answer_column(first: Row, names: Sequence[str]) -> int:
    """The one that is called so, or else the only one that could be it. Row numbers and folds also look like 0 or 1."""
    line, cells = first
    others = [place for place in range(max(len(cells), len(names))) if place not in _paths_in(cells)]
    named = [place for place in others if place < len(names) and _ANSWER_HEADING.search(names[place])]
    for places in (named, others):
        if len(found := [at for at in places if at < len(cells) and _answer(cells[at], False) is not None]) == 1:
            return found[0]
        if len(places) == 1:
            return places[0]
    raise line.fault("one column must say same or different. Give the table a heading in which only it is called same.")


def _answer(text: str, inverted: bool) -> bool | None:
    flag = _FLAGS.get(re.sub(r"(?<=\d)([.,]0+)?(e\+0+)?$", "", text.lower()))
    return _WORDS.get(column_name(text)) if flag is None else flag != inverted


def _located(text: str, line: Line, folders: Sequence[Path]) -> Path:
    """A photo that is missing is left for the evaluation to report."""
    spellings = (text, *(unicodedata.normalize(form, text.replace("\\", "/")) for form in ("NFC", "NFD")))
    for path in (folder / spelt for folder in folders for spelt in spellings):
        if os.path.lexists(path):
            return path
    line.check_spelling(text, folders[0])
    return folders[0] / text
