"""The rank accuracy of adaptive pairing on 60% of a budget, beside uniform pairing on all of it.

Accuracy is Kendall's tau between the fitted and the true strengths. Uniform pairing draws
pairs at random; round robin, a little harder to beat, takes every pair of systems in turn.
"""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special, stats

from storyeval.stats import luce
from storyeval.stats.bradley_terry import pairwise_counts
from storyeval.stats.pairing import PlannedComparison, next_comparisons

SYSTEMS, PROMPTS, BUDGET, SHARE = 16, 40, 1200, 0.6


def accuracy(votes, truth):
    rows = [(each.left, each.right, outcome, 0) for each, outcome in votes]
    table = pd.DataFrame(rows, columns=["left", "right", "outcome", "unit"])
    fit = luce.estimate(pairwise_counts(table, 1), np.zeros((1, 0)))
    return stats.kendalltau(fit.strength, [truth[system] for system in fit.systems]).statistic


def trial(spread, seed):
    """Uniform on the share and on the whole budget, round robin on it, adaptive on the share."""
    rng = np.random.default_rng(seed)
    truth = {f"s{index}": value for index, value in enumerate(rng.normal(0, spread, SYSTEMS))}
    every = [
        PlannedComparison(*pair, str(p)) for p in range(PROMPTS) for pair in combinations(truth, 2)
    ]
    chances = special.expit([truth[each.left] - truth[each.right] for each in every])
    outcome = dict(zip(every, (rng.random(len(every)) < chances).astype(float), strict=True))
    votes, available, part = [], every, round(BUDGET * SHARE)
    while len(votes) < part:
        count = min(2 * SYSTEMS, part - len(votes))
        picks = set(next_comparisons(votes, available, count, seed=seed))
        votes += [(available[pick], outcome[available[pick]]) for pick in picks]
        available = [each for position, each in enumerate(available) if position not in picks]
    in_turn = list(outcome.items())
    uniform = [in_turn[index] for index in rng.permutation(len(in_turn))]
    designs = (uniform[:part], uniform[:BUDGET], in_turn[:BUDGET], votes)
    return [accuracy(each, truth) for each in designs]


def main(trials):
    print(f"{SYSTEMS} systems, a budget of {BUDGET} comparisons, {trials} trials a row")
    print("spread  uniform 60%  uniform  round robin  adaptive 60%  adaptive less uniform")
    for spread in (0.5, 1.0, 1.5, 2.0):
        taus = np.array([trial(spread, seed) for seed in range(trials)])
        few, whole, in_turn, adaptive = taus.mean(axis=0)
        margin = 1.96 * stats.sem(taus[:, 3] - taus[:, 1])
        figures = f"{few:11.3f}  {whole:7.3f}  {in_turn:11.3f}  {adaptive:12.3f}"
        print(f"{spread:6}  {figures}  {adaptive - whole:+.3f} ± {margin:.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
