"""How much of a text is not English prose: random letters, random words, or words shuffled."""

from functools import cache

import numpy as np

from storyeval.metrics.sample import Sample
from storyeval.text.ngrams import Hashes, distinct, found_in, hash_each

_WINDOW = 40
_FEWEST_SMALL_WORDS = 0.1
# Shuffled English breaks the rules below about once in this many words.
_WORDS_A_SLIP = 20
_USUAL_SLIPS = 1 / 1000
_LONGEST_WORD = 30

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


@cache
def _hashes(*lists: str) -> Hashes:
    return distinct(hash_each(" ".join(lists).split()))


def garbled_share(sample: Sample) -> float:
    """From 0 to 1. It reads the small words, which English needs often and orders strictly."""
    hashes, written = sample.written_hashes, sample.written
    is_small = found_in(hashes, _hashes(_DETERMINERS, _LINKS, _VERBS, _SUBJECTS, _OTHERS))
    window = min(_WINDOW, len(hashes))
    bare = np.convolve(is_small, np.ones(window), "valid") < _FEWEST_SMALL_WORDS * window
    in_bare_window = np.convolve(bare, np.ones(window)) > 0

    lengths = written.ends - written.starts
    overlong = lengths[lengths > _LONGEST_WORD].sum() / lengths.sum()
    slips = max(0, _slips(sample) - len(hashes) * _USUAL_SLIPS - 0.5)
    return float(min(1.0, in_bare_window.mean() + slips * _WORDS_A_SLIP / len(hashes) + overlong))


def _slips(sample: Sample) -> int:
    """Pairs such as "the of" and "from was", and small words with a capital in mid-sentence."""
    written, first, second = sample.written, sample.written_hashes[:-1], sample.written_hashes[1:]
    wrong = found_in(second, _hashes(_DETERMINERS, _LINKS, _VERBS)) & written.capitalised[1:]
    wrong &= ~written.capitalised[:-1] & ~np.append(written.capitalised[2:], False)[: len(first)]
    for before, after in _NEVER_BEFORE.items():
        wrong |= found_in(first, _hashes(before)) & found_in(second, _hashes(*after))
    # Only across one space: a dash or a stop may well interrupt a phrase.
    gaps = (sample.text[written.ends[i] : written.starts[i + 1]] for i in np.flatnonzero(wrong))
    return sum(gap == " " for gap in gaps)
