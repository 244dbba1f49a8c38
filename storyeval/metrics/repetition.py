"""Trigrams that a story shares with itself, its system's other stories, and its prompt."""

from collections.abc import Sequence

import numpy as np

from storyeval.core import NotApplicable, Story
from storyeval.metrics.metric import Merged, Metric, Value, share
from storyeval.metrics.sample import Sample
from storyeval.text.ngrams import Hashes, distinct


def intra_repetition(sample: Sample) -> Value:
    repeats = len(sample.trigrams) - len(sample.distinct_trigrams)
    return share(repeats, len(sample.trigrams), "trigrams")


def prompt_overlap(sample: Sample) -> Value:
    own = sample.distinct_trigrams
    return share(_count_in(distinct(sample.prompt_trigrams), own), len(own), "trigrams")


def distinct_trigrams(sample: Sample) -> Hashes:
    return sample.distinct_trigrams


def inter_repetition(summaries: Sequence[Hashes], stories: Sequence[Story]) -> Merged:
    if len(summaries) < 2:
        return Merged([NotApplicable("the system has no other story")] * len(summaries))
    pooled = np.concatenate(summaries)
    pooled.sort()
    shared = distinct(pooled[1:][pooled[1:] == pooled[:-1]])
    return Merged([share(_count_in(own, shared), len(own), "trigrams") for own in summaries])


def _count_in(hashes: Hashes, ordered: Hashes) -> int:
    if not len(ordered):
        return 0
    nearest = np.minimum(np.searchsorted(ordered, hashes), len(ordered) - 1)
    return int(np.count_nonzero(ordered[nearest] == hashes))


METRICS = (
    Metric(
        "intra_repetition",
        "Share of trigrams that repeat an earlier one",
        intra_repetition,
        "lower",
    ),
    Metric(
        "inter_repetition",
        "Share of distinct trigrams found in another story by the same system",
        distinct_trigrams,
        "lower",
        scope="system",
        merge=inter_repetition,
    ),
    Metric(
        "prompt_overlap",
        "Share of distinct trigrams found in the prompt",
        prompt_overlap,
        "lower",
        needs=("prompt",),
    ),
)
