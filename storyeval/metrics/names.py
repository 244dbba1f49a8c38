"""Character names in a story, found by their capitals, with no model."""

import re
from collections import Counter, defaultdict
from functools import lru_cache

import numpy as np

from storyeval.core import Span
from storyeval.metrics.sample import Sample
from storyeval.text.ngrams import Offsets, distinct, found_in
from storyeval.text.sentences import ABBREVIATIONS
from storyeval.text.words import normalise, words

_MIN_USES = 2
_POSSESSIVE = re.compile("['’‘ʼ]s$")
_BEFORE_PLACES_AND_THINGS = frozenset({"the", "a", "an", "in", "on", "at", "into", "this"})
_SPEECH = frozenset({"said", "says", "asked", "asks", "replied", "whispered"})
_NOT_NAMES = ABBREVIATIONS.union(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "christmas"},
    {"mom", "mum", "dad", "mother", "father", "aunt", "uncle", "grandma", "grandpa", "god"},
    {"miss", "sir", "lord", "lady", "king", "queen", "captain", "doctor", "professor", "chapter"},
    {"detective", "officer", "agent", "commander", "sergeant", "lieutenant", "general"},
    {"english", "earth", "he", "she", "it", "we", "you", "they", "someone", "everyone", "nobody"},
)


def character_names(sample: Sample) -> dict[str, Span]:
    """Each name that the prompt did not supply, with its first use.

    A name is a word that is capitalised throughout, at least once where grammar does not ask
    for it, and that does not mostly follow an article or a preposition of place.
    """
    text, tokens = sample.text, sample.tokens
    uses: dict[str, list[Span]] = defaultdict(list)
    confirmed: set[str] = set()
    as_thing: Counter[str] = Counter()

    def neighbour(index: int, step: int) -> str:
        beside = index + step
        is_near = (
            0 <= beside < len(tokens)
            and sample.sentence_index[beside] == sample.sentence_index[index]
        )
        return text[tokens.starts[beside] : tokens.ends[beside]] if is_near else ""

    for index in _candidates(sample).tolist():
        start = int(tokens.starts[index])
        name, length = _as_name(text[start : tokens.ends[index]])
        if name is None:
            continue
        uses[name].append(Span(start, start + length))
        before = neighbour(index, -1)
        gap = text[tokens.ends[index - 1] : start] if before else ""
        if gap.isspace() or gap.rstrip() == "," or neighbour(index, 1) in _SPEECH:
            confirmed.add(name)
        as_thing[name] += before.lower() in _BEFORE_PLACES_AND_THINGS
    confirmed -= {word.partition("'")[0] for word in words(sample.story.prompt or "")}
    return {
        name: spans[0]
        for name, spans in uses.items()
        if name in confirmed and len(spans) >= _MIN_USES and as_thing[name] < len(spans) / 2
    }


@lru_cache(maxsize=4096)
def _as_name(token: str) -> tuple[str | None, int]:
    """The name that a word could be, and its length as written, less any possessive."""
    word = _POSSESSIVE.sub("", token)
    name = normalise(word)
    could_be = len(name) > 2 and name.isalpha() and not word.isupper() and name not in _NOT_NAMES
    return name if could_be else None, len(word)


def _candidates(sample: Sample) -> Offsets:
    """The words that are never in lower case, except in headings, where all have capitals."""
    capitalised, hashes = sample.tokens.capitalised, sample.token_hashes
    sentence = sample.sentence_index
    capitals, lengths = np.bincount(sentence, capitalised), np.bincount(sentence)
    in_heading = (capitals > np.maximum(1, lengths * 2 // 3))[sentence]
    return np.flatnonzero(
        capitalised & ~in_heading & ~found_in(hashes, distinct(hashes[~capitalised]))
    )
