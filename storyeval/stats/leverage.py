"""How many prompts a gap between two systems really rests on.

Resampling sees only residuals, and a prompt that decides a gap alone leaves none: the fit passes
through it. So where systems share few prompts, or few stories link their raters, every resample
agrees however uncertain the gap is. The design shows this whatever the labels are. It gives the
share of a gap's variance that residuals keep (Bell and McCaffrey, 2002) and the effective number
of clusters (Carter, Schnepel and Steigerwald, 2017). For n prompts that all weigh the same, these
are (n - 1) / n and n, as in Student's test.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from storyeval.stats.arrays import Floats, Ints, Sparse, ratio

MIN_EFFECTIVE_UNITS = 3.5
"""A figure that rests on fewer gets no interval, and a gap no t-test."""

_MAX_LOTS = 256


@dataclass(frozen=True, eq=False)
class Support:
    units: Floats
    """For each system: the effective number of units behind its strength."""
    pair_units: Floats
    """For each two systems: one more than the degrees of freedom of their gap's variance."""
    inflation: Floats
    """For each two systems: their gap's variance, over its variance across resamples."""

    @property
    def typical_inflation(self) -> float:
        known = self.inflation[~np.isnan(self.inflation)]
        return float(np.median(known)) if len(known) else 1.0

    def limited_by(self, other: "Support") -> "Support":
        """With no more units than the other has."""
        units = np.minimum(self.units, other.units)
        return Support(units, np.minimum(self.pair_units, other.pair_units), self.inflation)


def lots(unit: Ints) -> list[Ints]:
    """The rows of each unit. Many units are dealt into lots, since a few hundred are plenty."""
    lot = np.unique(unit, return_inverse=True)[1] % _MAX_LOTS
    return np.split(np.argsort(lot, kind="stable"), np.cumsum(np.bincount(lot))[:-1])


def support(
    blocks: Iterable[tuple[Sparse, Sparse | None]],
    inverse: Floats,
    shares: Floats,
    level: float = 0.0,
) -> Support:
    """The support of a least-squares fit, whose first parameters are the systems'.

    Args:
        blocks: Each unit's rows of the design, and of the orthonormal columns swept out of it.
        inverse: The inverse of the design's Gram matrix.
        shares: Each system's share of the labels. Strengths are measured from their mean.
        level: Each row's weight in that mean, where it is part of a strength.
    """
    size = len(shares)
    wanted = inverse[:, :size] - (inverse[:, :size] @ shares)[:, None]
    total, squares, hidden = np.zeros((3, size, size))
    own_total, own_squares = np.zeros((2, size))
    for design, swept in blocks:
        loadings = design @ wanted
        sums = design.T @ loadings
        used = np.flatnonzero(sums.any(axis=1))
        variance = _of_gaps(wanted[used].T @ sums[used])
        hidden += sums[used].T @ inverse[np.ix_(used, used)] @ sums[used]
        if swept is not None:
            absorbed = swept.T @ loadings
            hidden += absorbed.T @ absorbed
        own = ((loadings + level) ** 2).sum(axis=0)
        total, squares = total + variance, squares + variance**2
        own_total, own_squares = own_total + own, own_squares + own**2
    kept = np.nan_to_num(1 - ratio(_of_gaps(hidden), total)).round(9)
    return Support(
        np.nan_to_num(ratio(own_total**2, own_squares), nan=np.inf).round(6),
        1 + np.nan_to_num(kept * ratio(total**2, squares)).round(6),
        ratio(1, kept),
    )


def _of_gaps(covariance: Floats) -> Floats:
    """The variance of each system's strength less each other's."""
    own = np.diag(covariance)
    variances: Floats = own[:, None] + own - 2 * covariance
    return variances
