"""The items on which a judge is furthest from people.

Which points of the scale a judge uses, beside those that people do.

Where a judge leans and people do not: position, length, its own system, and the scale.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from storyeval.labels.join import JudgeLabels, describe
from storyeval.stats.arrays import Bools, Floats, finite, ratio
from storyeval.stats.correlation import spearman, standardised
from storyeval.stats.measure import BootstrapSample, Statistic
from storyeval.stats.resampling import Resampling
from storyeval.validation.agreement import Paired
from storyeval.validation.human import HumanRatings
from storyeval.validation.result import Bias, Disagreement, ScaleUse

_Finding = tuple[str, Statistic, Statistic, str]
"""The bias, the judge's figure, the figure expected, and a sentence with a place for each."""


def biases(
    judge: JudgeLabels, paired: Paired, own_systems: Mapping[str, str], resampling: Resampling
) -> Iterator[Bias]:
    findings = [*_length(paired)]
    if not judge.metric:
        findings += _position(judge, paired.panel, resampling)
        findings += _own_system(paired, own_systems.get(judge.name), judge.name)
        findings += _leniency(paired)
    for name, own, expected, sentence in findings:
        excess = own - expected
        if np.isnan(excess.value):
            continue
        low, high = excess.limits
        clear = low is not None and high is not None and (low > 0 or high < 0)
        text = f"{judge.name} {sentence.format(own.value, expected.value)}"
        figures = finite(own.value), finite(expected.value), *excess.figures
        yield Bias(judge.name, paired.panel.criterion, name, *figures, clear, text)


def _length(paired: Paired) -> Iterator[_Finding]:
    panel = paired.panel
    rows = paired.shared & ~np.isnan(panel.length)
    if not rows.any():
        return
    if not panel.are_pairs:
        own, people = (
            spearman(v[rows], panel.length[rows], panel.sample[rows])
            for v in (paired.values, panel.mean)
        )
        yield "length", own, people, "follows length at a Spearman of {:z.2f}; people, at {:z.2f}."
        return
    rows &= panel.length != 0.5
    by_label = (rows[panel.item]) & (panel.value != 0.5)
    item, decided = panel.item[by_label], rows & (paired.values != 0.5)
    own = panel.sample[decided].share((paired.values == panel.length)[decided])
    people = panel.sample[item].share(panel.value[by_label] == panel.length[item])
    yield "length", own, people, "picks the longer story {:.0%} of the time; people, {:.0%}."


def _position(
    judge: JudgeLabels, panel: HumanRatings, resampling: Resampling
) -> Iterator[_Finding]:
    if judge.table.kind != "votes":
        return
    votes = judge.rows_on(panel.criterion)
    if votes["both_orders"].mean() >= 0.5:
        yield from _position_in_both_orders(judge, panel.criterion, resampling)
        return
    # In one order only, the first story may simply be the better one; people's votes tell.
    decided = votes[(votes["item"] >= 0) & (votes["outcome"] != 0.5)]
    item, outcome = decided["item"].to_numpy(), decided["outcome"].to_numpy()
    left = ratio(panel.tallies[item, 2], panel.tallies[item, 0] + panel.tallies[item, 2])
    first = np.where(decided["value"] == outcome, left, 1 - left)
    known = ~np.isnan(first)
    own, people = (panel.sample[item[known]].share(v[known]) for v in (outcome, first))
    sentence = "picks the story shown first {:.0%} of the time; people pick that story {:.0%}."
    yield "position", own, people, sentence


def _position_in_both_orders(
    judge: JudgeLabels, criterion: str, resampling: Resampling
) -> Iterator[_Finding]:
    """This needs no human label, so it is from all the pairs that the judge saw both ways."""

    def share(votes: pd.DataFrame, column: str, level: float) -> tuple[Statistic, Statistic]:
        (votes,), weights = resampling.for_prompts(votes).draw(
            [votes.assign(item=votes["pair_id"])]
        )
        measure = BootstrapSample(votes["unit"].to_numpy(), weights).share(
            votes[column].to_numpy(float)
        )
        return measure, measure.constant(level)

    merged, cast = judge.rows_on(criterion), judge.rows_on(criterion, judge.table.rows)
    both = merged[merged["both_orders"]]
    decided = cast[cast["pair_id"].isin(both["pair_id"]) & (cast["outcome"] != 0.5)]
    if len(decided):
        sentence = "picks the story shown first {:.0%} of the time."
        yield "position", *share(decided, "outcome", 0.5), sentence
    sentence = "changes its verdict with the order on {:.0%} of pairs."
    yield "order", *share(both, "order_decided", 0.0), sentence


