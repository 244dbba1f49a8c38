"""A story's main characters, the scenes that they are in, and how they are related."""

from dataclasses import dataclass

from storyeval.continuity.graph.entities import Entity
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.graph.story_graph import StoryGraph

MAX_CHARACTERS = 12
_MIN_MENTIONS_UNNAMED = 3
PLACEHOLDERS = ("he", "she", "the figure", "the person", "the voice", "the one", "the other")
"""The names of those whom the extractor could not identify."""


@dataclass(frozen=True, slots=True)
class CastMember:
    name: str
    mentions: int
    scenes: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Tie:
    """A relation between two members of the cast, whose names are in alphabetical order."""

    a: str
    b: str
    relation: str


def cast_of(graph: StoryGraph) -> tuple[tuple[CastMember, ...], tuple[Tie, ...]]:
    """The most mentioned characters, and the ties among them."""
    characters = [each for each in graph.entities if _is_cast(each)]
    characters.sort(key=lambda each: -len(each.mentions))
    names: dict[str, str] = {}
    cast: list[CastMember] = []
    for each in characters:
        if each.mentions and each.name not in names.values() and len(cast) < MAX_CHARACTERS:
            names[each.id] = each.name
            scenes = sorted({graph.scene_at(mention.start) for mention in each.mentions})
            cast.append(CastMember(each.name, len(each.mentions), tuple(scenes)))
    edges = [(each.entity, each.node, each.relation) for each in graph.relations]
    ties = {(*sorted((names[a], names[b])), how) for a, b, how in edges if {a, b} <= names.keys()}
    return tuple(cast), tuple(Tie(*each) for each in sorted(ties))


def _is_cast(entity: Entity) -> bool:
    """Someone without a name counts only if the story stays with them: not a passing "figure"."""
    if entity.type != NodeType.CHARACTER or entity.name in PLACEHOLDERS or entity.is_mere_label:
        return False
    is_unnamed = entity.name.islower() and not entity.is_narrator
    return not is_unnamed or len(entity.mentions) >= _MIN_MENTIONS_UNNAMED
