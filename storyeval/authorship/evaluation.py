"""Macro-F1 with its interval, and the baselines that it is read against.

Which prompts are tested on. No prompt is ever on both sides.
"""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix
from sklearn.tree import DecisionTreeClassifier

from storyeval.authorship.parts import Authored
from storyeval.core import InputError, counted, listed
from storyeval.stats.arrays import Bools, Floats, Ints
from storyeval.stats.resampling import MIN_UNITS, draw_weights, interval, number_units

Folds = list[frozenset[str]]
"""Each fold's test prompts. It trains on all the others."""

TEST_SHARE = 0.3
MIN_TO_TRAIN = 2
"""One to learn the authors from, and one to learn how far that can be trusted."""


def split(prompts: Iterable[str], tested: Sequence[str], folds: int | None, seed: int) -> Folds:
    known = sorted(set(prompts))
    if tested and folds:
        raise InputError("--test-prompts and --folds each choose the split. Give one of them.")
    if unknown := [prompt for prompt in tested if prompt not in known]:
        raise InputError(f"There is no prompt {unknown[0]!r}. The prompts are {listed(known, 12)}.")
    if folds is not None and not 2 <= folds <= len(known):
        raise InputError(f"--folds must be from 2 to the number of prompts, {len(known):,}.")
    order = random.Random(seed).sample(known, len(known))
    held_out = tested or order[: max(1, round(TEST_SHARE * len(known)))]
    chosen = deal(order, folds) if folds else [frozenset(held_out)]
    if (left := len(known) - max(map(len, chosen))) < MIN_TO_TRAIN:
        raise InputError(
            f"That leaves {counted(left, 'prompt')} to train on, and it takes {MIN_TO_TRAIN}. "
            "Add stories on more prompts, or test on fewer."
        )
    return chosen


def deal(prompts: Sequence[str], count: int) -> Folds:
    return [frozenset(prompts[start::count]) for start in range(min(count, len(prompts)))]


RESAMPLES = 1000
UNTESTED = -1

_SMALLEST_LEAF = 5


@dataclass(frozen=True)
class Examples:
    """A task's items: the story that each is from, its label, and its lengths in words."""

    stories: Sequence[Authored]
    classes: Sequence[str]
    labels: Ints
    lengths: Floats

    @classmethod
    def of(
        cls, stories: Sequence[Authored], labels: Sequence[Any], lengths: Sequence[Sequence[int]]
    ) -> "Examples":
        classes, codes = np.unique(labels, return_inverse=True)
        return cls(stories, [str(each) for each in classes], codes, np.array(lengths, dtype=float))

    def blank(self) -> Ints:
        return np.full(len(self.labels), UNTESTED)


def within(stories: Sequence[Authored], prompts: frozenset[str]) -> Bools:
    return np.array([story.group in prompts for story in stories], dtype=bool)


def by_length(examples: Examples, folds: Folds) -> Ints:
    """What length alone predicts. A method that does no better has learnt no style."""
    guesses = examples.blank()
    for fold in folds:
        test = within(examples.stories, fold)
        if test.any():
            tree = DecisionTreeClassifier(
                max_leaf_nodes=2 * len(examples.classes),
                min_samples_leaf=_SMALLEST_LEAF,
                class_weight="balanced",
                random_state=0,
            ).fit(examples.lengths[~test], examples.labels[~test])
            guesses[test] = tree.predict(examples.lengths[test])
    return guesses


def resampling_units(stories: Sequence[Authored]) -> tuple[str, list[str]]:
    """Prompts if there are enough. Stories then say how sure a figure is for these prompts."""
    prompts = [each.group for each in stories]
    if len(set(prompts)) >= MIN_UNITS:
        return "prompts", prompts
    return "stories", [each.story.id for each in stories]


def macro_f1(truth: Ints, guesses: Ints, units: Sequence[str], seed: int) -> dict[str, Any]:
    """The mean F1 of the classes in `truth`, with a 95% interval that resamples `units`."""
    codes = number_units(units, seed)
    count = int(codes.max()) + 1
    tallies = np.zeros((3, max(truth.max(), guesses.max()) + 1, count))
    np.add.at(tallies[0], (truth, codes), truth == guesses)
    np.add.at(tallies[1], (truth, codes), 1)
    np.add.at(tallies[2], (guesses, codes), 1)
    right, actual, guessed = tallies @ np.column_stack(
        [np.ones(count), draw_weights(count, RESAMPLES, seed)]
    )
    scores = (2 * right / np.maximum(actual + guessed, 1)).sum(axis=0) / (actual > 0).sum(axis=0)
    low, high = np.clip(interval(scores[0], scores[1:], count), 0, 1)
    # Resamples that all agree, as when every guess is right, do not prove a width of 0.
    limits = (float(low), float(high)) if high > low else (None, None)
    return {"macro_f1": float(scores[0]), "low": limits[0], "high": limits[1]}


def score_task(
    examples: Examples, guesses: dict[str, Ints], folds: Folds, seed: int
) -> dict[str, Any]:
    tested = within(examples.stories, frozenset().union(*folds))
    truth = examples.labels[tested]
    unit, units = resampling_units([s for s, t in zip(examples.stories, tested, strict=True) if t])
    labels = range(len(examples.classes))
    rows = [
        {"method": name}
        | macro_f1(truth, guessed[tested], units, seed)
        | {"confusion": confusion_matrix(truth, guessed[tested], labels=labels).tolist()}
        for name, guessed in (guesses | {"length": by_length(examples, folds)}).items()
    ]
    return {
        "n": len(truth),
        "classes": list(examples.classes),
        # Guessing each class as often as it occurs gives each an F1 equal to its share.
        "chance": 1 / len(np.unique(truth)),
        "resampled": unit,
        "units": len(set(units)),
        "methods": rows,
    }
