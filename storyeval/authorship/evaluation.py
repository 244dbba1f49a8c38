"""Train/test splits by prompt, and macro-F1 with its interval and baselines."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from storyeval.authorship.parts import AuthoredStory
from storyeval.authorship.result import MethodScore
from storyeval.core import InputError, counted, listed
from storyeval.stats.arrays import Bools, Floats, Ints
from storyeval.stats.resampling import MIN_UNITS, draw_weights, interval, number_units

Folds = list[frozenset[str]]
"""Each fold's test prompts. It trains on all the others."""

TEST_SHARE = 0.3
MIN_TRAINING_PROMPTS = 2
"""One to fit the classifier, and one to calibrate it."""

_RESAMPLES = 1000
_UNTESTED = -1
_MIN_LEAF_EXAMPLES = 5


def split_prompts(
    prompts: Iterable[str], tested: Sequence[str], folds: int | None, seed: int
) -> Folds:
    """Test on the prompts in `tested`, or on each in `folds` folds, or on a random share."""
    known = sorted(set(prompts))
    if tested and folds:
        raise InputError("--test-prompts and --folds each choose the split. Give one of them.")
    if unknown := [prompt for prompt in tested if prompt not in known]:
        raise InputError(f"There is no prompt {unknown[0]!r}. The prompts are {listed(known, 12)}.")
    if folds is not None and not 2 <= folds <= len(known):
        raise InputError(f"--folds must be from 2 to the number of prompts, {len(known):,}.")
    order = random.Random(seed).sample(known, len(known))
    held_out = tested or order[: max(1, round(TEST_SHARE * len(known)))]
    chosen = make_folds(order, folds) if folds else [frozenset(held_out)]
    if (left := len(known) - max(map(len, chosen))) < MIN_TRAINING_PROMPTS:
        raise InputError(
            f"That leaves {counted(left, 'prompt')} to train on, but {MIN_TRAINING_PROMPTS} "
            "are needed. Add stories on more prompts, or test on fewer."
        )
    return chosen


def make_folds(prompts: Sequence[str], count: int) -> Folds:
    return [frozenset(prompts[start::count]) for start in range(min(count, len(prompts)))]


@dataclass(frozen=True)
class Examples:
    """A task's items: the story that each is from, its label, and its lengths in words."""

    stories: Sequence[AuthoredStory]
    classes: Sequence[str]
    labels: Ints
    lengths: Floats

    @classmethod
    def of(
        cls,
        stories: Sequence[AuthoredStory],
        labels: Sequence[Any],
        lengths: Sequence[Sequence[int]],
    ) -> "Examples":
        classes, codes = np.unique(labels, return_inverse=True)
        return cls(stories, [str(each) for each in classes], codes, np.array(lengths, dtype=float))

    def blank(self) -> Ints:
        return np.full(len(self.labels), _UNTESTED)


def in_prompts(stories: Sequence[AuthoredStory], prompts: frozenset[str]) -> Bools:
    return np.array([story.group in prompts for story in stories], dtype=bool)


def length_baseline(examples: Examples, folds: Folds) -> Ints:
    """Predict the labels from length alone. A method that does no better has learnt no style."""
    predictions = examples.blank()
    for fold in folds:
        test = in_prompts(examples.stories, fold)
        if test.any():
            tree = DecisionTreeClassifier(
                max_leaf_nodes=2 * len(examples.classes),
                min_samples_leaf=_MIN_LEAF_EXAMPLES,
                class_weight="balanced",
                random_state=0,
            ).fit(examples.lengths[~test], examples.labels[~test])
            predictions[test] = tree.predict(examples.lengths[test])
    return predictions


def resampling_units(stories: Sequence[AuthoredStory]) -> tuple[str, list[str]]:
    """The bootstrap's unit, and each story's: its prompt, or itself if the prompts are too few."""
    prompts = [each.group for each in stories]
    if len(set(prompts)) >= MIN_UNITS:
        return "prompts", prompts
    return "stories", [each.story.id for each in stories]


def score_method(
    name: str, truth: Ints, predictions: Ints, units: Sequence[str], classes: int, seed: int
) -> MethodScore:
    """The mean F1 of the classes in `truth`, with a 95% interval that resamples `units`."""
    is_actual, is_guessed = np.eye(classes)[truth], np.eye(classes)[predictions]
    bootstrap = Bootstrap(np.hstack([is_actual * is_guessed, is_actual, is_guessed]), units, seed)
    right, actual, guessed = np.split(bootstrap.totals, 3)
    scores = (2 * right / np.maximum(actual + guessed, 1)).sum(axis=0) / (actual > 0).sum(axis=0)
    low, high = bootstrap.limits(scores, 0, 1)
    confusion = (is_actual.T @ is_guessed).astype(int).tolist()
    return MethodScore(method=name, macro_f1=scores[0], low=low, high=high, confusion=confusion)


class Bootstrap:
    """`totals` has each column's sum: over all the rows first, then in each resample of `units`."""

    def __init__(self, rows: Floats, units: Sequence[str], seed: int) -> None:
        codes = number_units(units, seed)
        self._count = count = len(set(codes))
        sums = np.zeros((count, rows.shape[1]))
        np.add.at(sums, codes, rows)
        weights = np.column_stack([np.ones(count), draw_weights(count, _RESAMPLES, seed)])
        self.totals = sums.T @ weights

    def limits(
        self, values: Floats, floor: float = -np.inf, ceiling: float = np.inf
    ) -> tuple[float | None, float | None]:
        """The 95% interval of a statistic that was computed from `totals`."""
        low, high = np.clip(interval(values[0], values[1:], self._count), floor, ceiling)
        # Resamples that all agree, as when every guess is right, do not prove a width of 0.
        return (low, high) if high > low else (None, None)
