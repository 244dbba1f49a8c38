"""A story bible: each entity, its facts, and where each was stated."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from storyeval.continuity.graph.entities import EntityRow
from storyeval.continuity.graph.facts import NARRATOR, UNKNOWN_SPEAKER, Fact, without_implied
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.places import Passage, Places
from storyeval.core.records import Record

FORMAT = 1
ALIASES = "also called"


@dataclass(frozen=True, slots=True)
class Citation(Passage):
    """A passage that states a fact, and who says it."""

    by: str


class BibleFact(Record):
    attribute: str
    value: str
    stance: tuple[str, ...]
    stated: tuple[Citation, ...]


class BibleEntity(EntityRow):
    facts: tuple[BibleFact, ...]


class Bible(Record):
    format: int = FORMAT
    story: str
    entities: tuple[BibleEntity, ...]


def build_bible(graph: StoryGraph) -> Bible:
    """Each entity's facts, with characters first and the most mentioned first."""
    places = Places(graph.story)
    grouped: defaultdict[str, dict[object, list[Fact]]] = defaultdict(dict)
    facts = without_implied([fact for fact in graph.facts if fact.is_sure])
    facts += _name_facts(graph, described={fact.entity for fact in facts})
    for fact in sorted(facts, key=lambda each: (each.attribute, each.evidence)):
        key = fact.attribute, fact.value.casefold(), fact.stance
        grouped[fact.entity].setdefault(key, []).append(fact)
    entities = sorted(
        (entity for entity in graph.entities if entity.id in grouped),
        key=lambda each: (list(NodeType).index(each.type), -len(each.mentions), each.name),
    )
    entries = (
        BibleEntity(
            **entity.to_dict(),
            facts=tuple(_merge(repeats, graph, places) for repeats in grouped[entity.id].values()),
        )
        for entity in entities
    )
    return Bible(story=graph.story.id, entities=tuple(entries))


def _name_facts(graph: StoryGraph, described: set[str]) -> Iterator[Fact]:
    """The name of each recurring character who has no other fact, so that it is canon too."""
    for entity in graph.entities:
        is_bare = entity.type is NodeType.CHARACTER and entity.id not in described
        recurs = len(entity.mentions) > 1 and not entity.is_mere_label
        if is_bare and recurs and entity.name[:1].isupper():
            named = (s for s in sorted(entity.mentions) if s.of(graph.story.text) == entity.name)
            if first := next(named, None):
                yield Fact(entity.id, "name", entity.name, graph.evidence(first))


def _merge(repeats: list[Fact], graph: StoryGraph, places: Places) -> BibleFact:
    """One entry for all the statements of a fact."""
    speakers = {fact.evidence: _speaker(fact, graph) for fact in repeats}
    first = repeats[0]
    return BibleFact(
        attribute=first.attribute,
        value=first.value,
        stance=tuple(first.stance.names),
        stated=tuple(
            Citation(**places.cite(each).to_dict(), by=by) for each, by in speakers.items()
        ),
    )


def _speaker(fact: Fact, graph: StoryGraph) -> str:
    is_named = fact.asserted_by not in (NARRATOR, UNKNOWN_SPEAKER)
    return graph.entities[fact.asserted_by].name if is_named else fact.asserted_by
