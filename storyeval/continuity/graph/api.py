"""One story's scene graphs."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from storyeval.continuity import linter
from storyeval.continuity.graph.export import to_graphml, world_to_dict
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.places import Places
from storyeval.core import InputError, Note, Story, counted, listed
from storyeval.core.files import check_writable, write_json, write_text
from storyeval.core.records import NotedRecord, Result
from storyeval.corpus.api import load
from storyeval.corpus.collection import Corpus
from storyeval.corpus.sources import Source
from storyeval.text.language import looks_english

if TYPE_CHECKING:
    import pandas as pd

GRAPH_SUFFIXES = (".json", ".graphml")


class GraphResult(NotedRecord, Result):
    signature: str
    world: StoryGraph = Field(exclude=True)

    def describe(self) -> str:
        world = self.world
        sizes = {
            "scene": len(world.scenes),
            "node": len(world.entities),
            "relation": len(world.relations),
            "fact": len(world.facts),
        }
        return listed(counted(size, noun) for noun, size in sizes.items())

    def to_dict(self) -> dict[str, Any]:
        return world_to_dict(self.world) | super().to_dict()

    def to_frame(self) -> "pd.DataFrame":
        """A row for each relation, with its passage."""
        import pandas as pd

        rows = [edge | edge["evidence"] for edge in self.to_dict()["edges"]]
        columns = ["scene", "source", "relation", "target", "line", "start", "end", "quote"]
        return pd.DataFrame(rows, columns=columns)

    def scene_rows(self) -> list[tuple[int, int, str, int, list[str]]]:
        """Each scene's number, chapter, place, words and characters, the most mentioned first."""
        world, places = self.world, Places(self.world.story)
        cast: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for entity in world.entities:
            for span in entity.mentions if entity.type is NodeType.CHARACTER else ():
                cast[world.scene_at(span.start)][entity.name] += 1
        rows = []
        for scene in world.scenes:
            names = [name for name, _ in cast[scene.number].most_common()]
            where = places.of(world.evidence(scene.span))
            rows.append((scene.number, scene.chapter, where, scene.words, names))
        return rows

    def save(self, path: Path) -> None:
        """Write JSON or GraphML, as the name's ending asks."""
        if path.suffix.lower() == ".graphml":
            write_text(path, to_graphml(self.to_dict()))
        else:
            write_json(path, self.to_dict())


def check_graph_path(path: Path) -> None:
    if path.suffix.lower() not in GRAPH_SUFFIXES:
        raise InputError(f"{path}: end a graph's name with {' or '.join(GRAPH_SUFFIXES)}.")
    check_writable(path)


def graph(corpus: Source, *, story_id: str | None = None) -> GraphResult:
    """The scenes, entities, relations and facts of one story; `story_id` picks it from many."""
    story = _chosen(load(corpus), story_id)
    if reason := story.unreadable:
        raise InputError(f"{story.path or story.id}: {reason}, so it has no graph. Name another.")
    warning = f"{story.id} does not seem to be in English, so only its scenes are reliable."
    notes = () if looks_english(story.prose) else (Note.warning("not_english", warning),)
    return GraphResult(
        signature=str(linter.SIGNATURE), world=linter.analyse(story).graph, notes=notes
    )


def _chosen(corpus: Corpus, story_id: str | None) -> Story:
    matching = [story for story in corpus if story_id in (None, story.id)]
    if len(matching) == 1:
        return matching[0]
    problem = f"There is no story {story_id!r}" if story_id else "A graph is of one story"
    raise InputError(f"{problem}. Choose one with --story: {listed(story.id for story in corpus)}.")
