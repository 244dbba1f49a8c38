"""Prediction-powered estimates (Angelopoulos et al., 2023, with the power tuning of PPI++).

People label a random part of what a judge has labelled. The judge's estimate on everything, less
its estimate on that part, shows how unrepresentative the part is. That difference averages zero
however biased the judge is, so adding it to people's estimate removes noise and adds no bias.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from storyeval.stats import luce
from storyeval.stats.arrays import Floats, indicator
from storyeval.stats.bradley_terry import pairwise_counts
from storyeval.stats.estimate import Estimate


@dataclass(frozen=True, eq=False)
class Correction:
    """What the judge says that people's sample missed, for each system and in each resample."""

    value: Floats
    draws: Floats


def corrected(
    people: Estimate, correction: Correction, max_weight: float
) -> tuple[Estimate, float]:
    """People's estimate plus the multiple of the correction that makes it least variable.

    That multiple is returned too: near 0 for a useless judge, and never beyond `max_weight`.
    """
    noise = np.nan_to_num(people.draws - people.strength[:, None])
    signal = np.nan_to_num(correction.draws - correction.value[:, None])
    power = float((signal**2).sum()) * max_weight**2
    if power <= 1e-9 * float((noise**2).sum()) or power == 0:
        return people, 0.0
    weight = float(np.clip(-(noise * signal).sum() / (signal**2).sum(), -max_weight, max_weight))
    shift = weight * correction.value
    fit = replace(
        people,
        strength=people.strength + shift,
        draws=people.draws + weight * correction.draws,
        fallback=(people.fallback[0] + shift, people.fallback[1] + shift),
    )
    return fit, weight


def correction_of_means(everything: Estimate, part: Estimate) -> Correction:
    rows = [everything.systems.index(system) for system in part.systems]
    return Correction(
        everything.strength[rows] - part.strength, everything.draws[rows] - part.draws
    )


def correction_of_strengths(
    everything: pd.DataFrame, part: pd.DataFrame, people: Estimate, weights: Floats
) -> Correction:
    """From the judge's votes on everything, and on the `part` that people voted on too.

    A second Bradley-Terry fit to the part would have a small sample's bias. One Newton step
    from the fit to everything says the same without it.
    """
    whole = pairwise_counts(everything, len(weights))
    judge = luce.estimate(whole, weights[:, :0], prior=luce.PRIOR)
    names = pd.Index(judge.systems)

    def residual_wins(votes: pd.DataFrame) -> Floats:
        """Each system's wins beyond those expected, in each unit."""
        left, right = (names.get_indexer(votes[side]) for side in ("left", "right"))
        sides = indicator(left, len(names)) - indicator(right, len(names))
        excess = votes["outcome"].to_numpy(float) - special.expit(sides @ judge.strength)
        units = indicator(votes["unit"].to_numpy(), len(weights))
        by_unit: Floats = ((sides.T * excess) @ units).toarray()
        return by_unit

    rows = names.get_indexer(people.systems)
    # Systems are seen unevenly in a small sample, so each has its own share of labelled votes.
    share = _games(part, names)[rows] / _games(everything, names)[rows]
    missed = residual_wins(everything)[rows] * share[:, None] - residual_wins(part)[rows]
    steps = (
        luce.covariance(pairwise_counts(part, len(weights)), people.strength, luce.PRIOR) @ missed
    )
    return Correction(steps.sum(axis=1), steps @ weights)


def _games(votes: pd.DataFrame, names: pd.Index) -> Floats:
    sides = names.get_indexer(pd.concat([votes["left"], votes["right"]]))
    return np.bincount(sides, minlength=len(names)).astype(float)
