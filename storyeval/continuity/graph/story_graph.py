"""The one graph that extractors fill, and that rules, bibles, pictures and exports read."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import networkx as nx

from storyeval.continuity.graph.entities import Entity, Registry
from storyeval.continuity.graph.facts import Evidence, Fact
from storyeval.continuity.graph.schema import fitting_relation
from storyeval.core import Span, Story
from storyeval.core.story import LINE_END
from storyeval.text.scenes import Scene, split_scenes


class StoryGraph:
    """Everything is in `network`, whose nodes are entities and the values of attributes.

    Each statement is an edge, from an entity to a value or another entity, whose key is its `Fact`.
    """

    def __init__(self, story: Story, scenes: Sequence[Scene] | None = None) -> None:
        self.story = story
        self.scenes = tuple(split_scenes(story) if scenes is None else scenes)
        self.network = nx.MultiDiGraph()
        self.entities = Registry(self.network)
        self._scene_starts = [scene.start for scene in self.scenes]
        self._line_starts = [0, *(match.end() for match in LINE_END.finditer(story.text))]

    def scene_at(self, offset: int) -> int:
        """The number of the scene that holds this place in the text."""
        return max(1, bisect_right(self._scene_starts, offset))

    def evidence(self, span: Span) -> Evidence:
        line = bisect_right(self._line_starts, span.start)
        quote = span.of(self.story.text)
        return Evidence(span.start, span.end, line, self.scene_at(span.start), quote)

    def add(self, fact: Fact) -> None:
        self.network.add_edge(fact.entity, fact.node, fact)

    def relate(
        self, source: Entity, relation: str, target: Entity, evidence: Evidence, **how: Any
    ) -> bool:
        """Add a relation of the schema; False if none fits. `how` has other fields of the Fact."""
        fitting = fitting_relation(relation, source.type, target.type)
        if fitting is None or source is target:
            return False
        self.add(Fact(source.id, fitting, target.name, evidence, target=target.id, **how))
        return True

    def statements(self, *attributes: str, entity: str | None = None) -> list[Fact]:
        """The edges in the story's order: all, or those with these attributes or of this entity."""
        edges = self.network.out_edges(None if entity is None else [entity], keys=True)
        found = (fact for *_, fact in edges if not attributes or fact.attribute in attributes)
        return sorted(found, key=lambda fact: fact.evidence)

    @property
    def facts(self) -> list[Fact]:
        """The statements of attributes, kinship among them."""
        return [fact for fact in self.statements() if fact.is_attribute]

    @property
    def relations(self) -> list[Fact]:
        """The real relations between entities, each once a scene."""
        first: dict[object, Fact] = {}
        for fact in self.statements():
            if fact.relation and fact.stance.is_real:
                first.setdefault((fact.entity, fact.relation, fact.target, fact.scene), fact)
        return list(first.values())

    def scene(self, number: int) -> Any:
        """A view of `network` with only what this scene states."""
        edges = self.network.edges(keys=True)
        return self.network.edge_subgraph(edge for edge in edges if edge[2].scene == number)
