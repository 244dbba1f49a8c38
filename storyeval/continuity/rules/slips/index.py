"""A graph's names, indexed, and the signs that bear on every sort of name."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from math import log
from operator import itemgetter

from rapidfuzz.distance import OSA, JaroWinkler, Postfix, Prefix

from storyeval.continuity.graph.entities import Entity
from storyeval.continuity.graph.names import NameUse
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.rules.slips.odds import Signs

_FORGOTTEN_AFTER = 20_000
"""Words and marks, like every distance between names."""
_MAX_CANDIDATES = 30
_RARE_USES = 3
_MANY_USES = 8
_ENDINGS = ("", "s", "es", "n", "ns", "an", "ans", "ian", "ians", "ish", "ese", "ic", "stan")


class NameIndex:
    def __init__(self, graph: StoryGraph) -> None:
        named = (entity for entity in graph.entities if entity.names)
        self.named = sorted(named, key=lambda entity: entity.names[0].position)
        self.people = [entity for entity in self.named if entity.type is NodeType.CHARACTER]
        self.count: Counter[str] = Counter()
        self.bearers: defaultdict[str, list[Entity]] = defaultdict(list)
        for entity in self.named:
            words = Counter(word for use in entity.names for word in use.words)
            self.count.update(words)
            for word in words:
                self.bearers[word].append(entity)
        self.forms, self.labels, self._topics = cache(_forms), cache(_labels), cache(_topics)

    def rare(self) -> Iterator[tuple[Entity, NameUse]]:
        """Names that are hardly used, and are neither a serial number nor a declared alias."""
        for entity in self.named:
            use = entity.names[0]
            is_plain = not any(map(str.isdigit, use.text)) and not use.text.isupper()
            if len(entity.names) <= _RARE_USES and is_plain and not use.is_alias:
                yield entity, use

    def shared_signs(self, use: NameUse, known: Entity) -> Signs:
        labels = use.labels & self.labels(known)
        topics = min(2, len(use.topics & self._topics(known)))
        return {
            "introduced": use.is_introduced,
            "listed": use.is_listed,
            "same_label": bool(labels),
            "same_owner": any("'s " in label for label in labels),
            "other_label": bool(use.labels) and not labels,
            "same_topics": topics / log(3 + len(known.names)),
            "same_sentence": any(each.sentence == use.sentence for each in nearest(known, use)),
            "known_once": len(known.names) == 1,
            "known_well": len(known.names) > _MANY_USES,
        }


def _forms(entity: Entity) -> dict[tuple[str, ...], NameUse]:
    """The first use of each form of its name."""
    return {use.words: use for use in reversed(entity.names)}


def _labels(entity: Entity) -> set[str]:
    return {label for use in entity.names for label in use.labels}


def _topics(entity: Entity) -> set[str]:
    return {topic for use in entity.names for topic in use.topics}


def uses_before(entity: Entity, use: NameUse) -> int:
    return bisect_left(entity.names, use.position, key=lambda each: each.position)


def nearest(entity: Entity, use: NameUse) -> list[NameUse]:
    at = uses_before(entity, use)
    return entity.names[max(0, at - _MANY_USES) : at + _MANY_USES]


class Recent:
    """The entities that were last named before a place in the story."""

    def __init__(self, entities: Iterable[Entity]) -> None:
        uses = ((use.position, entity) for entity in entities for use in entity.names)
        self._uses = sorted(uses, key=itemgetter(0))

    def before(self, use: NameUse) -> list[Entity]:
        start, end = (
            bisect_left(self._uses, at, key=itemgetter(0))
            for at in (use.position - _FORGOTTEN_AFTER, use.position)
        )
        latest = dict.fromkeys(entity for _, entity in reversed(self._uses[start:end]))
        return list(latest)[:_MAX_CANDIDATES]


def spelling_signs(old: str, new: str) -> Signs:
    old, new = old.lower(), new.lower()
    size = max(len(old), len(new))
    is_near = OSA.distance(old, new) <= (2 if size > 6 else 1 if size > 3 else 0)
    return {
        "near_miss": is_near,
        "alike": not is_near and JaroWinkler.similarity(old, new) > 0.75,
        "same_initial": old[0] == new[0],
        "rhymes": not is_near and Postfix.similarity(old, new) > 2,
    }


def is_derived(old: str, new: str) -> bool:
    """One word in two forms: Orr and Orrs, Rome and Roman, Orr and Orr-Vane."""
    short, long = sorted((old.lower(), new.lower()), key=len)
    stem = Prefix.similarity(short, long)
    is_inflected = stem >= len(short) - 1 and any(
        long[at:] in _ENDINGS for at in (stem, stem - 1) if at >= len(short) - 1
    )
    return is_inflected or short in re.split("[-. ]", long)


def excess(count: float, usual: int) -> float:
    """How far a count is above the usual, on a log scale."""
    return log(max(1, count / usual))
