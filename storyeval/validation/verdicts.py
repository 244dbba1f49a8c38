"""What a judge may be trusted with, in plain words.

The steps go from the least to the most: better than chance, better than length, able to rank
systems, able to replace a rater. A judge gets the last one that the labels show it to reach.

A judge against chance and against length, on the same items and the same resamples.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from storyeval.core import counted
from storyeval.labels.join import JudgeLabels
from storyeval.stats.arrays import Bools, Floats, finite, ratio
from storyeval.stats.correlation import kendall
from storyeval.stats.judge_tests import AltTest, alternative_annotator_test
from storyeval.stats.measure import Statistic
from storyeval.stats.resampling import ALPHA
from storyeval.validation.agreement import Paired
from storyeval.validation.result import BaselineComparison, Verdict


@dataclass(frozen=True)
class BaselineTest:
    against: str
    method: str
    judge: Statistic
    baseline: Statistic
    luck: float = 0.0
    """How often a judge that gave these labels at random would do as well."""

    @property
    def gap(self) -> Statistic:
        return self.judge - self.baseline

    @property
    def leads(self) -> bool:
        low = self.gap.limits[0]
        return low is not None and low > 0

    @property
    def won(self) -> bool:
        return self.leads and self.luck < ALPHA / 2

    @property
    def evidence(self) -> BaselineComparison:
        judge, baseline = finite(self.judge.value), finite(self.baseline.value)
        return BaselineComparison(self.against, self.method, judge, baseline, *self.gap.figures)


def turned(paired: Paired, values: Floats) -> Floats:
    return 1 - values if paired.panel.are_pairs else -values


def _headline(paired: Paired, values: Floats, rows: Bools) -> Statistic:
    """Pooled Kendall; or accuracy where people chose a side, a judge's tie being half right."""
    panel = paired.panel
    if not panel.are_pairs:
        return kendall(values[rows], panel.mean[rows], panel.sample[rows])
    rows = rows & (panel.majority != 0.5)
    return panel.sample[rows].share(1 - np.abs(values - panel.majority)[rows])


def _luck(paired: Paired, values: Floats) -> float:
    """A judge that nearly always says the same has few labels that count. If those happen to be
    right, no resample shows a miss, and only a test against shuffled labels shows the doubt."""
    panel, rows = paired.panel, paired.shared
    if panel.are_pairs:
        rows = rows & (panel.majority != 0.5) & (values != 0.5)
        right = (values == panel.majority)[rows].sum()
        return float(stats.binom.sf(right - 1, rows.sum(), 0.5))
    if rows.sum() < 3:
        return 1.0
    return float(stats.kendalltau(values[rows], panel.mean[rows], alternative="greater").pvalue)


def points_away(paired: Paired, values: Floats, rows: Bools) -> bool:
    return _headline(paired, values, rows).value < (0.5 if paired.panel.are_pairs else 0)


def trials_of(paired: Paired, values: Floats) -> list[BaselineTest]:
    """The first against chance and the first against length decide."""
    panel, shared = paired.panel, paired.shared
    method, level = ("accuracy_ties_as_half", 0.5) if panel.are_pairs else ("kendall", 0.0)
    own = _headline(paired, values, shared)
    trials = [BaselineTest("chance", method, own, own.constant(level), _luck(paired, values))]
    sized = shared & ~np.isnan(panel.length)
    varies = (
        (panel.length[sized] != 0.5).any() if panel.are_pairs else len(set(panel.length[sized])) > 1
    )
    has_length = varies and sized.sum() >= shared.sum() / 2
    if has_length:
        # People who like short stories make brevity the baseline to beat.
        short = points_away(paired, panel.length, sized)
        baseline = _headline(paired, turned(paired, panel.length) if short else panel.length, sized)
        trials.append(BaselineTest("length", method, _headline(paired, values, sized), baseline))
    if not panel.are_pairs:
        return trials
    decided = (values != 0.5) & (panel.majority != 0.5)
    for method, kept in (("accuracy", shared), ("accuracy_without_ties", shared & decided)):
        sample, hits = panel.sample[kept], values == panel.majority
        blind = sample.of_sums(
            _blind_agreement, values[kept] == 0.5, panel.majority[kept] == 0.5, floor=0
        )
        trials.append(BaselineTest("chance", method, sample.share(hits[kept]), blind))
        if has_length:
            rows = kept & sized
            longer = panel.sample[rows].share((panel.length == panel.majority)[rows])
            trials.append(
                BaselineTest("length", method, panel.sample[rows].share(hits[rows]), longer)
            )
    return trials


