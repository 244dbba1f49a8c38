"""The phrases and names that a system returns to, prompt after prompt, and others do not.

Which items a system uses more than chance would have it.

An item counts once a prompt, so that neither a loop nor ten samples of one prompt make a habit.
Were there no habits, an item's uses would fall to each system by its share of all uses.

The characters' names in a story, found by their capitals, with no model.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from storyeval.core import NotApplicable, Span
from storyeval.core.formatting import one_line
from storyeval.metrics.metric import Merged, Metric, share
from storyeval.metrics.sample import Sample
from storyeval.metrics.summaries import Summaries
from storyeval.text.ngrams import Hashes, Offsets, distinct, found_in, hash_each, trigrams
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
    text, written = sample.text, sample.written
    uses: dict[str, list[Span]] = defaultdict(list)
    vouched: set[str] = set()
    as_thing: Counter[str] = Counter()

    def neighbour(index: int, step: int) -> str:
        beside = index + step
        is_near = (
            0 <= beside < len(written) and sample.sentence_of[beside] == sample.sentence_of[index]
        )
        return text[written.starts[beside] : written.ends[beside]] if is_near else ""

    for index in _candidates_names(sample).tolist():
        start = int(written.starts[index])
        name, length = _as_name(text[start : written.ends[index]])
        if name is None:
            continue
        uses[name].append(Span(start, start + length))
        before = neighbour(index, -1)
        gap = text[written.ends[index - 1] : start] if before else ""
        if gap.isspace() or gap.rstrip() == "," or neighbour(index, 1) in _SPEECH:
            vouched.add(name)
        as_thing[name] += before.lower() in _BEFORE_PLACES_AND_THINGS
    vouched -= {word.partition("'")[0] for word in words(sample.story.prompt or "")}
    return {
        name: spans[0]
        for name, spans in uses.items()
        if name in vouched and len(spans) >= _MIN_USES and as_thing[name] < len(spans) / 2
    }


@lru_cache(maxsize=4096)
def _as_name(written: str) -> tuple[str | None, int]:
    """The name that a word could be, and its length as written, less any possessive."""
    word = _POSSESSIVE.sub("", written)
    name = normalise(word)
    could_be = len(name) > 2 and name.isalpha() and not word.isupper() and name not in _NOT_NAMES
    return name if could_be else None, len(word)


def _candidates_names(sample: Sample) -> Offsets:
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


MIN_PROMPTS = 3
MIN_RATIO = 3
FALSE_DISCOVERIES = 0.05

Counts = NDArray[np.intp]


@dataclass(frozen=True)
class Habits:
    """One system's frequent items, the surest first."""

    items: Hashes
    own: Counts
    others: Counts
    first_story: Counts
    beyond_chance: NDArray[np.bool_]


def find_habits(summaries: Summaries) -> dict[str, Habits]:
    members: dict[tuple[str, str], list[int]] = defaultdict(list)
    for position, listing in enumerate(summaries.listings):
        members[listing.system, listing.cluster].append(position)
    systems = {name: code for code, name in enumerate(dict.fromkeys(s for s, _ in members))}
    # Numbered system by system, so that sorting by prompt also sorts by system.
    system_of, prompt_of = np.zeros((2, len(summaries)), np.int32)
    uses = np.zeros(len(systems))
    for code, key in enumerate(sorted(members, key=lambda key: systems[key[0]])):
        system_of[members[key]], prompt_of[members[key]] = systems[key[0]], code
        uses[systems[key[0]]] += len(distinct(np.concatenate([summaries[i] for i in members[key]])))
    expected = uses / max(1, uses.sum())

    parts, tests = [], 0
    for hashes, owners in summaries.pooled():
        part, frequent = _candidates(hashes, owners, system_of, prompt_of, expected)
        parts.append(part)
        tests += len(systems) * frequent
    items, story, own, others = map(np.concatenate, zip(*parts, strict=True))
    p = special.bdtrc(own - 1, own + others, expected[system_of[story]])
    order = np.argsort(p, kind="stable")
    # Benjamini and Hochberg's procedure.
    accepted = p[order][p[order] * tests <= FALSE_DISCOVERIES * np.arange(1, len(p) + 1)]
    columns = (items, own, others, story, p <= accepted.max(initial=-1))
    rows = {name: order[system_of[story[order]] == code] for name, code in systems.items()}
    return {name: Habits(*(column[each] for column in columns)) for name, each in rows.items()}


def _candidates(
    hashes: Hashes, owners: Any, system_of: Any, prompt_of: Any, expected: NDArray[np.float64]
) -> tuple[tuple[Any, ...], int]:
    """The (item, first story, own uses, others' uses) worth a test, and how many items might be."""
    order = np.lexsort((prompt_of[owners], hashes))
    hashes, owners = hashes[order], owners[order]
    once = _changes(hashes) | _changes(prompt_of[owners])
    hashes, owners = hashes[once], owners[once]
    item_starts = np.flatnonzero(_changes(hashes))
    totals = np.diff(item_starts, append=len(hashes))
    starts = np.flatnonzero(_changes(hashes) | _changes(system_of[owners]))
    own = np.diff(starts, append=len(hashes))
    starts, own = starts[own >= MIN_PROMPTS], own[own >= MIN_PROMPTS]
    others = totals[item_starts.searchsorted(starts, side="right") - 1] - own
    share = expected[system_of[owners[starts]]]
    kept = own * (1 - share) >= MIN_RATIO * others * share
    part = hashes[starts[kept]], owners[starts[kept]], own[kept], others[kept]
    return part, int(np.count_nonzero(totals >= MIN_PROMPTS))


def _changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    """True at the first of each run of equal values."""
    changes = np.ones(len(values), dtype=bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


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
        if prompts[listing.system] >= MIN_PROMPTS
        else NotApplicable(f"the system has fewer than {MIN_PROMPTS} prompts")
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
