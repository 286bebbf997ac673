"""An evaluation's plots, as PNG bytes."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from PIL import Image

from partface.report.figures import Results
from partface.types import Pixels

_MARKERS = "os^Dv*P"
_SOFTWARE = "partface"


def cmc(results: Results) -> bytes:
    """How often the right person is among the first so many candidates."""
    axes = _axes(results, "Cumulative match", "Rank", "Right person within this rank (%)")
    for figures, style in _styled(results):
        rates = figures["cmc"][: results["people"]]
        axes.plot(range(1, len(rates) + 1), rates, markevery=1 + len(rates) // 12, **style)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlim(left=0.5)
    return _finished(axes, "")


def open_set(results: Results) -> bytes:
    """What a stricter threshold costs."""
    axes = _axes(results, "Open set", "Strangers given a name (%)", "Enrolled people named rightly (%)")
    for figures, style in _styled(results):
        if figures["open_set"]:
            axes.plot(*zip(*figures["open_set"]["curve"], strict=True), markevery=0.15, **style)
    return _finished(_logarithmic(axes), "There were too few people to leave any out")


def roc(results: Results) -> bytes:
    """The same for pairs."""
    axes = _axes(results, "ROC", "Different pairs accepted (%)", "Same pairs accepted (%)")
    for figures, style in _styled(results):
        if figures["roc"]:
            axes.plot(*zip(*figures["roc"], strict=True), markevery=0.15, **style)
    return _finished(_logarithmic(axes), "No different pair could be compared")


def visible_area(results: Results) -> bytes:
    """Accuracy against how much of the face shows, with each interval as a bar."""
    axes = _axes(results, "Accuracy against visible area", "Visible share of the face (%)", "Rank 1 (%)")
    for place, (figures, style) in enumerate(_styled(results)):
        if tenths := figures["by_visible_area"]:
            aside = 0.25 * (place - (len(results["methods"]) - 1) / 2)  # So that the bars do not hide each other.
            visible = [tenth["visible"] + aside for tenth in tenths]
            axes.plot(visible, [tenth["rank1"] for tenth in tenths], **style)
            low, high = zip(*(tenth["rank1_interval"] for tenth in tenths), strict=True)
            axes.vlines(visible, low, high, color=style["color"], alpha=0.45, linewidth=1)
    return _finished(axes, "How much of each face shows is not known")


def contact_sheet(examples: Sequence[tuple[str, Sequence[Pixels]]]) -> bytes:
    """Some probes' pictures, a column for each, under their conditions."""
    depth = max(len(pictures) for _, pictures in examples)
    figure = Figure((1.3 * len(examples), 1.4 * depth + 0.4), layout="constrained")
    grid = figure.subplots(depth, len(examples), squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
    for column, (condition, pictures) in zip(grid.T, examples, strict=True):
        column[0].set_title(condition, fontsize=7)
        for axes, picture in zip(column, pictures, strict=False):
            axes.imshow(picture)
    return _png(figure)


def is_ours(path: Path) -> bool:
    """Whether a file holds one of these pictures."""
    with suppress(OSError), Image.open(path) as image:
        return image.info.get("Software") == _SOFTWARE
    return False


def _axes(results: Results, title: str, across: str, up: str) -> Axes:
    axes = Figure((7.5, 4.5), layout="constrained").add_subplot()
    axes.set(title=f"{title}: {results['protocol']}", xlabel=across, ylabel=up)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _logarithmic(axes: Axes) -> Axes:
    """For percentages across, of which the small ones matter most."""
    axes.set_xscale("log")
    axes.set_xlim(min(10, axes.get_xlim()[0]), 100)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    return axes


def _styled(results: Results) -> Iterator[tuple[Results, dict[str, Any]]]:
    """Each method's figures, and a look that is the same in every plot and does not rest on colour alone."""
    for place, (name, figures) in enumerate(results["methods"].items()):
        colour, marker = colormaps["tab10"](place % 10), _MARKERS[place % len(_MARKERS)]
        yield figures, {"label": name, "color": colour, "marker": marker, "markersize": 4}


def _finished(axes: Axes, if_empty: str) -> bytes:
    if axes.lines:
        axes.set_ylim(max(0, min(90, axes.get_ylim()[0])), 101)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    else:
        axes.text(0.5, 0.5, if_empty, ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
    return _png(cast("Figure", axes.figure))


def _png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=140, metadata={"Software": _SOFTWARE})
    return content.getvalue()
