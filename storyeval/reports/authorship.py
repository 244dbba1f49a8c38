"""The authorship report, drawn from its document alone."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup
from matplotlib.patches import Rectangle

from storyeval.reports.page import render
from storyeval.reports.plots import (
    ACCENT,
    SECOND,
    PlotPoint,
    drawing,
    interval_plot,
    short_labels,
    to_svg,
)
from storyeval.runs.folder import Document

_CELL = 0.3
_MAX_CLASSES = 40
_ROUGHEST = 10


def authorship_page(document: Document) -> str:
    tasks = [task | _plots(task) for task in document["tasks"] if task["methods"]]
    joins = (document["flow"] or {}).get("joins", ())
    roughest = sorted((j for j in joins if j["at_handoff"]), key=lambda join: join["score"])
    return render("authorship", document=document, tasks=tasks, roughest=roughest[:_ROUGHEST])


def _plots(task: Document) -> Document:
    methods = task["methods"]
    estimates = [PlotPoint(m["method"], m["macro_f1"], m["low"], m["high"]) for m in methods]
    best = max(methods[:-1], key=lambda method: method["macro_f1"])
    fits = len(task["classes"]) <= _MAX_CLASSES
    name = task_name(task)
    estimates.append(PlotPoint("chance", task["chance"]))
    return {
        "best": best["method"],
        "scores_plot": interval_plot(estimates, f"Macro-F1 on {name}", row_height=0.4),
        "confusion_plot": fits and _confusion_plot(best["confusion"], task["classes"], name),
    }


def task_name(task: Document) -> str:
    return f"{task['task']}{' (spliced)' if task['spliced'] else ''}"


def _confusion_plot(counts: Sequence[Sequence[int]], classes: Sequence[str], task: str) -> Markup:
    """A row for each true class, in percent of that row."""
    table, size = np.array(counts), len(classes)
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    side, names = max(_CELL * size, 1.7), short_labels(classes)
    is_crowded = size * max(map(len, names)) > 20
    with drawing(side * 1.15, side) as axes:
        for row, column in zip(*np.nonzero(table), strict=True):
            share, colour = shares[row, column], ACCENT if row == column else SECOND
            corner, depth = (column - 0.5, row - 0.5), 0.06 + 0.6 * share
            axes.add_patch(Rectangle(corner, 1, 1, facecolor=colour, alpha=depth, linewidth=0))
            label = f"{100 * share:.0f}" if share > 0.005 else "<1"
            axes.text(column, row, label, ha="center", va="center", fontsize=8)
        slant: Document = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(size), names, **(slant if is_crowded else {}))
        axes.set_yticks(range(size), names)
        axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5), xlabel="guessed", ylabel="true")
        axes.grid(visible=False)
        return to_svg(axes, f"Confusion matrix of {task}")
