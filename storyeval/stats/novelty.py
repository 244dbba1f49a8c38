"""Telling whether stories' vectors are like those that a predictor was fitted on."""

from dataclasses import dataclass, replace

import numpy as np

from storyeval.stats.arrays import Floats, Ints
from storyeval.stats.predictor import folds

_REFUSED_SHARE = 0.01
"""Of new stories that are just like the training stories."""
_MAX_SHARED_COSINE = 0.18
_MIN_GROUPS = 3
_MAX_AXES = 16
_MIN_NOISE = 0.01
_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Region:
    """A probabilistic PCA of standardised vectors (Tipping and Bishop, 1999)."""

    centre: Floats
    spread: Floats
    axes: Floats
    """The principal axes, scaled so that subtracting a vector's projection on them whitens it."""
    limit: float = np.inf

    def _whitened(self, vectors: Floats) -> Floats:
        z = (vectors - self.centre) / self.spread
        return z - z @ self.axes.T @ self.axes

    def distance(self, vectors: Floats) -> Floats:
        """In proportion to the Mahalanobis distance from the centre."""
        distance: Floats = np.linalg.norm(self._whitened(vectors), axis=1)
        return distance

    def shared_cosine(self, vectors: Floats, group: Ints) -> float:
        """The mean cosine between the groups' departures from the centre; 0 for too few groups.

        Every story departs in its subject, which hides a foreign style in any one of them.
        Subjects differ between groups, so only a departure that they share adds up.
        """
        sizes = np.bincount(group)
        if np.count_nonzero(sizes) < _MIN_GROUPS:
            return 0.0
        sums = np.zeros((len(sizes), len(self.centre)))
        np.add.at(sums, group, self._whitened(vectors) / self.distance(vectors)[:, None])
        across = (sums.sum(axis=0) ** 2).sum() - (sums**2).sum()
        return float(across / (len(group) ** 2 - sizes @ sizes))

    def is_shifted(self, vectors: Floats, group: Ints) -> bool:
        return self.shared_cosine(vectors, group) > _MAX_SHARED_COSINE


def fit_region(vectors: Floats, group: Ints, seed: int) -> Region:
    """The limit comes from groups held out, since a fit lies closer to its own stories."""
    splits = folds(np.ones(len(vectors), dtype=bool), group, seed, _FOLDS)
    distances = [_fit(vectors[train]).distance(vectors[test]) for train, test in splits]
    limit = np.quantile(np.concatenate(distances), 1 - _REFUSED_SHARE, method="higher")
    return replace(_fit(vectors), limit=float(limit))


def _fit(vectors: Floats) -> Region:
    from sklearn.utils.extmath import randomized_svd

    centre, spread = vectors.mean(axis=0), np.maximum(vectors.std(axis=0), 1e-6)
    z, count = (vectors - centre) / spread, max(1, min(_MAX_AXES, len(vectors) // 4))
    _, singular, axes = randomized_svd(z, count, random_state=0)
    variances = singular**2 / len(z)
    noise = max((z.var(axis=0).sum() - variances.sum()) / len(centre), _MIN_NOISE)
    shrinkage = 1 - np.sqrt(noise / np.maximum(variances, noise))
    return Region(centre, spread, axes * np.sqrt(shrinkage)[:, None])
