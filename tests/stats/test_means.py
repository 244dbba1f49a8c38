import numpy as np
import pytest
from scipy import stats

from storyeval.stats.means import mean_with_interval


def test_intervals_cover_the_truth_when_stories_share_prompts():
    rng = np.random.default_rng(0)
    prompts = np.repeat(range(11), 4).tolist()
    covered = 0
    for _ in range(400):
        values = rng.normal(size=11)[prompts] + rng.normal(scale=0.3, size=44)
        mean = mean_with_interval(values.tolist(), prompts, seed=0)
        covered += mean.low < 0 < mean.high
    assert 0.92 <= covered / 400 <= 0.98


def test_no_interval_below_five_prompts():
    mean = mean_with_interval([1, 2, 3, 4, 5], "aabcd", seed=0)
    assert (mean.mean, mean.low, mean.high, mean.n) == (3, None, None, 5)


def test_eleven_noes_do_not_prove_never():
    mean = mean_with_interval([0] * 11, range(11), seed=0, yes_or_no=True)
    wilson = stats.binomtest(0, 11).proportion_ci(method="wilson")
    assert (mean.low, mean.high) == pytest.approx(tuple(wilson), abs=1e-9)
