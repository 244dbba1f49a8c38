"""What a judge may be trusted with, in plain words.

The levels go from the least to the most: better than chance, better than length, able to rank
systems, able to replace a rater. A judge gets the highest one that the labels support.
"""

import math

import numpy as np

from storyeval.core import counted
from storyeval.labels.join import JudgeLabels
from storyeval.stats.judge_tests import AltTest, alternative_annotator_test
from storyeval.stats.measure import Statistic
from storyeval.validation.agreement import PairedLabels
from storyeval.validation.baselines import BaselineTest, baseline_tests, oriented
from storyeval.validation.options import ValidateOptions
from storyeval.validation.result import Verdict

HEADLINES = {
    "can_replace_rater": "can replace a rater",
    "ranks_systems_only": "can only rank systems",
    "better_than_length": "is better than chance and length",
    "better_than_chance": "is better than chance",
    "no_better_than_length": "is no better than length",
    "no_better_than_chance": "is no better than chance",
    "too_few_labels": "has too few labels for a verdict",
    "untested": "is not tested without resamples",
}

_MIN_GAP = 0.05
_MIN_SYSTEM_TAU = 0.6
_MIN_ITEMS = 10
_SUGGESTED_ITEMS = 50


def verdict_on(judge: JudgeLabels, paired: PairedLabels, options: ValidateOptions) -> Verdict:
    name, metric, human, n = judge.name, judge.metric, paired.human, int(paired.shared.sum())
    failures = judge.failures_on(human.criterion)
    tested = oriented(paired) if metric else paired
    inverted, tests = tested is not paired, baseline_tests(tested)
    chance, length = tests[0], next((test for test in tests if test.against == "length"), None)
    alt = None
    if paired.on_scale or (human.are_pairs and not metric):
        alt = alternative_annotator_test(
            human.item,
            human.rater,
            human.value,
            paired.labels,
            nominal=human.is_nominal,
            epsilon=options.epsilon,
        )
    systems = paired.figures.get(("system", "kendall"))
    systems = -systems if systems and inverted else systems
    three_raters = bool(np.median(human.sizes[paired.shared]) >= 3)
    code = _decide(chance, length, alt, systems if three_raters and (alt or metric) else None)
    more = _more_labels(code, length if code == "no_better_than_length" and length else chance, n)
    if not options.resamples:
        code, more = "untested", None
    elif _people_never_vary(paired):
        code, more = "too_few_labels", None
    noun = "pair" if human.are_pairs else "story"
    sentences = [
        f"{name} {HEADLINES[code]} on {human.criterion}.",
        "Its lower values are read as better." if inverted else "",
        _describe_agreement(paired, tests),
        f"Yet labels given at random do as well {chance.p_value:.0%} of the time."
        if chance.leads and not chance.is_significant
        else "",
        f"Left out: {counted(failures, 'failure')}." if failures else "",
        _describe_system_order(systems),
        _describe_alt_test(alt, code, applies=not metric and (paired.on_scale or human.are_pairs)),
        f"This is not settled: about {counted(more, f'more labelled {noun}')} would settle it."
        if more
        else "",
    ]
    evidence = tuple(test.evidence for test in tests)
    text = " ".join(filter(None, sentences))
    return Verdict(
        name, human.criterion, code, HEADLINES[code], text, metric, n, failures, more, evidence, alt
    )


def _decide(
    chance: BaselineTest,
    length: BaselineTest | None,
    alt: AltTest | None,
    systems: Statistic | None,
) -> str:
    if chance.judge.n < _MIN_ITEMS:
        return "too_few_labels"
    if math.isnan(chance.judge.value):
        return "no_better_than_chance"
    if chance.gap.limits[0] is None:
        return "too_few_labels"
    if not chance.is_significant:
        return "no_better_than_chance"
    # Where people are noisy, the middle of the scale passes the test; so it must beat these first.
    if length and not length.is_significant:
        return "no_better_than_length"
    if alt and alt.passed:
        return "can_replace_rater"
    if systems and systems.value >= _MIN_SYSTEM_TAU and (systems.limits[0] or 0) > 0:
        return "ranks_systems_only"
    return "better_than_length" if length else "better_than_chance"


def _people_never_vary(paired: PairedLabels) -> bool:
    return not paired.human.are_pairs and not np.ptp(paired.human.mean[paired.shared])


def _more_labels(code: str, test: BaselineTest, n: int) -> int | None:
    """The labels to add for 80% power at the gap seen, or at 0.05 if that is larger."""
    if code == "too_few_labels":
        return max(_SUGGESTED_ITEMS - n, n)
    low, high = test.gap.limits
    if low is None or high is None or low > 0 or high < _MIN_GAP:
        return None
    if not test.gap.value and not np.nan_to_num(test.gap.draws).any():
        return None
    error = (high - low) / (2 * 1.96)
    needed = n * (2.8 * error / max(abs(test.gap.value), _MIN_GAP)) ** 2
    return int(float(f"{max(math.ceil(needed - n), 10):.2g}"))


def _with_interval(measure: Statistic, form: str) -> str:
    low, high = measure.limits
    span = "" if low is None else f" ({low:{form}} to {high:{form}})"
    return f"{measure.value:{form}}{span}"


def _describe_agreement(paired: PairedLabels, tests: list[BaselineTest]) -> str:
    are_pairs, main = paired.human.are_pairs, tests[0].judge
    if _people_never_vary(paired):
        return "People's mean score is the same for every story, so there is nothing to agree with."
    if math.isnan(main.value):
        undecided = "People chose a side on no pair" if are_pairs else "Its labels never vary"
        return f"{undecided}, so agreement is undefined."
    chance = {test.method: test for test in tests if test.against == "chance"}
    length = {test.method: test.baseline.value for test in tests if test.against == "length"}
    no_lengths = "" if length else " There are no lengths to compare it with."
    if not are_pairs:
        tau = _with_interval(main, "z.2f")
        rival = f"; length alone reaches {length['kendall']:.2f}" if length else ""
        return f"Over {counted(main.n, 'story')} its tau with people is {tau}{rival}.{no_lengths}"
    openings = {"accuracy": "With ties", "accuracy_without_ties": "Without ties"}
    if len({chance[method].judge.n for method in openings}) == 1:
        openings = {"accuracy": "With or without ties (there are none)"}
    sentences = [
        f"{opening} it agrees with people on {_with_interval(test.judge, '.0%')} of "
        f"{counted(test.judge.n, 'pair')}; chance gives {test.baseline.value:.0%}"
        + (f" and “the longer story wins” {length[method]:.0%}." if length else ".")
        for method, opening in openings.items()
        if (test := chance[method]).judge.n
    ]
    return " ".join(sentences) + no_lengths


def _describe_system_order(systems: Statistic | None) -> str:
    if systems is None or math.isnan(systems.value):
        return ""
    return f"Its order of the {systems.n} systems has a tau of {_with_interval(systems, 'z.2f')}."


def _describe_alt_test(alt: AltTest | None, code: str, *, applies: bool) -> str:
    if alt is None:
        return "The alternative annotator test needs three raters on 30 items." if applies else ""
    matched = f"matching {round(alt.winning_rate * alt.raters)} of {alt.raters} raters"
    said = f"It {'passes' if alt.passed else 'fails'} the alternative annotator test, {matched}"
    if alt.passed and code not in ("can_replace_rater", "untested"):
        return f"{said}, but so can a middling guess when raters disagree."
    return f"{said}."
