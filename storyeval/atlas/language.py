"""Telling whether a story is in English, the one language that the checks were built on."""

import regex

from storyeval.text.words import words

# Common in any English prose, and not words of its neighbours, as "a", "in", "was" and "so" are.
_MARKERS = frozenset(
    {"the", "and", "of", "that", "with", "she", "his", "you", "it", "they", "this", "from"}
    | {"were", "not", "but", "have", "what", "said", "there", "would", "him", "their", "when"}
)
_LEAST_SHARE = 0.05
_FEWEST_WORDS = 40
_SAMPLES, _SAMPLE = 20, 2_000
_LETTER, _LATIN = regex.compile(r"\p{L}"), regex.compile(r"\p{Latin}")


def looks_english(text: str) -> bool:
    """A few words in the Latin alphabet get the benefit of the doubt."""
    step = max(_SAMPLE, len(text) // _SAMPLES)
    sample = "".join(text[start : start + _SAMPLE] for start in range(0, len(text), step))
    if 2 * len(_LATIN.findall(sample)) < len(_LETTER.findall(sample)):
        return False
    found = words(sample)
    markers = sum(word in _MARKERS for word in found)
    return len(found) < _FEWEST_WORDS or markers >= _LEAST_SHARE * len(found)
