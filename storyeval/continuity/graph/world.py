"""The story world that both tiers fill: scenes, entities, facts and a graph of relations."""

from bisect import bisect_right
from collections.abc import Sequence

import networkx as nx

from storyeval.continuity.graph.entities import Entity, Registry
from storyeval.continuity.graph.facts import Evidence, Fact
from storyeval.continuity.graph.schema import fitting_relation
from storyeval.core import Span, Story
from storyeval.core.story import LINE_END
from storyeval.text.scenes import Scene, split_scenes


class World:
    """`graph` has entity ids for nodes; each edge has a `relation` and its `evidence`."""

    def __init__(self, story: Story, scenes: Sequence[Scene] | None = None) -> None:
        self.story = story
        self.scenes = tuple(split_scenes(story) if scenes is None else scenes)
        self.entities = Registry()
        self.facts: list[Fact] = []
        self.graph = nx.MultiDiGraph()
        self._scene_starts = [scene.start for scene in self.scenes]
        self._line_starts = [0, *(match.end() for match in LINE_END.finditer(story.text))]

    def scene_at(self, offset: int) -> int:
        """The number of the scene that holds this place in the text."""
        return max(1, bisect_right(self._scene_starts, offset))

    def evidence(self, span: Span) -> Evidence:
        line = bisect_right(self._line_starts, span.start)
        quote = span.of(self.story.text)
        return Evidence(span.start, span.end, line, self.scene_at(span.start), quote)

    def relate(self, source: Entity, relation: str, target: Entity, evidence: Evidence) -> bool:
        """Add an edge, once a scene. Returns False if the schema has no place for it."""
        fitting = fitting_relation(relation, source.type, target.type)
        if fitting is None or source is target:
            return False
        key = f"{fitting}@{evidence.scene}"
        if not self.graph.has_edge(source.id, target.id, key):
            for entity in (source, target):
                self.graph.add_node(entity.id, type=str(entity.type), name=entity.name)
            self.graph.add_edge(source.id, target.id, key, relation=fitting, evidence=evidence)
        return True