def _own_system(paired: Paired, system: str | None, judge: str) -> Iterator[_Finding]:
    panel, rows = paired.panel, paired.shared

    def is_own(column: str) -> Bools:
        names = panel.items.get(column, pd.Series("", panel.items.index)).fillna("")
        own = [n for n in names.unique() if (n == system if system else _model(n) == _model(judge))]
        found: Bools = names.isin(own).to_numpy()
        return found

    if panel.are_pairs:
        left, right = is_own("left"), is_own("right")
        rows = rows & (left != right)
        own, people = (
            panel.sample[rows].share(np.where(left, v, 1 - v)[rows])
            for v in (paired.values, panel.mean)
        )
        yield (
            "own_system",
            own,
            people,
            "gives its own system {:.0%} of the wins; people give it {:.0%}.",
        )
        return
    mine = is_own("system")[rows]

    def lead(n: Floats, count: Floats, inside: Floats, total: Floats) -> Floats:
        return ratio(inside, count) - ratio(total - inside, n - count)

    if mine.any():
        scores = [
            v[rows] if paired.on_scale else standardised(v[rows])
            for v in (paired.values, panel.mean)
        ]
        reach = float(np.ptp(scores))
        own, people = (
            replace(
                panel.sample[rows].of_sums(lead, mine, v * mine, v), floor=-reach, ceiling=reach
            )
            for v in scores
        )
        unit = "points" if paired.on_scale else "deviations"
        yield (
            "own_system",
            own,
            people,
            f"puts its own system {{:+z.2f}} {unit} from the rest; people, {{:+z.2f}}.",
        )


def _model(name: str) -> str:
    """`openai:GPT-4` and `gpt4` are one model."""
    provider, colon, model = name.partition(":")
    name = model if colon and provider.isalpha() and not model[:1].isdigit() else name
    return "".join(filter(str.isalnum, name.rpartition("/")[2].casefold()))


def _leniency(paired: Paired) -> Iterator[_Finding]:
    panel, rows = paired.panel, paired.shared
    if panel.are_pairs:
        given = rows[panel.item]
        own = panel.sample[rows].share(paired.values[rows] == 0.5)
        people = panel.sample[panel.item[given]].share(panel.value[given] == 0.5)
        yield "ties", own, people, "calls {:.0%} of pairs a tie; people, {:.0%}."
    elif paired.on_scale and panel.scale:
        low, high = panel.scale
        own, people = (
            replace(panel.sample[rows].share(v[rows]), floor=low, ceiling=high)
            for v in (paired.values, panel.mean)
        )
        sentence = (
            "says yes {:.0%} of the time; people, {:.0%}."
            if panel.is_yes_no
            else "gives {:z.2f} on average; people, {:z.2f}."
        )
        yield "leniency", own, people, sentence


def scale_use(name: str, paired: Paired) -> Iterator[ScaleUse]:
    """How often the judge and people come nearest to each point of the scale."""
    panel = paired.panel
    if not paired.on_scale or panel.scale is None:
        return
    low, high = panel.scale
    points = np.linspace(low, high, round(high - low) + 1 if 1 <= high - low <= 10 else 11)
    own, people = paired.values[paired.shared], panel.value[paired.shared[panel.item]]
    judge_shares, human_shares = (
        np.bincount(np.abs(v[:, None] - points).argmin(axis=1), minlength=len(points)) / len(v)
        for v in (own, people)
    )
    yield ScaleUse(
        name,
        panel.criterion,
        tuple(points.tolist()),
        tuple(judge_shares.tolist()),
        tuple(human_shares.tolist()),
        float(own.std()),
        float(people.std()),
    )


_WORST_LISTED = 5


def disagreements(judge: JudgeLabels, paired: Paired) -> Iterator[Disagreement]:
    panel, rows = paired.panel, np.flatnonzero(paired.shared)
    own: Floats = paired.values[rows]
    people: Floats = panel.mean[rows]
    if not (paired.on_scale or panel.are_pairs):
        own, people = standardised(own), standardised(people)
        own = -own if judge.metric and own @ people < 0 else own
    distance = np.abs(own - people)
    # Of equal distances, the one with more people behind it is the worse.
    order = np.lexsort((-panel.sizes[rows], -distance))[:_WORST_LISTED]
    worst = rows[order[distance[order] > 1e-9]]
    reasons = {}
    if "reason" in judge.rows and (judge.table.kind != "ratings" or not panel.are_pairs):
        said = judge.rows_on(panel.criterion)
        said = said[said["item"].isin(worst) & said["reason"].notna() & (said["reason"] != "")]
        reasons = said.groupby("item")["reason"].first().map(str).to_dict()
    for item, name in zip(worst.tolist(), describe(panel.items.iloc[worst]), strict=True):
        values = float(panel.mean[item]), float(paired.values[item])
        yield Disagreement(
            judge.name, panel.criterion, name, panel.are_pairs, *values, reasons.get(item)
        )
