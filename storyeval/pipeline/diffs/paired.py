"""Whether a mean of paired differences is more than noise."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from storyeval.stats.arrays import Floats
from storyeval.stats.means import FEWEST_PROMPTS

_MOST_COUNTED = 300
_STEPS = 120


@dataclass(frozen=True, slots=True)
class Tested:
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """None where there is nothing to test: too few prompts, or none that moved."""


def paired_test(differences: Floats) -> Tested:
    """The paired t-test, two-sided, with its 95% interval.

    Wins, yeses and small counts take few values, and there t is too sure of itself: five
    prompts that all go from no to yes have no variance, yet chance does that one time in 16.
    Such differences get the exact sign-flip test's p wherever it is the larger.
    """
    count, mean = len(differences), float(differences.mean())
    moved = differences[differences != 0]
    if count < FEWEST_PROMPTS or not len(moved):
        return Tested()
    error = float(differences.std(ddof=1) / np.sqrt(count))
    p = float(2 * special.stdtr(count - 1, -abs(mean) / error)) if error else 0.0
    steps = np.rint(moved / np.abs(moved).max() * _STEPS).astype(int)
    is_coarse = 2 * len(set(np.abs(moved).round(9))) <= len(moved) + 1
    if is_coarse and len(moved) <= _MOST_COUNTED:
        p = max(p, _sign_flip(steps))
    half = float(special.stdtrit(count - 1, 0.975)) * error
    return Tested(mean - half, mean + half, p) if half else Tested(p=p)


def _sign_flip(steps: np.ndarray) -> float:
    """The share of all ways to sign these whole numbers whose sum is as far from zero."""
    sizes = np.abs(steps)
    chances = np.zeros(sizes.sum() + 1)
    chances[0] = 1
    for size in sizes:
        chances = (chances + np.roll(chances, size)) / 2
    sums = 2 * np.arange(len(chances)) - sizes.sum()
    return min(1.0, float(chances[np.abs(sums) >= abs(steps.sum())].sum()))