def _blind_agreement(n: Floats, judge_ties: Floats, human_ties: Floats) -> Floats:
    """Of two raters who tie as often as these do, and otherwise toss a coin."""
    return ratio(judge_ties * human_ties + (n - judge_ties) * (n - human_ties) / 2, n * n)


HEADLINES = {
    "can_replace_rater": "can replace a rater",
    "ranks_systems_only": "can only rank systems",
    "better_than_length": "is better than chance and length",
    "better_than_chance": "is better than chance",
    "no_better_than_length": "is no better than length",
    "no_better_than_chance": "is no better than chance",
    "too_few_labels": "has too few labels for a verdict",
    "untested": "is not tested without resamples",
}

_SMALLEST_GAP = 0.05
_RANKS_SYSTEMS = 0.6
_MIN_ITEMS = 10
_ITEMS_TO_START = 50


def verdict(judge: JudgeLabels, paired: Paired, *, epsilon: float, tested: bool) -> Verdict:
    name, metric, panel, n = judge.name, judge.metric, paired.panel, int(paired.shared.sum())
    failures = judge.failures_on(panel.criterion)
    inverted = metric and points_away(paired, paired.values, paired.shared)
    values = turned(paired, paired.values) if inverted else paired.values
    trials = trials_of(paired, values)
    chance, length = (
        next((t for t in trials if t.against == a), None) for a in ("chance", "length")
    )
    assert chance is not None
    alt = None
    if paired.on_scale or (panel.are_pairs and not metric):
        alt = alternative_annotator_test(
            panel.item,
            panel.rater,
            panel.value,
            paired.labels,
            nominal=panel.is_nominal,
            epsilon=epsilon,
        )
    systems = paired.figures.get(("system", "kendall"))
    systems = -systems if systems and inverted else systems
    three_raters = bool(np.median(panel.sizes[paired.shared]) >= 3)
    code = _decide(chance, length, alt, systems if three_raters and (alt or metric) else None)
    more = _more_labels(code, length if code == "no_better_than_length" and length else chance, n)
    if not tested:
        code, more = "untested", None
    elif _people_never_vary(paired):
        code, more = "too_few_labels", None
    noun = "pair" if panel.are_pairs else "story"
    sentences = [
        f"{name} {HEADLINES[code]} on {panel.criterion}.",
        "Its lower values are read as better." if inverted else "",
        *_agreement_words(paired, trials),
        f"Yet labels given at random do as well {chance.luck:.0%} of the time."
        if chance.leads and not chance.won
        else "",
        f"Left out: {counted(failures, 'failure')}." if failures else "",
        _system_words(systems),
        _alt_words(alt, code, metric=metric or not (paired.on_scale or panel.are_pairs)),
        f"This is not settled: about {counted(more, f'more labelled {noun}')} would settle it."
        if more
        else "",
    ]
    evidence = tuple(trial.evidence for trial in trials)
    text = " ".join(filter(None, sentences))
    return Verdict(
        name, panel.criterion, code, HEADLINES[code], text, metric, n, failures, more, evidence, alt
    )


