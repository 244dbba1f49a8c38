"""What `graph` returns."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, InstanceOf

from storyeval.continuity.graph.export import (
    EdgeRow,
    FactRow,
    NodeRow,
    edge_rows,
    fact_rows,
    node_rows,
    to_graphml,
)
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.places import Places
from storyeval.core import InputError, counted, listed
from storyeval.core.files import check_writable, write_json, write_text
from storyeval.core.records import NotedRecord, Result
from storyeval.llm import Usage
from storyeval.text.scenes import Scene

if TYPE_CHECKING:
    import pandas as pd

_SUFFIXES = (".json", ".graphml")


class GraphResult(NotedRecord, Result):
    """`nx.node_link_graph` reads its JSON back as a graph."""

    id: str
    signature: str
    directed: Literal[True] = True
    multigraph: Literal[True] = True
    read_share: float
    scenes: tuple[Scene, ...] = Field(repr=False)
    nodes: tuple[NodeRow, ...] = Field(repr=False)
    edges: tuple[EdgeRow, ...] = Field(repr=False)
    facts: tuple[FactRow, ...] = Field(repr=False)
    usage: Usage | None = None
    graph: InstanceOf[StoryGraph] = Field(exclude=True, repr=False)

    @classmethod
    def of(cls, graph: StoryGraph, **about: Any) -> Self:
        places = Places(graph.story)
        return cls(
            id=graph.story.id,
            scenes=graph.scenes,
            nodes=tuple(node_rows(graph, places)),
            edges=tuple(edge_rows(graph, places)),
            facts=tuple(fact_rows(graph, places)),
            graph=graph,
            **about,
        )

    def describe(self) -> str:
        parts = {
            "scene": self.scenes,
            "node": self.nodes,
            "relation": self.edges,
            "fact": self.facts,
        }
        return listed(counted(len(rows), noun) for noun, rows in parts.items())

    def to_frame(self) -> "pd.DataFrame":
        """A row for each relation, with its passage."""
        import pandas as pd

        rows = [dict(edge) | edge.evidence.to_dict() for edge in self.edges]
        columns = ["scene", "source", "relation", "target", "line", "start", "end", "quote"]
        return pd.DataFrame(rows, columns=columns)

    def scene_rows(self) -> Iterator[tuple[Scene, str, list[str]]]:
        """Each scene, its place, and its characters, the most mentioned first."""
        graph, places = self.graph, Places(self.graph.story)
        cast: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for entity in graph.entities:
            is_character = entity.type is NodeType.CHARACTER and not entity.is_mere_label
            for span in entity.mentions if is_character else ():
                cast[graph.scene_at(span.start)][entity.name] += 1
        for scene in self.scenes:
            names = [name for name, _ in cast[scene.number].most_common()]
            yield scene, places.cite(graph.evidence(scene.span)).link, names

    def save(self, path: Path) -> None:
        """Write JSON or GraphML, as the name's ending asks."""
        if path.suffix.lower() == ".graphml":
            write_text(path, to_graphml(self.id, self.nodes, self.edges))
        else:
            write_json(path, self.to_dict())


def check_graph_path(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: end a graph's name with {' or '.join(_SUFFIXES)}.")
    check_writable(path)
