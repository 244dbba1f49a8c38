"""The part of a report that comes from `compare`: quality against cost, errors against length."""

import math
from collections.abc import Sequence
from itertools import cycle

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from storyeval.core import listed
from storyeval.reports.continuity import is_fully_checked
from storyeval.reports.plots import ACCENT, INK, SECOND, drawing, short_labels, to_svg
from storyeval.runs.folder import Document

_SIZE = (4.0, 2.7)
_MARKERS = "osD^vPX<"
_COLOURS = (ACCENT, SECOND, INK)
_MAX_STORIES_DRAWN = 100


def comparison_view(compare: Document, check: Document | None) -> Document:
    rows = [row | {"tokens": tokens_of(row)} for row in compare["systems"]]
    is_priced = all(row["cost"] for row in rows if row["tokens"])
    spent, unit = ("cost", "Cost") if is_priced else ("tokens", "Tokens in and out")
    labels = short_labels(row["system"] for row in rows)
    marks = {
        row["system"]: {"label": label, "marker": marker, "color": colour}
        for row, label, marker, colour in zip(rows, labels, cycle(_MARKERS), cycle(_COLOURS))
    }
    costed = [row for row in rows if row[spent]]
    plots = {
        measure: _against_cost(drawn, measure, spent, f"{unit}, a story (log scale)", marks)
        for measure in ("quality", "controlled")
        if (drawn := [row for row in costed if row[measure] is not None])
    }
    notes = list(compare["notes"])
    if unknown := [row["system"] for row in rows if row["complete"] and not row[spent]]:
        notes.append(f"The cost of {listed(unknown)} is not known, so no cost plot shows it.")
    if any(row["estimated"] for row in rows):
        notes.append("Where a model reported no token counts, they are estimated from the text.")
    checked = check["stories"] if check else []
    if read := [each for each in checked if is_fully_checked(each)]:
        plots["errors"] = _against_length(read, marks)
    has_cost = any(row["cost"] is not None for row in rows)
    return compare | {"systems": rows, "plots": plots, "notes": notes, "has_cost": has_cost}


def tokens_of(row: Document) -> float | None:
    counts = row["input_tokens"], row["output_tokens"]
    return None if None in counts else sum(counts)


def _against_cost(
    rows: Sequence[Document], measure: str, spent: str, label: str, marks: dict[str, Document]
) -> Markup:
    with drawing(*_SIZE) as axes:
        for row in rows:
            mark, low, high = marks[row["system"]], row[f"{measure}_low"], row[f"{measure}_high"]
            if low is not None:
                axes.vlines(row[spent], low, high, color=mark["color"], linewidth=1.4, alpha=0.6)
            axes.plot(row[spent], row[measure], linestyle="", **mark)
        costs = [row[spent] for row in rows]
        axes.set_xscale("log")
        axes.set_xlim(min(costs) / 2, max(costs) * 2)
        is_narrow = math.log10(max(costs) / min(costs)) < 1.5
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if is_narrow else (1,)))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.7g}"))
        title = "Quality" if measure == "quality" else "Quality net of length"
        return _finished(axes, label, title)


def _against_length(stories: Sequence[Document], marks: dict[str, Document]) -> Markup:
    with drawing(*_SIZE) as axes:
        for system, mark in marks.items():
            own = [each for each in stories if each["system"] == system]
            if drawn := own[:: math.ceil(len(own) / _MAX_STORIES_DRAWN) or 1]:
                points = zip(
                    *((each["words"], len(each["findings"])) for each in drawn), strict=True
                )
                axes.plot(*points, linestyle="", fillstyle="none", **mark)
        most = max(1, *(len(each["findings"]) for each in stories))
        axes.set_ylim(-0.08 * most, 1.08 * most)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        return _finished(axes, "Words", "Continuity errors found")


def _finished(axes: Axes, across: str, up: str) -> Markup:
    axes.set(xlabel=across, ylabel=up)
    # Named outright, since matplotlib would leave out a system whose name starts with _.
    names = [str(line.get_label()) for line in axes.lines]
    columns = 3 if max(map(len, names)) <= 14 else 2
    place: Document = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "ncols": columns}
    axes.legend(list(axes.lines), names, handletextpad=0.1, columnspacing=1, **place)
    return to_svg(axes, f"{up} against {across.lower()}")
