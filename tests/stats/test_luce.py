from itertools import permutations, product

import choix
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special

from benchmarks import simulated_labels as simulated
from storyeval.stats import luce
from storyeval.stats.bradley_terry import pairwise_counts
from storyeval.stats.plackett_luce import placings
from storyeval.stats.resampling import draw_weights

NO_RESAMPLES = np.zeros((1, 0))


def some_votes(prompts=12):
    table = simulated.votes(np.random.default_rng(1), np.linspace(-1, 1, 5), prompts)
    return table.assign(outcome=(table["winner"] == "left") * 1.0, unit=table["prompt_id"])


def as_games(votes):
    sides = zip(votes["left"], votes["right"], votes["outcome"], strict=True)
    return [(int(a[1:]), int(b[1:]))[:: 1 if won else -1] for a, b, won in sides]


def ranked(*orders):
    rows = [(g, s, rank, 0) for g, order in enumerate(orders) for s, rank in order.items()]
    return pd.DataFrame(rows, columns=["group", "system", "rank", "unit"])


def test_each_resample_is_the_fit_that_choix_gives_to_those_prompts():
    votes, weights = some_votes(), draw_weights(12, 4, seed=0)
    fit = luce.estimate(pairwise_counts(votes, 12), weights)
    assert fit.strength == pytest.approx(choix.ilsr_pairwise(5, as_games(votes)), abs=1e-6)
    for draw, counts in zip(fit.draws.T, weights.T, strict=True):
        drawn = votes.loc[votes.index.repeat(counts[votes["unit"]].astype(int))]
        assert draw == pytest.approx(choix.opt_pairwise(5, as_games(drawn), alpha=0.01), abs=1e-3)


def test_a_control_is_a_logistic_regression_coefficient():
    votes = some_votes()
    advantage = np.random.default_rng(0).normal(size=len(votes)) + votes["outcome"].to_numpy()
    fit = luce.estimate(pairwise_counts(votes, 12, advantage), np.zeros((12, 0)))
    design = np.array([(votes["left"] == s) * 1.0 - (votes["right"] == s) for s in fit.systems[1:]])
    oracle = sm.Logit(votes["outcome"].to_numpy(), np.vstack([design, advantage]).T).fit(disp=0)
    assert [*(fit.strength[1:] - fit.strength[0]), fit.effect.value] == pytest.approx(oracle.params)


@pytest.mark.parametrize("kind", ["votes", "rankings"])
def test_linearised_resamples_track_the_refitted_ones(monkeypatch, kind):
    rankings = simulated.rankings(np.random.default_rng(0), np.linspace(-1, 1, 5), 80)
    data = pairwise_counts(some_votes(80), 80)
    if kind == "rankings":
        data = placings(rankings.assign(unit=rankings["prompt_id"]), 80, seed=0)
    weights = draw_weights(80, 200, seed=0)
    refitted = luce.estimate(data, weights)
    monkeypatch.setattr(luce, "_MAX_CELLS_TO_REFIT", 0)
    linear = luce.estimate(data, weights)
    assert (linear.linearised, refitted.linearised) == (True, False)
    assert (
        np.abs(linear.draws - refitted.draws).mean() < 0.01 < refitted.draws.std(axis=1).min() / 4
    )


def test_plackett_luce_equals_choix_in_a_resample():
    table = simulated.rankings(np.random.default_rng(0), np.linspace(-1, 1, 4), 10, raters=1)
    weights = draw_weights(10, 2, seed=0)
    fit = luce.estimate(placings(table.assign(unit=table["prompt_id"]), 10, seed=0), weights)
    orders = [np.argsort(rows["rank"].to_numpy()).tolist() for _, rows in table.groupby("group")]
    assert fit.strength == pytest.approx(choix.opt_rankings(4, orders), abs=1e-3)
    drawn = [
        order for order, count in zip(orders, weights[:, 0], strict=True) for _ in range(int(count))
    ]
    assert fit.draws[:, 0] == pytest.approx(choix.opt_rankings(4, drawn, alpha=0.01), abs=1e-3)


@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.integers(1, 3)] * 3), min_size=1, max_size=3))
def test_tied_rankings_average_the_likelihood_over_their_orders(rankings):
    def loss(strength):
        total = 0.01 * strength @ strength
        for ranks in rankings:
            orders = [o for o in permutations(range(3)) if sorted(ranks) == [ranks[i] for i in o]]
            for order, place in product(orders, range(3)):
                rest = np.exp(strength[list(order[place:])])
                total -= np.log(rest[0] / rest.sum()) / len(orders)
        return total

    table = ranked(*(dict(zip("abc", ranks, strict=True)) for ranks in rankings))
    fit = luce.estimate(placings(table, 1, seed=0), NO_RESAMPLES, prior=0.01)
    assert fit.strength == pytest.approx(optimize.minimize(loss, np.zeros(3)).x, abs=2e-3)


def test_a_large_tie_favours_none_of_its_members():
    crowd = dict.fromkeys("bcdefghij", 2)
    table = ranked({"a": 1, **crowd}, {"a": 1, **crowd}, {"a": 3, **crowd})
    strength = luce.estimate(placings(table, 1, seed=0), NO_RESAMPLES).strength
    assert np.ptp(strength[1:]) < 1e-8


def test_a_long_chain_of_lopsided_results_converges():
    rows = [(f"{i:02}", f"{i + 1:02}", o, 0) for i in range(30) for o in [1.0] * 20 + [0.0]]
    table = pd.DataFrame(rows, columns=["left", "right", "outcome", "unit"])
    gaps = -np.diff(luce.estimate(pairwise_counts(table, 1), NO_RESAMPLES).strength)
    assert special.expit(gaps) == pytest.approx(20 / 21)
