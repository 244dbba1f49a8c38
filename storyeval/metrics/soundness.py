"""Whether a text is a whole piece of English prose, as one number for a reward."""

import re

from storyeval.core import Story
from storyeval.metrics.ending import cut_off
from storyeval.metrics.garbling import garbled_share
from storyeval.metrics.looping import repeated_share
from storyeval.metrics.metric import number
from storyeval.metrics.repetition import intra_repetition
from storyeval.metrics.sample import Sample
from storyeval.text.typography import evened

_CUT_OFF_FACTOR = 0.4
# The share of a text that, looped or garbled, halves its soundness.
_HALVING_SHARE = 0.05
# Ordinary prose has up to these shares, so only what is beyond them is a loop.
_USUAL_REPEATED_SHARE, _USUAL_INTRA_REPETITION = 0.04, 0.25
_NUMBER = re.compile(r"\d+")


def soundness(text: str, words: int) -> float:
    """From 0 to 1. A flawless text of `words` words has 2/3."""
    text = evened(text)
    # With all numbers alike, a loop that counts is still a loop.
    masked = Sample(Story("", _NUMBER.sub("0", text)))
    repeated, trigrams, is_cut = (
        number(metric(masked)) or 0 for metric in (repeated_share, intra_repetition, cut_off)
    )
    looped = max(0, repeated - _USUAL_REPEATED_SHARE, trigrams - _USUAL_INTRA_REPETITION)
    spoilt = looped + garbled_share(Sample(Story("", text)))
    # Repeats count against length, so that not even a short loop pays.
    fresh = len(masked.hashes) * max(0.1, 1 - 2 * repeated)
    # Rising all the way, so that dropping the half of a story with an error does not pay.
    length = fresh / (fresh + words / 2)
    return float(length * (_CUT_OFF_FACTOR if is_cut else 1) * 0.5 ** (spoilt / _HALVING_SHARE))
