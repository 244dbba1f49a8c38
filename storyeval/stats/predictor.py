"""A linear predictor of people's scores from judges and metrics: ridge regression."""

from dataclasses import dataclass

import numpy as np

from storyeval.stats.arrays import Bools, Floats, Ints
from storyeval.stats.votes import outcome_of

MAX_FOLDS = 10

_PENALTIES = np.logspace(-2, 5, 22)
_TAIL_PERCENT = 1.0


@dataclass(frozen=True, eq=False)
class Predictor:
    """intercept + sum of weight × (input, clipped to low and high, - centre) / spread."""

    low: Floats
    high: Floats
    centre: Floats
    spread: Floats
    weight: Floats
    intercept: float = 0.0
    penalty: float = 0.0

    def standardised(self, inputs: Floats) -> Floats:
        """A missing input stands at its centre, where it moves the prediction by nothing."""
        return np.nan_to_num((np.clip(inputs, self.low, self.high) - self.centre) / self.spread)

    def predict(self, inputs: Floats) -> Floats:
        """NaN for a story that lacks inputs which carry more than half of the weight."""
        size = np.abs(self.weight) + 1e-12
        enough = ~np.isnan(inputs) @ size >= size.sum() / 2
        return np.where(enough, self.intercept + self.standardised(inputs) @ self.weight, np.nan)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    inputs: Floats
    """A row a story, a column a judge or metric; NaN where missing."""
    target: Floats
    """People's mean score for each story; or, with `sides`, the left side's share of each pair."""
    sides: Ints | None = None

    @property
    def usable(self) -> Bools:
        """The examples that have a label, and at least one input for each story."""
        inputs = (~np.isnan(self.inputs)).sum(axis=1)
        fewest = inputs if self.sides is None else inputs[self.sides].min(axis=0)
        usable: Bools = (fewest > 0) & ~np.isnan(self.target)
        return usable

    def fit(self, rows: Bools) -> Predictor:
        from sklearn.linear_model import RidgeCV

        seen = self.inputs[rows] if self.sides is None else self.inputs[self.sides[:, rows].ravel()]
        seen = np.where(np.isnan(seen).all(axis=0), 0, seen)
        # Metrics have long tails, and one wild value would otherwise set the prediction alone.
        low, high = np.nanpercentile(
            seen, [_TAIL_PERCENT, 100 - _TAIL_PERCENT], axis=0, method="nearest"
        )
        clipped = np.clip(seen, low, high)
        spread = np.where(high > low, np.nanstd(clipped, axis=0), 1)
        scaling = low, high, np.nanmean(clipped, axis=0), spread
        x, y = Predictor(*scaling, weight=0 * low).standardised(self.inputs), self.target
        if self.sides is not None:
            x, y = x[self.sides[0]] - x[self.sides[1]], y - 0.5
        ridge = RidgeCV(alphas=_PENALTIES, fit_intercept=self.sides is None).fit(x[rows], y[rows])
        return Predictor(*scaling, ridge.coef_, float(ridge.intercept_), float(ridge.alpha_))

    def out_of_fold(self, usable: Bools, group: Ints, seed: int) -> Floats:
        """Each example's prediction by a fit that saw nothing of its group."""
        groups = np.random.default_rng(seed).permutation(np.unique(group[usable]))
        predictions = np.full(len(self.target), np.nan)
        for fold in np.array_split(groups, min(MAX_FOLDS, len(groups))):
            held_out = usable & np.isin(group, fold)
            scores = self.fit(usable & ~held_out).predict(self.inputs)
            if self.sides is not None:
                scores = outcome_of(scores[self.sides[0]] - scores[self.sides[1]])
            predictions[held_out] = scores[held_out]
        return predictions
