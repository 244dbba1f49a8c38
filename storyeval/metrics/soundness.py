"""Whether a text is a whole piece of English prose, as one number for a reward.

How much of a text is not English prose: random letters, random words, or words shuffled.
"""

import re
from collections import Counter
from functools import cache

import numpy as np
from numpy.typing import NDArray

from storyeval.core import Story
from storyeval.metrics.ending import cut_off
from storyeval.metrics.loops import repeated_share
from storyeval.metrics.metric import number
from storyeval.metrics.repetition import intra_repetition
from storyeval.metrics.sample import Sample
from storyeval.text.ngrams import Hashes, distinct, found_in, hash_each
from storyeval.text.typography import normalise_typography

_WINDOW = 40
_MIN_SMALL_WORDS = 0.1
# Shuffled English breaks the rules below about once in this many words.
_WORDS_A_SLIP = 20
_USUAL_SLIPS = 1 / 1000
_LONGEST_WORD = 30
_LONGEST_BARE_RUN = 20
# About this share of strings of random letters break the rules of spelling below.
_UNSPELLABLE = 0.5
_USUAL_UNSPELLABLE = 2 / 1000

_DETERMINERS = "the an its their our your my every"
_LINKS = "of to in on at with for from by into and but or as that than if"
_VERBS = "was were is are had has have been would could did"
_SUBJECTS = "i he she we they"
_OTHERS = "a it you his her him me them us this not no so what there up out all one like"
_NEVER_BEFORE = {
    f"{_DETERMINERS} a": (_DETERMINERS, _LINKS, _VERBS, _SUBJECTS, "a it you his her him me them"),
    "of into from with at to": (_SUBJECTS, "was were is are had has been would could did of into"),
    _SUBJECTS: (_SUBJECTS, "of into my his her their its him me them"),
}
_ALWAYS_FOLLOWED = "the an its their our your every"
_BREAK = re.compile(r"[,;!?]|(?<!\.)\.\s|\n\s*\n")
# In lower case only, since invented names may be spelt in any way.
_MISSPELT = re.compile(
    r"(?<![\w'’])(?=[a-z]{0,30}?(?:q[a-tv-z]|j[b-df-hj-np-tv-z]|v[b-df-hj-np-rtwxz]|x[bdgjkmnrvxz]"
    r"|[bcdfghjkmpqstvwz]x|[cfgkpw][vz]|[cfghkpw]j|z[cdfghjkpqrstvw]|[fghkmpvw]q|ii[a-z]|yy)"
    r"|[b-df-gj-lnp-tv-xz]{3,30}\b)[a-z]"
)


@cache
def _hashes(*lists: str) -> Hashes:
    return distinct(hash_each(" ".join(lists).split()))


def garbled_share(sample: Sample) -> float:
    """From 0 to 1. It reads the small words, which English needs often and orders strictly."""
    hashes, written = sample.written_hashes, sample.written
    is_small = found_in(hashes, _hashes(_DETERMINERS, _LINKS, _VERBS, _SUBJECTS, _OTHERS))
    bare = _in_windows(is_small, _WINDOW, _MIN_SMALL_WORDS)
    bare |= _in_windows(is_small, _LONGEST_BARE_RUN, 1 / _LONGEST_BARE_RUN)

    lengths = written.ends - written.starts
    overlong = lengths[lengths > _LONGEST_WORD].sum() / lengths.sum()
    slips = max(0, _slips(sample) - len(hashes) * _USUAL_SLIPS - 0.5)
    misspelt = max(0, len(_MISSPELT.findall(sample.text)) - len(hashes) * _USUAL_UNSPELLABLE)
    words = slips * _WORDS_A_SLIP + misspelt / _UNSPELLABLE
    return float(min(1.0, bare.mean() + words / len(hashes) + overlong))


def _in_windows(marked: NDArray[np.bool_], width: int, least: float) -> NDArray[np.bool_]:
    """Which words lie in a window with less than this share of marked ones."""
    window = np.ones(min(width, len(marked)))
    sparse = np.convolve(marked, window, "valid") < least * len(window)
    return np.convolve(sparse, window) > 0


def _slips(sample: Sample) -> int:
    """Pairs such as "the of" and "from was", and small words with a capital in mid-sentence."""
    written, first, second = sample.written, sample.written_hashes[:-1], sample.written_hashes[1:]
    wrong = found_in(second, _hashes(_DETERMINERS, _LINKS, _VERBS)) & written.capitalised[1:]
    wrong &= ~written.capitalised[:-1] & ~np.append(written.capitalised[2:], False)[: len(first)]
    for before, after in _NEVER_BEFORE.items():
        wrong |= found_in(first, _hashes(before)) & found_in(second, _hashes(*after))
    spans = zip(written.ends[:-1].tolist(), written.starts[1:].tolist(), strict=True)
    gaps = [sample.text[start:end] for start, end in spans]
    # Only across a space, or what the text has in its place: a dash may interrupt a phrase.
    spaces = {" ", *dict(Counter(gaps).most_common(1))}
    dangling = np.flatnonzero(found_in(first, _hashes(_ALWAYS_FOLLOWED)))
    return len(
        {index for index in np.flatnonzero(wrong) if gaps[index] in spaces}
        | {index for index in dangling if _BREAK.match(gaps[index])}
    )


_CUT_OFF_FACTOR = 0.4
# The share of a text that, looped or garbled, halves its soundness.
_HALVING_SHARE = 0.05
# Ordinary prose has up to these shares, so only what is beyond them is a loop.
_USUAL_REPEATED_SHARE, _USUAL_INTRA_REPETITION = 0.04, 0.25
_NUMBER = re.compile(r"\d+")


def soundness(text: str, words: int) -> float:
    """From 0 to 1. A flawless text of `words` words has 2/3."""
    text = normalise_typography(text)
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
