"""Detecting whether a story is in English, the one language that the checks were built on."""

from functools import cache

import regex

from storyeval.core.resources import packaged_toml
from storyeval.text.words import normalise, words

# Logs and notes have few of the common words, so typical English spellings count too.
_ENGLISH_SPELLING = regex.compile(r"\w{3}(?:ed|ing|ly)$|ght|^wh|n't$|'(?:s|m|d|re|ve|ll)$")
_MIN_SHARE = 0.12
_MIN_WORDS, _MIN_DISTINCT_TRIGRAMS, _MIN_FOREIGN_WORDS = 40, 8, 3
_SAMPLE_COUNT, _SAMPLE_CHARACTERS = 20, 2_000
_LETTER, _LATIN = regex.compile(r"\p{L}"), regex.compile(r"\p{Latin}")


def looks_english(text: str) -> bool:
    """A very short text in the Latin alphabet counts as English, unless it has foreign words."""
    step = max(_SAMPLE_CHARACTERS, len(text) // _SAMPLE_COUNT)
    sample = normalise(
        "".join(text[at : at + _SAMPLE_CHARACTERS] for at in range(0, len(text), step))
    )
    if 2 * len(_LATIN.findall(sample)) < len(_LETTER.findall(sample)):
        return False
    found = [word for word in words(sample) if word[0].isalpha()]
    # A loop counts once, so that it cannot outweigh the prose around it.
    distinct = [first for first, *_ in set(zip(found, found[1:], found[2:], strict=False))]
    is_short = len(found) < _MIN_WORDS or len(distinct) < _MIN_DISTINCT_TRIGRAMS
    if is_short and len(_word_list("foreign").intersection(found)) < _MIN_FOREIGN_WORDS:
        return True
    common = _word_list("english")
    english = sum(word in common or bool(_ENGLISH_SPELLING.search(word)) for word in distinct)
    return english >= _MIN_SHARE * len(distinct)


@cache
def _word_list(name: str) -> frozenset[str]:
    return frozenset(packaged_toml("storyeval.text", "language.toml")[name].split())