def _decide(
    chance: BaselineTest,
    length: BaselineTest | None,
    alt: AltTest | None,
    systems: Statistic | None,
) -> str:
    if chance.judge.n < _MIN_ITEMS:
        return "too_few_labels"
    if math.isnan(chance.judge.value):
        return "no_better_than_chance"
    if chance.gap.limits[0] is None:
        return "too_few_labels"
    if not chance.won:
        return "no_better_than_chance"
    # Where people are noisy, the middle of the scale passes the test; so it must beat these first.
    if length and not length.won:
        return "no_better_than_length"
    if alt and alt.passed:
        return "can_replace_rater"
    if systems and systems.value >= _RANKS_SYSTEMS and (systems.limits[0] or 0) > 0:
        return "ranks_systems_only"
    return "better_than_length" if length else "better_than_chance"


def _people_never_vary(paired: Paired) -> bool:
    return not paired.panel.are_pairs and not np.ptp(paired.panel.mean[paired.shared])


def _more_labels(code: str, trial: BaselineTest, n: int) -> int | None:
    """For an 80% chance to show the gap seen, or one of 0.05 if it is smaller."""
    if code == "too_few_labels":
        return max(_ITEMS_TO_START - n, n)
    low, high = trial.gap.limits
    if low is None or high is None or low > 0 or high < _SMALLEST_GAP:
        return None
    if not trial.gap.value and not np.nan_to_num(trial.gap.draws).any():
        return None
    error = (high - low) / (2 * 1.96)
    needed = n * (2.8 * error / max(abs(trial.gap.value), _SMALLEST_GAP)) ** 2
    return int(float(f"{max(math.ceil(needed - n), 10):.2g}"))


def _with_interval(measure: Statistic, form: str) -> str:
    low, high = measure.limits
    span = "" if low is None else f" ({low:{form}} to {high:{form}})"
    return f"{measure.value:{form}}{span}"


def _agreement_words(paired: Paired, trials: list[BaselineTest]) -> list[str]:
    found = {(trial.against, trial.method): trial for trial in trials}
    if _people_never_vary(paired):
        return [
            "People's mean score is the same for every story, so there is nothing to agree with."
        ]
    if math.isnan(trials[0].judge.value):
        undecided = (
            "People chose a side on no pair" if paired.panel.are_pairs else "Its labels never vary"
        )
        return [f"{undecided}, so agreement is undefined."]
    if paired.panel.are_pairs:
        openings = {"accuracy": "With ties", "accuracy_without_ties": "Without ties"}
        if len({found["chance", method].judge.n for method in openings}) == 1:
            openings = {"accuracy": "With or without ties (there are none)"}
        said = [
            f"{opening} it agrees with people on {_with_interval(trial.judge, '.0%')} of "
            f"{counted(trial.judge.n, 'pair')}; chance gives {trial.baseline.value:.0%}"
            + (f" and “the longer story wins” {longer.baseline.value:.0%}." if longer else ".")
            for method, opening in openings.items()
            for trial, longer in [(found["chance", method], found.get(("length", method)))]
            if trial.judge.n
        ]
    else:
        own, longer = trials[0].judge, found.get(("length", "kendall"))
        said = [
            f"Over {counted(own.n, 'story')} its tau with people is {_with_interval(own, 'z.2f')}"
            + (f"; length alone reaches {longer.baseline.value:.2f}." if longer else ".")
        ]
    if not any(trial.against == "length" for trial in trials):
        said.append("There are no lengths to set it against.")
    return said


def _system_words(systems: Statistic | None) -> str:
    if systems is None or math.isnan(systems.value):
        return ""
    return f"Its order of the {systems.n} systems has a tau of {_with_interval(systems, 'z.2f')}."


def _alt_words(alt: AltTest | None, code: str, *, metric: bool) -> str:
    if alt is None:
        return "" if metric else "To test it as a rater's stand-in takes three raters on 30 items."
    matched = f"matching {round(alt.winning_rate * alt.raters)} of {alt.raters} raters"
    said = f"It {'passes' if alt.passed else 'fails'} the alternative annotator test, {matched}"
    if alt.passed and code not in ("can_replace_rater", "untested"):
        return f"{said}, but so can a middling guess when raters disagree."
    return f"{said}."
