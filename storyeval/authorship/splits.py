"""Which prompts are tested on. No prompt is ever on both sides."""

import random
from collections.abc import Iterable, Sequence

from storyeval.core import InputError, counted, listed

Folds = list[frozenset[str]]
"""Each fold's test prompts. It trains on all the others."""

TEST_SHARE = 0.3
FEWEST_TO_TRAIN = 2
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
    if (left := len(known) - max(map(len, chosen))) < FEWEST_TO_TRAIN:
        raise InputError(
            f"That leaves {counted(left, 'prompt')} to train on, and it takes {FEWEST_TO_TRAIN}. "
            "Add stories on more prompts, or test on fewer."
        )
    return chosen


def deal(prompts: Sequence[str], count: int) -> Folds:
    return [frozenset(prompts[start::count]) for start in range(min(count, len(prompts)))]
