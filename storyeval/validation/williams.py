"""Williams's test of which of two judges correlates better with people."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from storyeval.labels.join import JudgeLabels
from storyeval.stats.correlation import of_columns, pearson
from storyeval.stats.judge_tests import williams
from storyeval.stats.measure import Statistic
from storyeval.stats.paired_tests import holm
from storyeval.validation.agreement import PairedLabels
from storyeval.validation.result import WilliamsTest

_MAX_JUDGES_FOR_ALL_PAIRS = 10


def williams_tests(judges: Mapping[JudgeLabels, PairedLabels]) -> Iterator[WilliamsTest]:
    """Every two of a few judges; of many, the best against each of the others."""
    if len(judges) < 2:
        return
    pairs = list(combinations(judges, 2))
    tests_implied = len(pairs)
    if len(judges) > _MAX_JUDGES_FOR_ALL_PAIRS:
        best = max(judges, key=lambda judge: _correlation(judge, judges[judge]))
        pairs = [(best, other) for other in judges if other is not best]
    for level in ("pooled", "system"):
        found = [c for a, b in pairs if (c := _test(level, a, judges[a], b, judges[b]))]
        # Choosing the best was itself a comparison of all pairs, so the correction counts them.
        unmade = [1.0] * (tests_implied - len(pairs))
        adjusted = holm(np.array([2 * test.p for test in found] + unmade))
        for test, p in zip(found, adjusted.tolist(), strict=False):
            yield replace(test, p_adjusted=p)


def _correlation(judge: JudgeLabels, paired: PairedLabels) -> float:
    r = float(np.nan_to_num(pearson(*paired.observations).value))
    return abs(r) if judge.metric else r


def _test(
    level: str, a: JudgeLabels, first: PairedLabels, b: JudgeLabels, second: PairedLabels
) -> WilliamsTest | None:
    human, rows = first.human, first.shared & second.shared
    sample = human.sample[rows]
    if level == "pooled":
        x, y, people = first.values[rows], second.values[rows], human.mean[rows]
        one, two, both = (pearson(p, q, sample) for p, q in ((x, people), (y, people), (x, y)))
    else:
        ours, theirs = (paired.restricted_to(rows).systems for paired in (first, second))
        if ours is None or theirs is None:
            return None
        sides = (ours, theirs, (ours[0][:, :1], theirs[0][:, :1]))
        one, two, both = (of_columns(p, q, sample)["pearson"] for p, q in sides)
    between = both.value
    correlations: list[tuple[str, Statistic]] = []
    for judge, measure in ((a, one), (b, two)):
        inverted = judge.metric and measure.value < 0
        between = -between if inverted else between
        correlations.append((judge.name, -measure if inverted else measure))
    (worse, low), (better, high) = sorted(correlations, key=lambda each: each[1].value)
    t, p = williams(high.value, low.value, between, both.n)
    if np.isnan(t + high.value + low.value):
        return None
    figures = (high.value, low.value, between, both.n, t, p, p)
    return WilliamsTest(better, worse, human.criterion, level, *figures, *(high - low).limits)
