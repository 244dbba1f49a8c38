from collections import Counter
from itertools import combinations

import numpy as np

from benchmarks import adaptive_pairing
from storyeval.stats.pairing import PlannedComparison, next_comparisons

EVERY = [PlannedComparison(*pair, f"p{p}") for p in range(30) for pair in combinations("abcd", 2)]


def test_picks_are_distinct_seeded_and_end_when_none_is_left():
    picks = next_comparisons([], EVERY, 20, seed=1)
    assert len(set(picks)) == 20
    assert (
        picks == next_comparisons([], EVERY, 20, seed=1) != next_comparisons([], EVERY, 20, seed=2)
    )
    assert sorted(next_comparisons([], EVERY[:4], 9)) == [0, 1, 2, 3]
    assert next_comparisons([], [], 3) == []


def test_the_first_round_reaches_every_system_on_different_prompts():
    picks = [EVERY[pick] for pick in next_comparisons([], EVERY, 12)]
    seen = Counter((system, each.prompt_id) for each in picks for system in each[:2])
    assert set(seen.values()) == {1}
    assert min(Counter(system for system, _ in seen).values()) >= 5


def test_it_asks_about_the_pair_that_is_in_doubt():
    votes = [(each, 0.5 if each[:2] == ("b", "c") else 1.0) for each in EVERY[:60]]
    picks = Counter(EVERY[60:][pick][:2] for pick in next_comparisons(votes, EVERY[60:], 10))
    assert picks["b", "c"] >= 8


def test_it_beats_uniform_pairing_on_the_same_budget():
    few, _, _, adaptive = np.mean([adaptive_pairing.trial(2.0, seed) for seed in range(12)], axis=0)
    assert adaptive > few + 0.01
