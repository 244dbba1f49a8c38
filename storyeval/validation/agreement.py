"""The statistics of agreement with people: on one criterion, and over all the criteria."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from storyeval.stats import correlation, luce
from storyeval.stats.arrays import Bools, Floats, Ints
from storyeval.stats.bradley_terry import pairwise_counts
from storyeval.stats.categories import classification, classification_by_shares, quadratic_kappa
from storyeval.stats.measure import BootstrapSample, Statistic, mean_of
from storyeval.stats.reliability import reliability
from storyeval.stats.votes import connected_groups
from storyeval.validation.human import CLASSES, HumanRatings
from storyeval.validation.result import Agreement, Reliability

_Key = TypeVar("_Key")

Figures = dict[tuple[str, str], Statistic]
"""Statistics by level and method."""


@dataclass(frozen=True, eq=False)
class PairedLabels:
    """A judge's labels beside people's, item by item. `values` is NaN where it gave none."""

    human: HumanRatings
    values: Floats
    on_scale: bool = False
    """The judge's scores are on people's scale, so their values can be compared."""

    @cached_property
    def shared(self) -> Bools:
        """The items that both labelled."""
        both: Bools = ~np.isnan(self.values + self.human.mean)
        return both

    @cached_property
    def labels(self) -> Floats:
        """As categories: a probability of yes becomes yes or no."""
        if not self.human.is_yes_no:
            return self.values
        return np.where(self.values == 0.5, np.nan, np.round(self.values))

    @cached_property
    def systems(self) -> tuple[Floats, Floats] | None:
        """The judge's and people's score for each system: in the data, then in each resample."""
        human = self.human
        if human.are_pairs:
            return _strengths(self)
        rows = self.shared & (human.system >= 0)
        present, system = np.unique(human.system[rows], return_inverse=True)
        if len(present) < correlation.MIN_SYSTEMS:
            return None
        sample = human.sample[rows]
        return sample.group_means(self.values[rows], system), sample.group_means(
            human.mean[rows], system
        )

    @cached_property
    def figures(self) -> Figures:
        human, rows = self.human, self.shared
        figures: Figures = {}
        if not human.are_pairs:
            x, y = self.values[rows], human.mean[rows]
            figures |= _correlations(x, y, human.prompt[rows], human.sample[rows], human.by_prompt)
        if human.are_pairs or (self.on_scale and human.is_yes_no):
            figures |= _classification(self.labels, human.majority, human.sample)
        elif self.on_scale:
            given = rows[human.item]
            item = human.item[given]
            kappa = quadratic_kappa(self.values[item], human.value[given], human.sample[item])
            figures["pooled", "kappa"] = kappa
        if self.systems is not None:
            figures |= _at("system", correlation.of_columns(*self.systems, human.sample[rows]))
        return figures

    @cached_property
    def without_ties(self) -> Figures:
        if not self.human.are_pairs:
            return {}
        decided = np.where((self.values == 0.5) | (self.human.majority == 0.5), np.nan, self.values)
        return _classification(decided, self.human.majority, self.human.sample)


def one_rater(human: HumanRatings) -> Figures:
    """The human baseline: each label against the item's other labels, leaving itself out."""
    rows = human.sizes[human.item] > 1
    if not rows.any():
        return {}
    item, own, sample = human.item[rows], human.value[rows], human.sample[human.item[rows]]
    figures: Figures = {}
    if not human.are_pairs:
        rest = (np.bincount(item, own)[item] - own) / (human.sizes[item] - 1)
        prompt = human.prompt[item]
        rater_on_prompt = np.where(
            prompt < 0, -1, prompt * (human.rater.max() + 1) + human.rater[rows]
        )
        figures |= _correlations(own, rest, rater_on_prompt, sample, human.by_prompt)
    if human.is_nominal:
        given = own == CLASSES[:, None]
        others = human.tallies[item].T - given
        # Where the others are split, each of their answers is partly right. Leaving those items
        # out would keep only the easy ones, and calling them ties would count them all as misses.
        commonest = others == others.max(axis=0)
        truth = commonest / commonest.sum(axis=0)
        figures |= _at("pooled", classification_by_shares(given, truth, sample))
    return figures


def _classification(given: Floats, truth: Floats, sample: BootstrapSample) -> Figures:
    rows = ~np.isnan(given + truth)
    return _at("pooled", classification(given[rows], truth[rows], sample[rows]))


def _at(level: str, measures: dict[str, Statistic]) -> Figures:
    return {(level, method): measure for method, measure in measures.items()}


def _correlations(
    x: Floats, y: Floats, prompt: Ints, sample: BootstrapSample, by_prompt: bool
) -> Figures:
    figures: Figures = {}
    if (known := prompt >= 0).any():
        within = correlation.within_groups(x[known], y[known], prompt[known], sample[known])
        within = {k: m if by_prompt else replace(m, units=0) for k, m in within.items()}
        figures = _at("within_prompt", within)
    return figures | _at("pooled", correlation.pooled(x, y, sample))


