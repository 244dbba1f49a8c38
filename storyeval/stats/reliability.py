"""How well people agree with each other. Raters need not be the same from item to item."""

import numpy as np

from storyeval.stats.arrays import Floats, Ints, indicator, ratio
from storyeval.stats.correlation import standardised
from storyeval.stats.measure import BootstrapSample, Statistic

MAX_CATEGORIES = 11


def reliability(
    item: Ints, value: Floats, items: BootstrapSample, *, nominal: bool
) -> dict[str, Statistic]:
    """From labels as rows of `item` and `value`. Items with one label say nothing, and are unused.

    Krippendorff's alpha is nominal or interval. Fleiss' kappa needs few distinct values, and
    the one-way ICCs, of a single rater and of an item's mean, need ordered ones.
    """
    shared = np.bincount(item)[item] > 1
    if not shared.any():
        return {}
    used, item = np.unique(item[shared], return_inverse=True)
    sample, value = items[used], value[shared]
    levels, category = np.unique(value, return_inverse=True)
    measures = _from_variances(item, standardised(value), sample)
    if nominal or len(levels) <= MAX_CATEGORIES:
        alpha, fleiss = _from_counts((indicator(item).T @ indicator(category)).toarray(), sample)
        measures["fleiss_kappa"] = fleiss
        if nominal:
            measures["krippendorff_alpha"] = alpha
    if nominal and len(levels) > 2:
        del measures["icc1"], measures["icc1k"]
    return measures


def _from_variances(item: Ints, value: Floats, sample: BootstrapSample) -> dict[str, Statistic]:
    size = np.bincount(item).astype(float)
    total, squares = (np.bincount(item, values).astype(float) for values in (value, value**2))
    scatter = squares - total**2 / size
    items, n, sizes, sums, all_squares, within, pairable = sample.sums(
        [np.ones(len(size)), size, size**2, total, squares, scatter, scatter * size / (size - 1)]
    )
    spread = all_squares - ratio(sums**2, n)
    spread = np.where(spread > 1e-9 * n, spread, np.nan)
    error, between = ratio(within, n - items), ratio(spread - within, items - 1)
    raters = ratio(n - ratio(sizes, n), items - 1)
    return {
        "krippendorff_alpha": sample.measure(1 - ratio(pairable * (n - 1), n * spread)),
        "icc1": sample.measure(ratio(between - error, between + (raters - 1) * error)),
        "icc1k": sample.measure(ratio(between - error, between), floor=-np.inf),
    }


def _from_counts(counts: Floats, sample: BootstrapSample) -> tuple[Statistic, Statistic]:
    size = counts.sum(axis=1)
    agreement = (counts * (counts - 1)).sum(axis=1) / (size * (size - 1))
    items, n, agreed, pairable = sample.sums(
        [np.ones(len(size)), size, agreement, agreement * size]
    )
    chance = ratio((sample.sums(list(counts.T)) ** 2).sum(axis=0), n**2)
    alpha = 1 - ratio((n - pairable) * (n - 1), n**2 * (1 - chance))
    return sample.measure(alpha), sample.measure(ratio(ratio(agreed, items) - chance, 1 - chance))
