"""A story's main characters, the scenes that they are in, and how they are related."""

from typing import Any

from storyeval.atlas.schema import NodeType
from storyeval.atlas.world import World

MOST_CHARACTERS = 12


def cast_of(world: World) -> dict[str, list[dict[str, Any]]]:
    characters = [each for each in world.entities if each.type == NodeType.CHARACTER]
    characters.sort(key=lambda each: -len(each.mentions))
    names: dict[str, str] = {}
    cast: list[dict[str, Any]] = []
    for each in characters:
        if each.mentions and each.name not in names.values() and len(cast) < MOST_CHARACTERS:
            names[each.id] = each.name
            scenes = sorted({world.scene_at(mention.start) for mention in each.mentions})
            cast.append({"name": each.name, "mentions": len(each.mentions), "scenes": scenes})
    edges = world.graph.edges(data="relation")
    ties = {(*sorted((names[a], names[b])), how) for a, b, how in edges if {a, b} <= names.keys()}
    return {"cast": cast, "ties": [{"a": a, "b": b, "relation": how} for a, b, how in sorted(ties)]}
