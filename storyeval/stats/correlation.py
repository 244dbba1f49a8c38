"""Kendall's tau-b, Spearman and Pearson: pooled, within prompts and over systems.

The values equal SciPy's. They are computed here because each is needed in a thousand
resamples for every judge and criterion, where a loop over SciPy takes most of an hour.
"""

import numpy as np

from storyeval.stats.arrays import Floats, Ints, ratio
from storyeval.stats.measure import BootstrapSample, Statistic

MIN_SYSTEMS = 3


def pooled(x: Floats, y: Floats, sample: BootstrapSample) -> dict[str, Statistic]:
    return {
        "kendall": kendall(x, y, sample),
        "spearman": spearman(x, y, sample),
        "pearson": pearson(x, y, sample),
    }


def kendall(x: Floats, y: Floats, sample: BootstrapSample) -> Statistic:
    a, b, one = _codes(x), _codes(y), np.zeros(len(x), np.intp)
    agree, apart_x, apart_y = _concordance(a, b, one), _order(a, one)[1], _order(b, one)[1]
    norm = np.sqrt(float(apart_x.sum()) * float(apart_y.sum()))
    tau = float(ratio(agree.sum(), norm))
    spread = ratio(apart_x, apart_x.sum()) + ratio(apart_y, apart_y.sum())
    return sample.linearised(tau, 2 * ratio(agree, norm) - tau * spread)


def spearman(x: Floats, y: Floats, sample: BootstrapSample) -> Statistic:
    codes_x, codes_y, one = _codes(x), _codes(y), np.zeros(len(x), np.intp)
    a, b = _order(codes_x, one)[0] / 2, _order(codes_y, one)[0] / 2
    norm = np.sqrt((a @ a) * (b @ b))
    rho = float(ratio(a @ b, norm))
    # More weight on an observation also raises the rank of all that lie above it.
    shared = a * b + _sum_above(codes_x, b) + _sum_above(codes_y, a)
    spread = ratio(a * a + 2 * _sum_above(codes_x, a), a @ a)
    spread += ratio(b * b + 2 * _sum_above(codes_y, b), b @ b)
    return sample.linearised(rho, ratio(shared, norm) - rho * spread / 2)


def pearson(x: Floats, y: Floats, sample: BootstrapSample) -> Statistic:
    def formula(n: Floats, a: Floats, b: Floats, aa: Floats, bb: Floats, ab: Floats) -> Floats:
        spread = (n * aa - a * a) * (n * bb - b * b)
        varies = spread > 1e-12 * n * n * aa * bb
        return np.clip(ratio(n * ab - a * b, np.sqrt(np.where(varies, spread, 0))), -1, 1)

    a, b = standardised(x), standardised(y)
    return sample.of_sums(formula, a, b, a * a, b * b, a * b)


def standardised(values: Floats) -> Floats:
    if not len(values) or values.min() == values.max():
        return np.zeros(len(values))
    values = values / np.abs(values).max()
    scores: Floats = (values - values.mean()) / values.std()
    return scores


def within_groups(
    x: Floats, y: Floats, group: Ints, sample: BootstrapSample
) -> dict[str, Statistic]:
    """Each group's correlation, averaged over the groups in which both sides vary."""
    _, example, group = np.unique(group, return_index=True, return_inverse=True)
    codes_x, codes_y = _codes(x), _codes(y)
    (rank_x, apart_x), (rank_y, apart_y) = _order(codes_x, group), _order(codes_y, group)

    def total(values: Floats | Ints) -> Floats:
        return np.bincount(group, values).astype(float)

    def cosine(a: Floats | Ints, b: Floats | Ints) -> Floats:
        return ratio(total(a * b), np.sqrt(total(a * a) * total(b * b)))

    def centred(values: Floats) -> Floats:
        deviation = values - (total(values) / np.bincount(group))[group]
        # Some metrics give values like 1e-200, whose squares would round to 0.
        return ratio(deviation, total(np.abs(deviation))[group])

    norm = np.sqrt(total(apart_x) * total(apart_y))
    each = {
        "kendall": ratio(total(_concordance(codes_x, codes_y, group)), norm),
        "spearman": cosine(rank_x, rank_y),
        "pearson": cosine(centred(x), centred(y)),
    }
    groups = sample[example[norm > 0]]
    return {
        method: groups.of_sums(lambda n, r: ratio(r, n), values[norm > 0])
        for method, values in each.items()
    }


