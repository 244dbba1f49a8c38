"""Agreement between two raters on categories and on a scale."""

import numpy as np

from storyeval.stats.arrays import Bools, Floats, ratio
from storyeval.stats.measure import BootstrapSample, Statistic


def classification(given: Floats, truth: Floats, sample: BootstrapSample) -> dict[str, Statistic]:
    """Accuracy, balanced accuracy (the mean recall of `truth`'s classes) and Cohen's kappa."""
    classes = (np.union1d(given, truth) if len(given) else np.zeros(1))[:, None]
    return classification_by_shares(given == classes, (truth == classes).astype(float), sample)


def classification_by_shares(
    given: Bools, truth: Floats, sample: BootstrapSample
) -> dict[str, Statistic]:
    """The same from a row for each class, so that the truth can be shared among several."""
    said, true, hits = (sample.sums(list(rows)) for rows in (given, truth, given * truth))
    n = true.sum(axis=0)
    accuracy, chance = ratio(hits.sum(axis=0), n), ratio((said * true).sum(axis=0), n**2)
    present = (true > 0).sum(axis=0)
    # With one true class there is nothing to balance: a constant answer would score 1.
    balanced = ratio(np.nansum(ratio(hits, true), axis=0), np.where(present > 1, present, 0))
    return {
        "accuracy": sample.measure(accuracy, floor=0),
        "balanced_accuracy": sample.measure(balanced, floor=0),
        "kappa": sample.measure(ratio(accuracy - chance, 1 - chance)),
    }


def quadratic_kappa(x: Floats, y: Floats, sample: BootstrapSample) -> Statistic:
    """Cohen's kappa with squared distances. They are distances between the scores themselves,
    so a level that nobody used keeps its place on the scale."""

    def formula(n: Floats, a: Floats, b: Floats, squares: Floats, observed: Floats) -> Floats:
        expected = squares - 2 * a * ratio(b, n)
        return 1 - ratio(observed, np.where(expected > 1e-12 * squares, expected, 0))

    return sample.of_sums(formula, x, y, x * x + y * y, (x - y) ** 2)
