"""The characters' names in a story, found by their capitals, with no model."""

import re
from collections import Counter, defaultdict

import numpy as np

from storyeval.core import Span
from storyeval.metrics.sample import Sample
from storyeval.text.ngrams import Offsets, distinct, found_in
from storyeval.text.sentences import ABBREVIATIONS
from storyeval.text.words import normalise, words

_FEWEST_USES = 2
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
    text, written = sample.text, sample.written
    uses: dict[str, list[Span]] = defaultdict(list)
    vouched: set[str] = set()
    as_thing: Counter[str] = Counter()

    def neighbour(index: int, step: int) -> str:
        beside = index + step
        is_near = (
            0 <= beside < len(written) and sample.sentence_of[beside] == sample.sentence_of[index]
        )
        return written.span(beside).of(text) if is_near else ""

    for index in _candidates(sample).tolist():
        start = written.span(index).start
        word = _POSSESSIVE.sub("", written.span(index).of(text))
        name = normalise(word)
        if len(name) < 3 or not name.isalpha() or word.isupper() or name in _NOT_NAMES:
            continue
        uses[name].append(Span(start, start + len(word)))
        before = neighbour(index, -1)
        gap = text[written.ends[index - 1] : start] if before else ""
        if gap.isspace() or gap.rstrip() == "," or neighbour(index, 1) in _SPEECH:
            vouched.add(name)
        as_thing[name] += before.lower() in _BEFORE_PLACES_AND_THINGS
    vouched -= {word.partition("'")[0] for word in words(sample.story.prompt or "")}
    return {
        name: spans[0]
        for name, spans in uses.items()
        if name in vouched and len(spans) >= _FEWEST_USES and as_thing[name] < len(spans) / 2
    }


def _candidates(sample: Sample) -> Offsets:
    """The words that are never in lower case, except in headings, where all have capitals."""
    capitalised, sentence, hashes = (
        sample.written.capitalised,
        sample.sentence_of,
        sample.written_hashes,
    )
    capitals, lengths = np.bincount(sentence, capitalised), np.bincount(sentence)
    in_heading = (capitals > np.maximum(1, lengths * 2 // 3))[sentence]
    return np.flatnonzero(
        capitalised & ~in_heading & ~found_in(hashes, distinct(hashes[~capitalised]))
    )
