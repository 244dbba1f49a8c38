import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from storyeval.stats import correlation
from storyeval.stats.categories import classification, quadratic_kappa
from storyeval.stats.judge_tests import alternative_annotator_test, williams
from storyeval.stats.measure import BootstrapSample
from storyeval.stats.reliability import reliability
from storyeval.stats.resampling import draw_weights

pytestmark = pytest.mark.filterwarnings("ignore::scipy.stats.ConstantInputWarning")

SCIPY = {"kendall": stats.kendalltau, "spearman": stats.spearmanr, "pearson": stats.pearsonr}

# A narrow range makes ties common, and ties are where rank formulas go wrong.
scored = st.lists(
    st.tuples(st.integers(0, 9), st.integers(0, 4), st.integers(0, 2)), min_size=3, max_size=30
)


def plain(size):
    return BootstrapSample(np.arange(size), np.zeros((size, 0)))


@given(scored)
def test_correlations_equal_scipy_at_every_level(rows):
    x, y, group = np.array(rows, dtype=float).T
    pooled = correlation.pooled(x, y, plain(len(x)))
    columns = correlation.of_columns(x[:, None], y[:, None], plain(len(x)))
    within = correlation.within_groups(x, y, group.astype(int), plain(len(x)))
    groups = [(x[group == g], y[group == g]) for g in set(group)]
    for method, oracle in SCIPY.items():
        expected = pytest.approx(oracle(x, y).statistic, nan_ok=True, abs=1e-9)
        assert pooled[method].value == expected
        assert columns[method].value == expected
        each = [oracle(a, b).statistic for a, b in groups if np.ptp(a) and np.ptp(b)]
        assert within[method].n == len(each)
        assert not each or within[method].value == pytest.approx(np.mean(each), abs=1e-9)


@pytest.mark.parametrize("method", SCIPY)
def test_resampled_correlations_track_scipy_on_the_drawn_prompts(method):
    rng = np.random.default_rng(0)
    prompt = np.repeat(np.arange(400), 5)
    x = rng.normal(size=400)[prompt] + rng.normal(size=2000)
    y = np.round(x + rng.normal(size=2000))
    weights = draw_weights(400, 40, seed=0)
    draws = correlation.pooled(x, y, BootstrapSample(prompt, weights))[method].draws
    drawn = (np.repeat(np.arange(2000), counts[prompt].astype(int)) for counts in weights.T)
    oracle = np.array([SCIPY[method](x[rows], y[rows]).statistic for rows in drawn])
    assert np.std(draws - oracle) < 0.2 * oracle.std()


def test_means_that_differ_by_rounding_error_are_tied():
    x, y = np.array([[0.1 + 0.2], [0.3], [1.0]]), np.array([[1.0], [2.0], [3.0]])
    tau = correlation.of_columns(x, y, plain(3))["kendall"].value
    assert tau == pytest.approx(stats.kendalltau([0, 0, 1], [1, 2, 3]).statistic)


@given(scored)
def test_classification_equals_scikit_learn(rows):
    given, truth = np.array([*rows, (0, 0, 0), (1, 1, 1), (2, 2, 2)]).T[1:] % 3
    ours = classification(given.astype(float), truth.astype(float), plain(len(truth)))
    assert ours["accuracy"].value == pytest.approx(metrics.accuracy_score(truth, given))
    assert ours["kappa"].value == pytest.approx(metrics.cohen_kappa_score(truth, given), abs=1e-9)
    balanced = metrics.balanced_accuracy_score(truth, given)
    assert ours["balanced_accuracy"].value == pytest.approx(balanced)


def test_quadratic_kappa_keeps_the_unused_levels_of_the_scale():
    x, y = np.array([1.0, 2, 5, 5, 1]), np.array([2.0, 1, 5, 2, 1])
    oracle = metrics.cohen_kappa_score(x, y, weights="quadratic", labels=[1, 2, 3, 4, 5])
    assert (
        quadratic_kappa(x, y, plain(5)).value
        == pytest.approx(oracle)
        == pytest.approx(0.626, abs=1e-3)
    )


def test_a_perfect_small_sample_does_not_get_an_interval_of_no_width():
    measure = BootstrapSample(np.arange(10), draw_weights(10, 200, seed=0)).share(np.ones(10))
    exact = stats.binomtest(10, 10).proportion_ci()
    assert measure.limits == pytest.approx((exact.low, 1))


def labels(seed, missing):
    rng = np.random.default_rng(seed)
    table = np.clip(np.round(rng.normal(3, 1, (60, 1)) + rng.normal(0, 1, (60, 4))), 1, 5)
    table[rng.random(table.shape) < missing] = np.nan
    item, rater = np.nonzero(~np.isnan(table))
    return table, item, rater, table[item, rater]


@pytest.mark.parametrize("level", ["nominal", "interval"])
@pytest.mark.parametrize("seed", range(3))
def test_alpha_equals_the_krippendorff_package_with_blank_cells(level, seed):
    table, item, _, value = labels(seed, missing=0.4)
    alpha = reliability(item, value, plain(60), nominal=level == "nominal")["krippendorff_alpha"]
    assert alpha.value == pytest.approx(krippendorff.alpha(table.T, level_of_measurement=level))
    assert alpha.n == ((~np.isnan(table)).sum(axis=1) > 1).sum()


def test_fleiss_kappa_and_the_iccs_equal_their_textbook_forms():
    table, item, _, value = labels(0, missing=0)
    ours, f = reliability(item, value, plain(60), nominal=False), stats.f_oneway(*table).statistic
    assert ours["fleiss_kappa"].value == pytest.approx(fleiss_kappa(aggregate_raters(table)[0]))
    assert ours["icc1"].value == pytest.approx((f - 1) / (f + 3))
    assert ours["icc1k"].value == pytest.approx(1 - 1 / f)


def test_williams_gives_the_published_answer():
    t, p = williams(0.69886591627576, 0.7909720918180811, 0.9145073764921343, 10)
    assert (abs(t), p) == pytest.approx((0.966862495119005, 0.1829108619322395))


def slow_alt_test(table, judge, nominal, epsilon):
    def closeness(label, others):
        return np.mean(others == label) if nominal else -np.sqrt(np.mean((others - label) ** 2))

    p_values, advantages = [], []
    for rater in range(table.shape[1]):
        wins = []
        for row, said in zip(table, judge, strict=True):
            others = np.delete(row, rater)[~np.isnan(np.delete(row, rater))]
            if len(others) and not np.isnan(row[rater]):
                ours, theirs = closeness(said, others), closeness(row[rater], others)
                wins.append((ours >= theirs, theirs >= ours))
        judge_wins, rater_wins = np.array(wins, dtype=float).T
        p_values.append(
            stats.ttest_1samp(rater_wins - judge_wins, epsilon, alternative="less").pvalue
        )
        advantages.append(judge_wins.mean())
    rejected = stats.false_discovery_control(p_values, method="by") <= 0.05
    return rejected.mean(), np.mean(advantages)


@pytest.mark.parametrize("nominal", [False, True])
@pytest.mark.parametrize("noise", [0.2, 0.6, 0.9, 3])
def test_the_alternative_annotator_test_equals_its_definition(nominal, noise):
    table, item, rater, value = labels(0, missing=0.1)
    judge = np.round(np.nanmean(table, axis=1) + np.random.default_rng(1).normal(0, noise, 60))
    ours = alternative_annotator_test(item, rater, value, judge, nominal=nominal, epsilon=0.2)
    assert (ours.winning_rate, ours.advantage) == pytest.approx(
        slow_alt_test(table, judge, nominal, 0.2)
    )
