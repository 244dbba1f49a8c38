"""Adaptive pairing: spend the next comparisons where the ranking is least sure.

The votes so far give a Gaussian posterior on the Bradley-Terry strengths. Each pick is the pair
whose result should most reduce the expected number of systems in the wrong order. A pick
updates the posterior before the next is made, so that a batch does not ask one thing many times.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from storyeval.stats.arrays import Floats
from storyeval.stats.means import MIN_PROMPTS

_PRIOR_VARIANCE = 4.0


class PlannedComparison(NamedTuple):
    """Two systems' stories on one prompt."""

    left: str
    right: str
    prompt_id: str | None = None


def next_comparisons(
    votes: Iterable[tuple[PlannedComparison, float]],
    available: Sequence[PlannedComparison],
    count: int,
    *,
    seed: int = 0,
) -> list[int]:
    """Choose up to `count` of the `available` comparisons, and return their positions.

    `votes` are the comparisons made so far, each with the left side's share of the win: 1, 0.5
    or 0. Rounds of about as many comparisons as there are systems work well.
    """
    made = list(votes)
    every = [*available, *(comparison for comparison, _ in made)]
    names = sorted({name for each in every for name in (each.left, each.right)})
    index = {name: position for position, name in enumerate(names)}
    rng = np.random.default_rng([seed, len(made)])
    waiting: dict[tuple[int, int], list[int]] = {}
    for position in rng.permutation(len(available)).tolist():
        a, b = sorted((index[available[position].left], index[available[position].right]))
        waiting.setdefault((a, b), []).append(position)
    if not waiting:
        return []

    wins = np.zeros((len(names), len(names)))
    seen: Counter[tuple[str, str | None]] = Counter()
    for (left, right, prompt), share in made:
        wins[index[left], index[right]] += share
        wins[index[right], index[left]] += 1 - share
        seen.update([(left, prompt), (right, prompt)])
    np.fill_diagonal(wins, 0)
    posterior = _Posterior(wins)
    games = (wins + wins.T).sum(axis=1)
    pairs = list(waiting)
    first, second = np.array(pairs).T
    is_open = np.ones(len(pairs), dtype=bool)

    def times_used(position: int) -> int:
        left, right, prompt = available[position]
        return seen[left, prompt] + seen[right, prompt]

    chosen: list[int] = []
    while len(chosen) < count and is_open.any():
        # A system seen on fewer prompts than this would get no interval, however clear its rank.
        fewest = np.minimum(np.minimum(games[first], games[second]), MIN_PROMPTS)
        eligible = is_open & (fewest == fewest[is_open].min())
        pick = int(np.argmax(np.where(eligible, posterior.gains()[first, second], -np.inf)))
        queue = waiting[pairs[pick]]
        # The prompt that these two have met least, so that no few prompts decide the ranking.
        position = min(queue, key=times_used)
        queue.remove(position)
        is_open[pick] = bool(queue)
        left, right, prompt = available[position]
        seen.update([(left, prompt), (right, prompt)])
        games[list(pairs[pick])] += 1
        posterior.expect(*pairs[pick])
        chosen.append(position)
    return chosen


class _Posterior:
    """The Laplace approximation to the strengths' posterior."""

    def __init__(self, wins: Floats) -> None:
        games, strength = wins + wins.T, np.zeros(len(wins))
        for _ in range(100):
            chance = special.expit(strength[:, None] - strength)
            precision = _laplacian(games * chance * chance.T) + np.eye(len(wins)) / _PRIOR_VARIANCE
            gradient = (wins - games * chance).sum(axis=1) - strength / _PRIOR_VARIANCE
            step = np.linalg.solve(precision, gradient)
            strength += step / max(np.abs(step).max(), 1)
            if np.abs(step).max() < 1e-4:
                break
        self._covariance: Floats = np.linalg.inv(precision).astype(float)
        variance = _of_gaps(self._covariance) + np.eye(len(wins))
        gap = strength[:, None] - strength
        # A result says less, on average, when the gap itself is in doubt (MacKay's moderation).
        chance = special.expit(gap / np.sqrt(1 + np.pi * variance / 8))
        self._information = chance * chance.T
        # The chance that a pair is in the wrong order falls with its variance at about this rate.
        doubt = np.exp(-(gap**2) / (2 * variance)) / variance + 1e-9
        self._stakes = _laplacian(doubt)
        self._leverage = self._covariance @ self._stakes @ self._covariance

    def gains(self) -> Floats:
        """What one more result between each two systems is worth."""
        noise = 1 / self._information + _of_gaps(self._covariance)
        gain: Floats = _of_gaps(self._leverage) / noise
        return gain

    def expect(self, a: int, b: int) -> None:
        """Sharpen the posterior as one result between `a` and `b` will, whichever way it goes."""
        reach = self._covariance[a] - self._covariance[b]
        reach /= np.sqrt(1 / self._information[a, b] + reach[a] - reach[b])
        pull = self._stakes @ reach
        cross = np.outer(self._covariance @ pull, reach)
        self._leverage += (reach @ pull) * np.outer(reach, reach) - cross - cross.T
        self._covariance -= np.outer(reach, reach)


def _laplacian(weights: Floats) -> Floats:
    matrix: Floats = np.diag(weights.sum(axis=1)) - weights
    return matrix


def _of_gaps(matrix: Floats) -> Floats:
    """The quadratic form of each difference between two systems."""
    diagonal = np.diag(matrix)
    forms: Floats = diagonal[:, None] + diagonal - 2 * matrix
    return forms
