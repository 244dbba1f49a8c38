"""A story bible: each entity, its facts, and where each was stated."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from storyeval.continuity.graph.facts import NARRATOR, UNKNOWN_SPEAKER, Fact
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.graph.world import World
from storyeval.continuity.places import Places

FORMAT = 1
ALIASES = "also called"

Document = dict[str, Any]


def bible_of(world: World) -> Document:
    """Characters first, and the most mentioned first."""
    places = Places(world.story)
    grouped: defaultdict[str, dict[object, list[Fact]]] = defaultdict(dict)
    for fact in sorted(
        [*world.facts, *_bare_names(world)], key=lambda each: (each.attribute, each.evidence)
    ):
        key = fact.attribute, fact.value.casefold(), fact.stance
        grouped[fact.entity].setdefault(key, []).append(fact)
    entities = sorted(
        (entity for entity in world.entities if entity.id in grouped),
        key=lambda each: (list(NodeType).index(each.type), -len(each.mentions), each.name),
    )
    entries = [
        entity.to_dict()
        | {"facts": [_entry(f, world, places) for f in grouped[entity.id].values()]}
        for entity in entities
    ]
    return {"format": FORMAT, "story": world.story.id, "entities": entries}


def _bare_names(world: World) -> Iterator[Fact]:
    """Of a character who recurs with no fact stated, the name alone is worth keeping to."""
    described = {fact.entity for fact in world.facts}
    for entity in world.entities:
        is_bare = entity.type is NodeType.CHARACTER and entity.id not in described
        if is_bare and entity.name[:1].isupper() and len(entity.mentions) > 1:
            named = (s for s in sorted(entity.mentions) if s.of(world.story.text) == entity.name)
            if first := next(named, None):
                yield Fact(entity.id, "name", entity.name, world.evidence(first))


def _entry(repeats: list[Fact], world: World, places: Places) -> Document:
    first = repeats[0]
    stated = {
        fact.evidence: places.cited(fact.evidence) | {"by": _speaker(fact, world)}
        for fact in repeats
    }
    return {
        "attribute": first.attribute,
        "value": first.value,
        "stance": first.stance.names,
        "stated": list(stated.values()),
    }


def _speaker(fact: Fact, world: World) -> str:
    is_named = fact.asserted_by not in (NARRATOR, UNKNOWN_SPEAKER)
    return world.entities[fact.asserted_by].name if is_named else fact.asserted_by
