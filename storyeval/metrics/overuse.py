"""The phrases and names that a system returns to, prompt after prompt, and others do not."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from storyeval.core import NotApplicable, Span, Story
from storyeval.metrics.metric import Merged, Metric, share
from storyeval.metrics.names import character_names
from storyeval.metrics.sample import Sample
from storyeval.text.ngrams import Hashes, distinct, hash_words, trigrams
from storyeval.text.words import normalise

FEWEST_PROMPTS = 3
LEAST_RATIO = 3
FALSE_DISCOVERIES = 0.05
LISTED = 12

Finder = Callable[[Sample], tuple[Hashes, Callable[[int], Span]]]
"""Gives a story's items, and a way to locate the one at an index."""


def _phrases(sample: Sample) -> tuple[Hashes, Callable[[int], Span]]:
    """Trigrams inside one sentence, without digits, that the prompt did not supply."""
    spans, hashes = sample.located
    starts = [span.start for span in spans]
    sentence = np.searchsorted([each.start for each in sample.sentences], starts, side="right")
    numeric = np.array([sample.text[start].isdigit() for start in starts], dtype=bool)
    every = trigrams(hashes)
    usable = (sentence[:-2] == sentence[2:]) & ~(numeric[:-2] | numeric[1:-1] | numeric[2:])
    kept = np.flatnonzero(usable & ~np.isin(every, sample.prompt_trigrams))
    return every[kept], lambda index: Span(starts[kept[index]], spans[kept[index] + 2].end)


def _names(sample: Sample) -> tuple[Hashes, Callable[[int], Span]]:
    names = character_names(sample)
    return hash_words(list(names)), list(names.values()).__getitem__


@dataclass(frozen=True)
class _Habits:
    """One system's overused items, the surest first."""

    items: Hashes
    own: NDArray[np.intp]
    others: NDArray[np.intp]
    p: NDArray[np.float64]


def _overuse(
    find: Finder, noun: str, summaries: Sequence[Hashes], stories: Sequence[Story]
) -> Merged:
    by_prompt: dict[str, dict[str, list[Hashes]]] = defaultdict(lambda: defaultdict(list))
    for items, story in zip(summaries, stories, strict=True):
        by_prompt[story.system][story.prompt_id or story.id].append(items)
    if len(by_prompt) < 2:
        return Merged([NotApplicable("there is no other system to compare with")] * len(stories))
    # An item counts once a prompt, so neither a loop nor ten samples of a prompt make a habit.
    uses = {
        system: np.concatenate([distinct(np.concatenate(each)) for each in prompts.values()])
        for system, prompts in by_prompt.items()
    }
    items, totals = np.unique(np.concatenate(list(uses.values())), return_counts=True)
    habits = {system: _habits(own, items, totals) for system, own in uses.items()}
    tests = len(uses) * int(np.count_nonzero(totals >= FEWEST_PROMPTS))
    bar = _discovery_bar(np.concatenate([each.p for each in habits.values()]), tests)
    sure = {system: each.items[each.p <= bar] for system, each in habits.items()}
    values = [
        share(np.isin(own, sure[story.system], assume_unique=True).sum(), len(own), noun)
        if len(by_prompt[story.system]) >= FEWEST_PROMPTS
        else NotApplicable(f"the system has fewer than {FEWEST_PROMPTS} prompts")
        for own, story in zip(summaries, stories, strict=True)
    ]
    details = {}
    for system, each in habits.items():
        own_stories = [
            (s, own) for s, own in zip(stories, summaries, strict=True) if s.system == system
        ]
        details[system] = list(islice(_describe(find, each, bar, own_stories), LISTED))
    return Merged(values, details)


def _habits(uses: Hashes, items: Hashes, totals: NDArray[np.intp]) -> _Habits:
    """Were there no habits, an item's uses would fall to a system by its share of all uses."""
    used, own = np.unique(uses, return_counts=True)
    others = totals[np.searchsorted(items, used)] - own
    expected = len(uses) / max(1, totals.sum())
    kept = (own >= FEWEST_PROMPTS) & (own * (1 - expected) >= LEAST_RATIO * others * expected)
    used, own, others = used[kept], own[kept], others[kept]
    p = special.bdtrc(own - 1, own + others, expected)
    order = np.argsort(p, kind="stable")
    return _Habits(used[order], own[order], others[order], p[order])


def _discovery_bar(p: NDArray[np.float64], tests: int) -> float:
    """The largest p-value that Benjamini and Hochberg's procedure accepts among `tests`."""
    ordered = np.sort(p)
    accepted = ordered[ordered * tests <= FALSE_DISCOVERIES * np.arange(1, len(p) + 1)]
    return float(accepted[-1]) if len(accepted) else -1.0


def _describe(
    find: Finder, habits: _Habits, bar: float, stories: Sequence[tuple[Story, Hashes]]
) -> Iterator[dict[str, Any]]:
    """Each habit with an example, passing over further pieces of a phrase already given."""
    found_in = cache(lambda story: find(Sample(story)))
    given: set[tuple[str, str]] = set()
    for item, own, others, p in zip(habits.items, habits.own, habits.others, habits.p, strict=True):
        story = next(story for story, items in stories if item in items)
        hashes, locate = found_in(story)
        span = locate(int(np.argmax(hashes == item)))
        quote = span.of(story.text)
        pairs = set(pairwise(normalise(quote).split()))
        if not pairs & given:
            yield {
                "text": " ".join(quote.split()),
                "prompts": int(own),
                "elsewhere": int(others),
                "beyond_chance": bool(p <= bar),
                "example": {"id": story.id, "start": span.start, "end": span.end, "quote": quote},
            }
        given |= pairs


def _declare(noun: str, meaning: str, find: Finder) -> Metric:
    return Metric(
        f"overused_{noun}",
        meaning,
        lambda sample: distinct(find(sample)[0]),
        "lower",
        scope="corpus",
        merge=partial(_overuse, find, noun),
    )


METRICS = (
    _declare("phrases", "Share of three-word phrases that the system overuses", _phrases),
    _declare("names", "Share of character names that the system overuses", _names),
)
