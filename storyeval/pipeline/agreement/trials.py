"""A judge against chance and against length, on the same items and the same resamples."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from storyeval.pipeline.agreement.figures import Paired
from storyeval.pipeline.agreement.result import Evidence
from storyeval.stats.arrays import Bools, Floats, finite, ratio
from storyeval.stats.correlation import kendall
from storyeval.stats.measure import Measure
from storyeval.stats.resampling import ALPHA


@dataclass(frozen=True)
class Trial:
    against: str
    method: str
    judge: Measure
    baseline: Measure
    luck: float = 0.0
    """How often a judge that gave these labels at random would do as well."""

    @property
    def gap(self) -> Measure:
        return self.judge - self.baseline

    @property
    def leads(self) -> bool:
        low = self.gap.limits[0]
        return low is not None and low > 0

    @property
    def won(self) -> bool:
        return self.leads and self.luck < ALPHA / 2

    @property
    def evidence(self) -> Evidence:
        judge, baseline = finite(self.judge.value), finite(self.baseline.value)
        return Evidence(self.against, self.method, judge, baseline, *self.gap.figures)


def turned(paired: Paired, values: Floats) -> Floats:
    return 1 - values if paired.panel.are_pairs else -values


def _headline(paired: Paired, values: Floats, rows: Bools) -> Measure:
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


def trials_of(paired: Paired, values: Floats) -> list[Trial]:
    """The first against chance and the first against length decide."""
    panel, shared = paired.panel, paired.shared
    method, level = ("accuracy_ties_as_half", 0.5) if panel.are_pairs else ("kendall", 0.0)
    own = _headline(paired, values, shared)
    trials = [Trial("chance", method, own, own.constant(level), _luck(paired, values))]
    sized = shared & ~np.isnan(panel.length)
    varies = (
        (panel.length[sized] != 0.5).any() if panel.are_pairs else len(set(panel.length[sized])) > 1
    )
    has_length = varies and sized.sum() >= shared.sum() / 2
    if has_length:
        # People who like short stories make brevity the baseline to beat.
        short = points_away(paired, panel.length, sized)
        baseline = _headline(paired, turned(paired, panel.length) if short else panel.length, sized)
        trials.append(Trial("length", method, _headline(paired, values, sized), baseline))
    if not panel.are_pairs:
        return trials
    decided = (values != 0.5) & (panel.majority != 0.5)
    for method, kept in (("accuracy", shared), ("accuracy_without_ties", shared & decided)):
        sample, hits = panel.sample[kept], values == panel.majority
        blind = sample.of_sums(
            _blind_agreement, values[kept] == 0.5, panel.majority[kept] == 0.5, floor=0
        )
        trials.append(Trial("chance", method, sample.share(hits[kept]), blind))
        if has_length:
            rows = kept & sized
            longer = panel.sample[rows].share((panel.length == panel.majority)[rows])
            trials.append(Trial("length", method, panel.sample[rows].share(hits[rows]), longer))
    return trials


def _blind_agreement(n: Floats, judge_ties: Floats, human_ties: Floats) -> Floats:
    """Of two raters who tie as often as these do, and otherwise toss a coin."""
    return ratio(judge_ties * human_ties + (n - judge_ties) * (n - human_ties) / 2, n * n)
