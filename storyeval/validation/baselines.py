"""A judge against chance and against length, on the same items and the same resamples."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from storyeval.stats.arrays import Bools, Floats, finite, ratio
from storyeval.stats.correlation import kendall
from storyeval.stats.measure import Statistic
from storyeval.stats.resampling import ALPHA
from storyeval.validation.agreement import PairedLabels
from storyeval.validation.result import BaselineComparison


@dataclass(frozen=True)
class BaselineTest:
    against: str
    method: str
    judge: Statistic
    baseline: Statistic
    p_value: float = 0.0
    """How often a judge that gave these labels at random would do as well."""

    @property
    def gap(self) -> Statistic:
        return self.judge - self.baseline

    @property
    def leads(self) -> bool:
        low = self.gap.limits[0]
        return low is not None and low > 0

    @property
    def is_significant(self) -> bool:
        return self.leads and self.p_value < ALPHA / 2

    @property
    def evidence(self) -> BaselineComparison:
        judge, baseline = finite(self.judge.value), finite(self.baseline.value)
        return BaselineComparison(self.against, self.method, judge, baseline, *self.gap.figures)


def reverse_labels(paired: PairedLabels, values: Floats) -> Floats:
    """The labels of a judge with the opposite preferences."""
    return 1 - values if paired.human.are_pairs else -values


def _main_statistic(paired: PairedLabels, values: Floats, rows: Bools) -> Statistic:
    """Pooled Kendall; or accuracy where people chose a side, a judge's tie being half right."""
    human = paired.human
    if not human.are_pairs:
        return kendall(values[rows], human.mean[rows], human.sample[rows])
    rows = rows & (human.majority != 0.5)
    return human.sample[rows].share(1 - np.abs(values - human.majority)[rows])


def _chance_p_value(paired: PairedLabels, values: Floats) -> float:
    """The one-sided p-value against labels given at random.

    A judge that nearly always says the same has few labels that count. If those happen to be
    right, no resample shows a miss, and the bootstrap alone would be too confident.
    """
    human, rows = paired.human, paired.shared
    if human.are_pairs:
        rows = rows & (human.majority != 0.5) & (values != 0.5)
        right = (values == human.majority)[rows].sum()
        return float(stats.binom.sf(right - 1, rows.sum(), 0.5))
    if rows.sum() < 3:
        return 1.0
    return float(stats.kendalltau(values[rows], human.mean[rows], alternative="greater").pvalue)


def is_inverted(paired: PairedLabels, values: Floats, rows: Bools) -> bool:
    return _main_statistic(paired, values, rows).value < (0.5 if paired.human.are_pairs else 0)


def baseline_tests(paired: PairedLabels, values: Floats) -> list[BaselineTest]:
    """The verdict rests on the first test against chance and the first against length."""
    human, shared = paired.human, paired.shared
    method, level = ("accuracy_ties_as_half", 0.5) if human.are_pairs else ("kendall", 0.0)
    own = _main_statistic(paired, values, shared)
    tests = [
        BaselineTest("chance", method, own, own.constant(level), _chance_p_value(paired, values))
    ]
    sized = shared & ~np.isnan(human.length)
    varies = (
        (human.length[sized] != 0.5).any() if human.are_pairs else len(set(human.length[sized])) > 1
    )
    has_length = varies and sized.sum() >= shared.sum() / 2
    if has_length:
        # People who like short stories make brevity the baseline to beat.
        short = is_inverted(paired, human.length, sized)
        baseline = _main_statistic(
            paired, reverse_labels(paired, human.length) if short else human.length, sized
        )
        tests.append(
            BaselineTest("length", method, _main_statistic(paired, values, sized), baseline)
        )
    if not human.are_pairs:
        return tests
    decided = (values != 0.5) & (human.majority != 0.5)
    for method, kept in (("accuracy", shared), ("accuracy_without_ties", shared & decided)):
        sample, hits = human.sample[kept], values == human.majority
        by_chance = sample.of_sums(
            _chance_agreement, values[kept] == 0.5, human.majority[kept] == 0.5, floor=0
        )
        tests.append(BaselineTest("chance", method, sample.share(hits[kept]), by_chance))
        if has_length:
            rows = kept & sized
            longer = human.sample[rows].share((human.length == human.majority)[rows])
            tests.append(
                BaselineTest("length", method, human.sample[rows].share(hits[rows]), longer)
            )
    return tests


def _chance_agreement(n: Floats, judge_ties: Floats, human_ties: Floats) -> Floats:
    """The agreement of two raters who tie as often as these do, and otherwise toss a coin."""
    return ratio(judge_ties * human_ties + (n - judge_ties) * (n - human_ties) / 2, n * n)
