"""What a judge may be trusted with, in plain words.

The steps go from the least to the most: better than chance, better than length, able to rank
systems, able to replace a rater. A judge gets the last one that the labels show it to reach.
"""

import math

import numpy as np

from storyeval.core import counted
from storyeval.labels.join import Judge
from storyeval.pipeline.agreement.figures import Paired
from storyeval.pipeline.agreement.result import Verdict
from storyeval.pipeline.agreement.trials import Trial, points_away, trials_of, turned
from storyeval.stats.judge_tests import AltTest, alternative_annotator_test
from storyeval.stats.measure import Measure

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

_SMALLEST_GAP = 0.05
_RANKS_SYSTEMS = 0.6
_FEWEST_ITEMS = 10
_ITEMS_TO_START = 50


def verdict(judge: Judge, paired: Paired, *, epsilon: float, tested: bool) -> Verdict:
    name, metric, panel, n = judge.name, judge.metric, paired.panel, int(paired.shared.sum())
    failures = judge.failures_on(panel.criterion)
    inverted = metric and points_away(paired, paired.values, paired.shared)
    values = turned(paired, paired.values) if inverted else paired.values
    trials = trials_of(paired, values)
    chance, length = (
        next((t for t in trials if t.against == a), None) for a in ("chance", "length")
    )
    assert chance is not None
    alt = None
    if paired.on_scale or (panel.are_pairs and not metric):
        alt = alternative_annotator_test(
            panel.item,
            panel.rater,
            panel.value,
            paired.labels,
            nominal=panel.is_nominal,
            epsilon=epsilon,
        )
    systems = paired.figures.get(("system", "kendall"))
    systems = -systems if systems and inverted else systems
    three_raters = bool(np.median(panel.sizes[paired.shared]) >= 3)
    code = _decide(chance, length, alt, systems if three_raters and (alt or metric) else None)
    more = _more_labels(code, length if code == "no_better_than_length" and length else chance, n)
    if not tested:
        code, more = "untested", None
    elif _people_never_vary(paired):
        code, more = "too_few_labels", None
    noun = "pair" if panel.are_pairs else "story"
    sentences = [
        f"{name} {HEADLINES[code]} on {panel.criterion}.",
        "Its lower values are read as better." if inverted else "",
        *_agreement_words(paired, trials),
        f"Yet labels given at random do as well {chance.luck:.0%} of the time."
        if chance.leads and not chance.won
        else "",
        f"Left out: {counted(failures, 'failure')}." if failures else "",
        _system_words(systems),
        _alt_words(alt, code, metric=metric or not (paired.on_scale or panel.are_pairs)),
        f"This is not settled: about {counted(more, f'more labelled {noun}')} would settle it."
        if more
        else "",
    ]
    evidence = tuple(trial.evidence for trial in trials)
    text = " ".join(filter(None, sentences))
    return Verdict(
        name, panel.criterion, code, HEADLINES[code], text, metric, n, failures, more, evidence, alt
    )


def _decide(
    chance: Trial, length: Trial | None, alt: AltTest | None, systems: Measure | None
) -> str:
    if chance.judge.n < _FEWEST_ITEMS:
        return "too_few_labels"
    if math.isnan(chance.judge.value):
        return "no_better_than_chance"
    if chance.gap.limits[0] is None:
        return "too_few_labels"
    if not chance.won:
        return "no_better_than_chance"
    # Where people are noisy, the middle of the scale passes the test; so it must beat these first.
    if length and not length.won:
        return "no_better_than_length"
    if alt and alt.passed:
        return "can_replace_rater"
    if systems and systems.value >= _RANKS_SYSTEMS and (systems.limits[0] or 0) > 0:
        return "ranks_systems_only"
    return "better_than_length" if length else "better_than_chance"


def _people_never_vary(paired: Paired) -> bool:
    return not paired.panel.are_pairs and not np.ptp(paired.panel.mean[paired.shared])


def _more_labels(code: str, trial: Trial, n: int) -> int | None:
    """For an 80% chance to show the gap seen, or one of 0.05 if it is smaller."""
    if code == "too_few_labels":
        return max(_ITEMS_TO_START - n, n)
    low, high = trial.gap.limits
    if low is None or high is None or low > 0 or high < _SMALLEST_GAP:
        return None
    if not trial.gap.value and not np.nan_to_num(trial.gap.draws).any():
        return None
    error = (high - low) / (2 * 1.96)
    needed = n * (2.8 * error / max(abs(trial.gap.value), _SMALLEST_GAP)) ** 2
    return int(float(f"{max(math.ceil(needed - n), 10):.2g}"))


def _with_interval(measure: Measure, form: str) -> str:
    low, high = measure.limits
    span = "" if low is None else f" ({low:{form}} to {high:{form}})"
    return f"{measure.value:{form}}{span}"


def _agreement_words(paired: Paired, trials: list[Trial]) -> list[str]:
    found = {(trial.against, trial.method): trial for trial in trials}
    if _people_never_vary(paired):
        return [
            "People's mean score is the same for every story, so there is nothing to agree with."
        ]
    if math.isnan(trials[0].judge.value):
        undecided = (
            "People chose a side on no pair" if paired.panel.are_pairs else "Its labels never vary"
        )
        return [f"{undecided}, so agreement is undefined."]
    if paired.panel.are_pairs:
        openings = {"accuracy": "With ties", "accuracy_without_ties": "Without ties"}
        if len({found["chance", method].judge.n for method in openings}) == 1:
            openings = {"accuracy": "With or without ties (there are none)"}
        said = [
            f"{opening} it agrees with people on {_with_interval(trial.judge, '.0%')} of "
            f"{counted(trial.judge.n, 'pair')}; chance gives {trial.baseline.value:.0%}"
            + (f" and “the longer story wins” {longer.baseline.value:.0%}." if longer else ".")
            for method, opening in openings.items()
            for trial, longer in [(found["chance", method], found.get(("length", method)))]
            if trial.judge.n
        ]
    else:
        own, longer = trials[0].judge, found.get(("length", "kendall"))
        said = [
            f"Over {counted(own.n, 'story')} its tau with people is {_with_interval(own, 'z.2f')}"
            + (f"; length alone reaches {longer.baseline.value:.2f}." if longer else ".")
        ]
    if not any(trial.against == "length" for trial in trials):
        said.append("There are no lengths to set it against.")
    return said


def _system_words(systems: Measure | None) -> str:
    if systems is None or math.isnan(systems.value):
        return ""
    return f"Its order of the {systems.n} systems has a tau of {_with_interval(systems, 'z.2f')}."


def _alt_words(alt: AltTest | None, code: str, *, metric: bool) -> str:
    if alt is None:
        return "" if metric else "To test it as a rater's stand-in takes three raters on 30 items."
    matched = f"matching {round(alt.winning_rate * alt.raters)} of {alt.raters} raters"
    said = f"It {'passes' if alt.passed else 'fails'} the alternative annotator test, {matched}"
    if alt.passed and code not in ("can_replace_rater", "untested"):
        return f"{said}, but so can a middling guess when raters disagree."
    return f"{said}."