def _strengths(paired: PairedLabels) -> tuple[Floats, Floats] | None:
    """Bradley-Terry on the pairs that both judged, among the largest connected set of systems."""
    human, pairs = paired.human, paired.human.items
    are_systems = pairs["left"] != pairs["right"]
    if "left_id" in pairs:
        are_stories = (pairs["left"] == pairs["left_id"]) & (
            pairs["right"] == pairs.get("right_id")
        )
        # A name that turns up on one prompt only is a story's, and says nothing of systems.
        spread = (
            pairs.groupby("left")["prompt_id"].transform("nunique") if "prompt_id" in pairs else 1
        )
        are_systems &= ~are_stories | (spread > 1)
    rows = np.flatnonzero(paired.shared & are_systems.to_numpy())
    if not len(rows):
        return None
    rows = rows[connected_groups(pairs["left"].iloc[rows], pairs["right"].iloc[rows]) == 0]
    if (
        pd.concat([pairs["left"].iloc[rows], pairs["right"].iloc[rows]]).nunique()
        < correlation.MIN_SYSTEMS
    ):
        return None

    def fit(item: Ints, outcome: Floats) -> Floats:
        votes = (
            pairs[["left", "right"]]
            .iloc[item]
            .assign(outcome=outcome, unit=human.sample.unit[item])
        )
        estimate = luce.estimate(
            pairwise_counts(votes, len(human.sample.weights)), human.sample.weights
        )
        # Equal records must give a tie, whatever the last digits of the fit.
        strengths: Floats = np.column_stack([estimate.strength, estimate.draws]).round(7)
        return strengths

    if (key := rows.tobytes()) not in human.strengths:
        given = np.isin(human.item, rows)
        human.strengths[key] = fit(human.item[given], human.value[given])
    return fit(rows, paired.values[rows]), human.strengths[key]


def rows_of(name: str, criterion: str, figures: Figures) -> Iterator[Agreement]:
    for (level, method), measure in figures.items():
        yield Agreement(name, criterion, level, method, *measure.figures)


def named_rows(figures: Mapping[str, Mapping[str, Figures]]) -> Iterator[Agreement]:
    """From figures by judge and then by criterion."""
    for name, by_criterion in figures.items():
        for criterion, each in by_criterion.items():
            yield from rows_of(name, criterion, each)


def mean_rows(name: str, by_criterion: Sequence[Figures]) -> Iterator[Agreement]:
    """Each statistic averaged over the criteria."""
    return rows_of(name, "mean", _means(by_criterion))


def pooled_rows(name: str, by_criterion: Sequence[PairedLabels]) -> Iterator[Agreement]:
    """Votes or yes/no labels on several criteria, treated as one set."""
    parts = [p for p in by_criterion if p.human.are_pairs or (p.on_scale and p.human.is_yes_no)]
    if len(parts) > 1:
        given = np.concatenate([part.labels for part in parts])
        truth = np.concatenate([part.human.majority for part in parts])
        yield from rows_of(
            name, "pooled", _classification(given, truth, _stacked([p.human for p in parts]))
        )


def _reliability_of(human_ratings: Sequence[HumanRatings]) -> dict[str, Statistic]:
    """Of one criterion, or of several taken as one."""
    size = len(human_ratings[0].items)
    item = np.concatenate([human.item + size * index for index, human in enumerate(human_ratings)])
    value = np.concatenate([human.value for human in human_ratings])
    nominal = all(human.is_nominal for human in human_ratings)
    measures = reliability(item, value, _stacked(human_ratings), nominal=nominal)
    return {
        k: m
        for k, m in measures.items()
        if not (human_ratings[0].are_pairs and k.startswith("icc"))
    }


def reliability_rows(
    human_ratings: Sequence[HumanRatings],
) -> tuple[tuple[Reliability, ...], tuple[Reliability, ...]]:
    """The rows of each criterion, and those over all the criteria if there are several."""
    each = {human.criterion: _reliability_of([human]) for human in human_ratings}
    overall = {}
    if len(human_ratings) > 1:
        overall["mean"] = _means(list(each.values()))
        if len({human.scale for human in human_ratings}) == 1:
            overall["pooled"] = _reliability_of(human_ratings)

    def rows(by_criterion: Mapping[str, Mapping[str, Statistic]]) -> tuple[Reliability, ...]:
        return tuple(
            Reliability(criterion, method, *measure.figures)
            for criterion, measures in by_criterion.items()
            for method, measure in measures.items()
        )

    return rows(each), rows(overall)


def _means(by_criterion: Sequence[Mapping[_Key, Statistic]]) -> dict[_Key, Statistic]:
    keys = dict.fromkeys(key for measures in by_criterion for key in measures)
    return {key: mean_of([each[key] for each in by_criterion if key in each]) for key in keys}


def _stacked(human_ratings: Sequence[HumanRatings]) -> BootstrapSample:
    return BootstrapSample(
        np.concatenate([human.sample.unit for human in human_ratings]),
        human_ratings[0].sample.weights,
    )
