"""The parts of a report that come from `score`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from storyeval.reports.plots import PlotPoint, interval_plot
from storyeval.runs.folder import Document

LOOPING_SHARE = 0.15

_MAX_LOOPS_SHOWN = 12
_STRIP_CELLS = 400
_TABLES = {
    "lower": "Lower is usually better",
    "higher": "Higher is usually better",
    None: "Neither is better",
}
_HABITS = (("overused_phrases", "Phrases", 8), ("overused_names", "Names", 4))
"""A metric, its heading, and how many of a system's are shown."""


@dataclass(frozen=True, slots=True)
class Loop:
    story: Document
    stretches: list[tuple[int, int]]
    """Where the repeats fall along the story, in _STRIP_CELLS parts."""


def is_looping(story: Document) -> bool:
    return bool((story.get("repeated_share") or 0) >= LOOPING_SHARE)


def looping_stories(stories: Sequence[Document]) -> list[Document]:
    return sorted(filter(is_looping, stories), key=lambda story: -story["repeated_share"])


def score_view(score: Document, texts: Mapping[str, str], order: Sequence[str]) -> Document:
    place = {system: index for index, system in enumerate(order)}
    systems = sorted(score["systems"], key=lambda row: place.get(row["system"], len(place)))
    shown = [m for m in score["metrics"] if any(row[m["name"]] is not None for row in systems)]
    looping = looping_stories(score["stories"])
    outliers = {(m["name"], system) for m in shown for system in _clearly_worse(m, systems)}
    # Only the first few plots show unasked: length, then the metrics that set a system apart.
    telling = {"words", *(name for name, _ in outliers)}
    plotted = sorted(shown, key=lambda metric: metric["name"] not in telling)
    return {
        "systems": systems,
        "metrics": shown,
        "tables": [
            (caption, group)
            for better, caption in _TABLES.items()
            if (group := [metric for metric in shown if metric["better"] == better])
        ],
        "notes": score["notes"],
        "outliers": outliers,
        "plots": [(m, plot) for m in plotted if (plot := _plot(m, systems, score["stories"]))],
        "loop_share": LOOPING_SHARE,
        "looping": len(looping),
        "loops": [_loop(story, texts[story["id"]]) for story in looping[:_MAX_LOOPS_SHOWN]],
        "strip_cells": _STRIP_CELLS,
        "habits": [
            habit for habit in _HABITS if any(row["details"].get(habit[0]) for row in systems)
        ],
    }


def _clearly_worse(metric: Document, systems: Sequence[Document]) -> list[str]:
    """The systems whose whole interval is on the worse side of most other systems' intervals."""
    if metric["better"] is None:
        return []
    sign = 1 if metric["better"] == "lower" else -1
    ranges = {
        row["system"]: sorted((sign * interval["low"], sign * interval["high"]))
        for row in systems
        if (interval := row["intervals"][metric["name"]])["low"] is not None
    }
    return [
        system
        for system, (best_case, _) in ranges.items()
        if sum(best_case > worst for _, worst in ranges.values()) > (len(ranges) - 1) * 2 / 3
    ]


def _plot(
    metric: Document, systems: Sequence[Document], stories: Sequence[Document]
) -> Markup | None:
    """None where every story has the same value, so that there is no distribution."""
    name = metric["name"]
    values = defaultdict(list)
    for story in stories:
        if story[name] is not None:
            values[story["system"]].append(story[name])
    if len({value for own in values.values() for value in own}) < 2:
        return None
    estimates = []
    for row in systems:
        system, interval = row["system"], row["intervals"][name]
        estimates.append(
            PlotPoint(system, row[name], interval["low"], interval["high"], values[system])
        )
    return interval_plot(estimates, f"{name} by system")


def _loop(story: Document, text: str) -> Loop:
    repeats = story["evidence"]["repeated_share"]
    stretches: list[tuple[int, int]] = []
    for repeat in repeats:
        start, end = (round(repeat[edge] * _STRIP_CELLS / len(text)) for edge in ("start", "end"))
        if stretches and start <= stretches[-1][1]:
            start = stretches.pop()[0]
        stretches.append((start, end))
    return Loop(story, [each for each in stretches if each[0] < each[1]])
