"""The phrases and names that a system returns to, prompt after prompt, and others do not."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice, pairwise
from typing import Any

import numpy as np

from storyeval.core import NotApplicable, Span
from storyeval.core.formatting import one_line
from storyeval.metrics.habits import FEWEST_PROMPTS, Habits, find_habits
from storyeval.metrics.metric import Merged, Metric, share
from storyeval.metrics.names import character_names
from storyeval.metrics.sample import Sample
from storyeval.metrics.summaries import Summaries
from storyeval.text.ngrams import Hashes, distinct, found_in, hash_each, trigrams
from storyeval.text.words import words

LISTED = 12

_CONSIDERED = 10 * LISTED

Finder = Callable[[Sample], tuple[Hashes, Callable[[int], Span]]]
"""Gives a story's items, and a way to locate the one at an index."""


def _phrases(sample: Sample) -> tuple[Hashes, Callable[[int], Span]]:
    """Trigrams inside one sentence, without numerals, that the prompt did not supply."""
    sentence, numeric = sample.sentence_of, sample.written.numeric
    every = trigrams(sample.written_hashes)
    usable = (sentence[:-2] == sentence[2:]) & ~(numeric[:-2] | numeric[1:-1] | numeric[2:])
    kept = np.flatnonzero(usable & ~found_in(every, sample.prompt_trigrams))
    return every[kept], lambda index: sample.written.span(kept[index], kept[index] + 2)


def _names(sample: Sample) -> tuple[Hashes, Callable[[int], Span]]:
    names = character_names(sample)
    return hash_each(names), list(names.values()).__getitem__


def _overuse(find: Finder, noun: str, summaries: Summaries) -> Merged:
    prompts = Counter(system for system, _ in {(e.system, e.cluster) for e in summaries.listings})
    if len(prompts) < 2:
        return Merged([NotApplicable("there is no other system to compare with")] * len(summaries))
    habits = find_habits(summaries)
    sure = {system: np.sort(each.items[each.beyond_chance]) for system, each in habits.items()}
    values = [
        share(found_in(summaries[position], sure[listing.system]).sum(), size, noun)
        if prompts[listing.system] >= FEWEST_PROMPTS
        else NotApplicable(f"the system has fewer than {FEWEST_PROMPTS} prompts")
        for position, (listing, size) in enumerate(
            zip(summaries.listings, summaries.sizes, strict=True)
        )
    ]
    described = {system: _describe(find, each, summaries) for system, each in habits.items()}
    return Merged(
        values, {system: list(islice(each, LISTED)) for system, each in described.items()}
    )


def _describe(find: Finder, habits: Habits, summaries: Summaries) -> Iterator[dict[str, Any]]:
    """Each habit with an example, passing over further pieces of a phrase already given."""
    analysed = lru_cache(LISTED)(lambda story: find(Sample(story)))
    given: set[tuple[str, str]] = set()
    for index, item in enumerate(habits.items[:_CONSIDERED]):
        story = summaries.story(habits.first_story[index])
        hashes, locate = analysed(story)
        span = locate(int(np.argmax(hashes == item)))
        quote = span.of(story.text)
        pairs = set(pairwise(words(quote)))
        if not pairs & given:
            yield {
                "text": one_line(quote),
                "prompts": int(habits.own[index]),
                "elsewhere": int(habits.others[index]),
                "beyond_chance": bool(habits.beyond_chance[index]),
                "example": {"id": story.id, "start": span.start, "end": span.end, "quote": quote},
            }
        given |= pairs


def _declare(noun: str, meaning: str, find: Finder) -> Metric:
    return Metric(
        f"overused_{noun}",
        meaning,
        lambda sample: distinct(find(sample)[0]),
        "lower",
        consults=("prompt",),
        scope="corpus",
        merge=partial(_overuse, find, noun),
    )


METRICS = (
    _declare("phrases", "Share of three-word phrases that the system overuses", _phrases),
    _declare("names", "Share of character names that the system overuses", _names),
)
