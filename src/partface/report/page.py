"""An evaluation's files: results.json, scores.csv, the plots, and one page that holds them all and loads nothing."""

import base64
import html
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from partface.report import plots
from partface.report.figures import Results, Table, headline, tables
from partface.report.private import write_privately
from partface.report.rows import Row, RowWriter
from partface.report.text import plain
from partface.types import Pixels

_CONFUSIONS_SHOWN = 30
_PLOTS = {"cmc": plots.cmc, "open-set": plots.open_set, "visible-area": plots.visible_area}
_PAIR_PLOTS = {"roc": plots.roc}
_PROBES = "probes"
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2128; max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0; font-size: 1.7rem }
h2 { font-size: 1.2rem; font-weight: 600; margin: 2rem 0 0 }
p { color: #57606a; margin: .2rem 0 .8rem }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .7rem; text-align: left; white-space: nowrap; border-bottom: 1px solid #d8dee4 }
th { border-bottom: 2px solid #57606a }
.plots { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(min(100%, 30rem), 1fr)) }
img { width: 100% }
</style>
"""


def write_report(
    results: Results, scores: Sequence[Row], examples: Sequence[tuple[str, Sequence[Pixels]]], out: Path
) -> None:
    """Write all the files into a folder. Faces go into probes.png alone, so that the page can be passed on."""
    (out / "results.json").write_text(json.dumps(results, indent=1, allow_nan=False) + "\n")
    with (out / "scores.csv").open("w", encoding="utf-8", newline="") as file:
        RowWriter(file, "csv", dict.fromkeys(scores[0], 0)).write(*scores)
    pictures = {name: plot(results) for name, plot in (_PAIR_PLOTS if "pairs" in results else _PLOTS).items()}
    (out / "report.html").write_text(_page(results, pictures), encoding="utf-8")
    # Another protocol's pictures would pass for this run's.
    for earlier in filter(plots.is_ours, (out / f"{name}.png" for name in (*_PLOTS, *_PAIR_PLOTS, _PROBES))):
        earlier.unlink()
    if examples:
        write_privately(out / f"{_PROBES}.png", plots.contact_sheet(examples))
    for name, content in pictures.items():
        (out / f"{name}.png").write_bytes(content)


def _text(text: object) -> str:
    return html.escape(plain(str(text)))


def _table(table: Table) -> str:
    heading = "".join(f"<th>{_text(column)}</th>" for column in table.rows[0])
    rows = "".join(f"<tr>{''.join(f'<td>{_text(cell)}</td>' for cell in row.values())}</tr>\n" for row in table.rows)
    return f'<p>{_text(table.note)}</p>\n<div class="wide"><table>\n<tr>{heading}</tr>\n{rows}</table></div>\n'


def _page(results: Results, pictures: Mapping[str, bytes]) -> str:
    images = "".join(
        f'<img alt="The {name} plot" src="data:image/png;base64,{base64.b64encode(content).decode()}">\n'
        for name, content in pictures.items()
    )
    record = results["settings"] | results["versions"] | results["machine"]
    unusable = [{"source": source, "cause": cause} for source, cause in results["unusable"].items()]
    shown = [
        *tables(results, _CONFUSIONS_SHOWN // len(results["methods"])),
        Table("Inputs that could not be used", "At least once, and for at least one method.", unusable),
        Table("Settings and versions", "", [{"name": k, "value": v} for k, v in record.items() if v is not None]),
    ]
    first, *rest = (f"<h2>{_text(table.title)}</h2>\n{_table(table)}" for table in shown if table.rows)
    title = f"partface evaluate {_text(results['protocol'])}"
    return (
        f"{_HEAD}<title>{title}</title>\n<h1>{title}</h1>\n<p>{_text(headline(results))}</p>\n{first}"
        f'<h2>Plots</h2>\n<div class="plots">\n{images}</div>\n{"".join(rest)}</html>\n'
    )
