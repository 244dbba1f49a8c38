"""One story's scene graphs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from storyeval.atlas import offline
from storyeval.atlas.export import to_graphml, world_to_dict
from storyeval.atlas.world import World
from storyeval.core import InputError, Result, Story, counted, listed
from storyeval.core.files import write_json, write_text
from storyeval.corpus import Corpus, Source, load

if TYPE_CHECKING:
    import pandas as pd

GRAPH_SUFFIXES = (".json", ".graphml")


@dataclass(frozen=True, repr=False)
class GraphResult(Result):
    """`world.graph` is the networkx graph, and `world.scene_graph(n)` one scene's part of it."""

    world: World = field(compare=False)

    def __repr__(self) -> str:
        return f"<GraphResult: {self.describe()}>"

    def describe(self) -> str:
        world = self.world
        sizes = {
            "scene": len(world.scenes),
            "node": len(world.entities),
            "relation": world.graph.number_of_edges(),
            "fact": len(world.facts),
        }
        return listed(counted(size, noun) for noun, size in sizes.items())

    def to_dict(self) -> dict[str, Any]:
        status = {"signature": str(offline.SIGNATURE), "failures": [], "pending": 0}
        return world_to_dict(self.world) | status

    def to_frame(self) -> "pd.DataFrame":
        """A row for each relation, with its passage."""
        import pandas as pd

        rows = [edge | edge["evidence"] for edge in self.to_dict()["edges"]]
        columns = ["scene", "source", "relation", "target", "line", "start", "end", "quote"]
        return pd.DataFrame(rows, columns=columns)

    def to_graphml(self) -> str:
        return to_graphml(self.to_dict())

    def save(self, path: str | Path) -> None:
        """Write JSON or GraphML, as the name's ending asks."""
        path = Path(path)
        check_graph_path(path)
        if path.suffix.lower() == ".graphml":
            write_text(path, self.to_graphml())
        else:
            write_json(path, self.to_dict())


def check_graph_path(path: Path) -> None:
    if path.suffix.lower() not in GRAPH_SUFFIXES:
        raise InputError(f"{path}: end a graph's name with {' or '.join(GRAPH_SUFFIXES)}.")


def graph(source: Source, *, story_id: str | None = None) -> GraphResult:
    """The scenes, entities, relations and facts of one story; `story_id` picks it from many."""
    story = _chosen(load(source), story_id)
    if reason := story.unreadable:
        raise InputError(f"{story.path or story.id}: {reason}, so it has no graph. Name another.")
    return GraphResult(offline.analyse(story).world)


def _chosen(corpus: Corpus, story_id: str | None) -> Story:
    matching = [story for story in corpus if story_id in (None, story.id)]
    if len(matching) == 1:
        return matching[0]
    problem = f"There is no story {story_id!r}" if story_id else "A graph is of one story"
    raise InputError(f"{problem}. Choose one with --story: {listed(story.id for story in corpus)}.")
