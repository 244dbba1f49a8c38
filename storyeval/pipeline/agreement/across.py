"""Figures over all the criteria at once: their mean, and yes/no tests or votes pooled."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from storyeval.pipeline.agreement.figures import Figures, Paired, classes
from storyeval.pipeline.agreement.panel import Panel
from storyeval.pipeline.agreement.result import Agreement, Reliability
from storyeval.stats.measure import Measure, Sample, mean_of
from storyeval.stats.reliability import reliability

Key = TypeVar("Key")


def rows_of(name: str, criterion: str, figures: Figures) -> Iterator[Agreement]:
    for (level, method), measure in figures.items():
        yield Agreement(name, criterion, level, method, *measure.figures)


def named_rows(figures: Mapping[str, Mapping[str, Figures]]) -> Iterator[Agreement]:
    """From figures by judge and then by criterion."""
    for name, by_criterion in figures.items():
        for criterion, each in by_criterion.items():
            yield from rows_of(name, criterion, each)


def mean_rows(name: str, by_criterion: Sequence[Figures]) -> Iterator[Agreement]:
    return rows_of(name, "mean", _means(by_criterion))


def pooled_rows(name: str, by_criterion: Sequence[Paired]) -> Iterator[Agreement]:
    parts = [p for p in by_criterion if p.panel.are_pairs or (p.on_scale and p.panel.is_yes_no)]
    if len(parts) > 1:
        given = np.concatenate([part.labels for part in parts])
        truth = np.concatenate([part.panel.majority for part in parts])
        yield from rows_of(
            name, "pooled", classes(given, truth, _stacked([p.panel for p in parts]))
        )


def _reliability_of(panels: Sequence[Panel]) -> dict[str, Measure]:
    """Of one criterion, or of several taken as one."""
    size = len(panels[0].items)
    item = np.concatenate([panel.item + size * index for index, panel in enumerate(panels)])
    value = np.concatenate([panel.value for panel in panels])
    nominal = all(panel.is_nominal for panel in panels)
    measures = reliability(item, value, _stacked(panels), nominal=nominal)
    return {k: m for k, m in measures.items() if not (panels[0].are_pairs and k.startswith("icc"))}


def reliability_rows(
    panels: Sequence[Panel],
) -> tuple[tuple[Reliability, ...], tuple[Reliability, ...]]:
    """The rows of each criterion, and those over all the criteria if there are several."""
    each = {panel.criterion: _reliability_of([panel]) for panel in panels}
    overall = {}
    if len(panels) > 1:
        overall["mean"] = _means(list(each.values()))
        if len({panel.scale for panel in panels}) == 1:
            overall["pooled"] = _reliability_of(panels)

    def rows(by_criterion: Mapping[str, Mapping[str, Measure]]) -> tuple[Reliability, ...]:
        return tuple(
            Reliability(criterion, method, *measure.figures)
            for criterion, measures in by_criterion.items()
            for method, measure in measures.items()
        )

    return rows(each), rows(overall)


def _means(by_criterion: Sequence[Mapping[Key, Measure]]) -> dict[Key, Measure]:
    keys = dict.fromkeys(key for measures in by_criterion for key in measures)
    return {key: mean_of([each[key] for each in by_criterion if key in each]) for key in keys}


def _stacked(panels: Sequence[Panel]) -> Sample:
    return Sample(np.concatenate([panel.sample.unit for panel in panels]), panels[0].sample.weights)
