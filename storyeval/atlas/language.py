"""Telling whether a story is in English, the one language that the checks were built on."""

import regex

from storyeval.text.words import words

# Common in any English prose, and not words of its neighbours, as "a", "in", "was" and "so" are.
_MARKERS = frozenset(
    {"the", "and", "of", "that", "with", "she", "his", "you", "it", "they", "this", "from"}
    | {"were", "not", "but", "have", "what", "said", "there", "would", "him", "their", "when"}
)
_LEAST_SHARE = 0.05
_FEWEST_WORDS, _FEWEST_FRESH_WORDS = 40, 8
_SAMPLES, _SAMPLE = 20, 2_000
_LETTER, _LATIN = regex.compile(r"\p{L}"), regex.compile(r"\p{Latin}")


def looks_english(text: str) -> bool:
    """A few words in the Latin alphabet get the benefit of the doubt."""
    step = max(_SAMPLE, len(text) // _SAMPLES)
    sample = "".join(text[start : start + _SAMPLE] for start in range(0, len(text), step))
    if 2 * len(_LATIN.findall(sample)) < len(_LETTER.findall(sample)):
        return False
    found = words(sample)
    # A loop counts once, so that it cannot drown the prose around it.
    fresh = [first for first, *_ in set(zip(found, found[1:], found[2:], strict=False))]
    if len(found) < _FEWEST_WORDS or len(fresh) < _FEWEST_FRESH_WORDS:
        return True
    return sum(word in _MARKERS for word in fresh) >= _LEAST_SHARE * len(fresh)
