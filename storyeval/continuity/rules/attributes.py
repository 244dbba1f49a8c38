"""One entity, one attribute, and two values that exclude each other."""

from collections import defaultdict
from collections.abc import Iterator

from storyeval.continuity.graph.facts import Fact
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.graph.vocabulary import ATTRIBUTES, Attribute
from storyeval.continuity.rules.rule import (
    Conflict,
    asserted,
    changes,
    rule,
    sentence,
    years_between,
)


@rule(kind="appearance", example="Ann's eyes are green, and later brown.", real=0, total=0)
def two_values(graph: StoryGraph) -> Iterator[Conflict]:
    histories: defaultdict[tuple[str, str], list[Fact]] = defaultdict(list)
    for later in asserted(graph, *ATTRIBUTES):
        attribute, history = ATTRIBUTES[later.attribute], histories[later.entity, later.attribute]
        if earlier := next((each for each in history if _clash(graph, each, later)), None):
            entity = graph.entities[later.entity]
            told = f"{entity.name}'s {attribute.name} is {earlier.value}, then {later.value}"
            values = (min(attribute.classes(each.value)) for each in (earlier, later))
            about = (entity.key, attribute.name, *values)
            passages = (earlier.evidence, later.evidence)
            yield Conflict(entity.name, sentence(told), passages, about, attribute.kind)
        history.append(later)


def _clash(graph: StoryGraph, earlier: Fact, later: Fact) -> bool:
    attribute = ATTRIBUTES[later.attribute]
    if earlier.evidence == later.evidence or not attribute.excludes(earlier.value, later.value):
        return False
    if earlier.time and earlier.time == later.time:
        return True
    return attribute.is_lasting and not _is_explained(graph, attribute, earlier, later)


def _is_explained(graph: StoryGraph, attribute: Attribute, earlier: Fact, later: Fact) -> bool:
    if changes(graph, later.entity, earlier, later, attribute.name):
        return True
    if attribute.years_to_change is None:
        return False
    is_another_time = any(each.stance.remembered or each.time for each in (earlier, later))
    return is_another_time or years_between(graph, earlier, later) >= attribute.years_to_change