def of_columns(x: Floats, y: Floats, sample: BootstrapSample) -> dict[str, Statistic]:
    """Over systems (rows), in the data (first column) and each resample; NaN is an absence."""
    there = ~np.isnan(x + y)
    x, y = (np.where(there, _without_rounding_error(values), 0) for values in (x, y))
    agree, apart_x, apart_y = np.zeros((3, x.shape[1]))
    rank_x, rank_y = np.zeros((2, *x.shape))
    for row in range(len(x)):
        a, b = (np.sign(values[row] - values) * (there & there[row]) for values in (x, y))
        agree += (a * b).sum(axis=0)
        apart_x += (a * a).sum(axis=0)
        apart_y += (b * b).sum(axis=0)
        rank_x[row], rank_y[row] = a.sum(axis=0), b.sum(axis=0)

    def cosine(a: Floats, b: Floats) -> Floats:
        return ratio((a * b).sum(axis=0), np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0)))

    count = there.sum(axis=0)
    x, y = ((values - ratio(values.sum(axis=0), count)) * there for values in (x, y))
    each = {
        "kendall": ratio(agree, np.sqrt(apart_x * apart_y)),
        "spearman": cosine(rank_x, rank_y),
        "pearson": np.clip(cosine(x, y), -1, 1),
    }
    defined = (count >= MIN_SYSTEMS) & (apart_x * apart_y > 0)
    return {
        method: sample.measure(np.where(defined, values, np.nan), int(count[0]))
        for method, values in each.items()
    }


def _without_rounding_error(means: Floats) -> Floats:
    """Equal means summed in different orders differ in their last bits, which would break a tie."""
    fraction, exponent = np.frexp(means)
    rounded: Floats = np.ldexp(np.round(fraction * 2**40), exponent - 40)
    return rounded


def _codes(values: Floats) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _order(codes: Ints, group: Ints, against: Ints | None = None) -> tuple[Ints, Ints]:
    """For each value, against a group (its own by default): how many more lie below it than
    above it, and how many differ from it."""
    width = int(codes.max(initial=0)) + 1
    keys = np.sort(group * width + codes)
    other = group if against is None else against
    ends = np.cumsum(np.bincount(group, minlength=other.max(initial=0) + 1))
    starts = np.concatenate([[0], ends])
    below = np.searchsorted(keys, other * width + codes, "left") - starts[other]
    above = ends[other] - np.searchsorted(keys, other * width + codes, "right")
    return below - above, below + above


def _concordance(x: Ints, y: Ints, group: Ints) -> Ints:
    """For each observation, its concordant partners in its group less its discordant ones.

    Two values of y first differ at some bit, and that bit says which is larger. So each bit
    splits the data into halves whose order in y is known, and only x is left to compare.
    """
    if x.max(initial=0) < y.max(initial=0):
        x, y = y, x
    total = np.zeros(len(x), np.intp)
    for bit in range(int(y.max(initial=0)).bit_length()):
        prefix = np.unique(group * len(y) + (y >> (bit + 1)), return_inverse=True)[1]
        upper = (y >> bit) & 1
        half = 2 * prefix + upper
        total += (2 * upper - 1) * _order(x, half, half ^ 1)[0]
    return total


def _sum_above(codes: Ints, values: Floats) -> Floats:
    """The sum of `values` over the observations with a greater code, and half over equal ones."""
    level = np.bincount(codes, values)
    above: Floats = (level.sum() - np.cumsum(level) + level / 2)[codes]
    return above
