"""The edges that a story's page draws: a few of each scene's, and the two of each finding."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from storyeval.continuity.findings import Finding
from storyeval.continuity.graph.cast import PLACEHOLDERS
from storyeval.continuity.graph.entities import Entity
from storyeval.continuity.graph.facts import Evidence, Fact, without_implied
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.core.formatting import one_line
from storyeval.text.words import words

MAX_SCENE_EDGES = 8
_MAX_LABEL_CHARACTERS = 60


class Edge(NamedTuple):
    """A list in JSON, since a run holds many."""

    scene: int
    source: str
    label: str
    target: str


class Picture:
    def __init__(self, graph: StoryGraph) -> None:
        self._graph = graph
        self._scenes: defaultdict[int, list[Fact]] = defaultdict(list)
        for fact in graph.statements():
            if not fact.is_change:
                self._scenes[fact.scene].append(fact)

    def scene_edges(self) -> Iterator[Edge]:
        """What each scene tells of its people and things comes before its events."""
        for facts in self._scenes.values():
            drawn = without_implied([fact for fact in facts if self._is_drawn(fact)])
            ranked = sorted(drawn, key=self._rank)
            yield from list(dict.fromkeys(map(self._edge, ranked)))[:MAX_SCENE_EDGES]

    def edges_of(self, finding: Finding) -> tuple[Edge, ...]:
        """An edge for each passage. A model's own claim may rest on no statement of the graph."""
        edges: list[Edge] = []
        for passage in finding.evidence[:2]:
            said = [edge[1:] for edge in edges]
            stated = (each for each in self._stated(finding, passage) if each[1:] not in said)
            edges.append(next(stated, _quoted(finding, passage)))
        return tuple(edges)

    def _stated(self, finding: Finding, passage: Evidence) -> list[Edge]:
        """The passage's edges whose value the finding tells of, the most fully told first."""
        told = _words(finding.entity, finding.message)
        if finding.kind == "name":
            edges = list(self._namings(finding.entity, passage))
        else:
            facts = self._scenes.get(passage.scene, ())
            edges = [self._edge(f) for f in facts if f.evidence.span.overlaps(passage.span)]
        return sorted(
            (edge for edge in edges if _words(edge.target) <= told),
            key=lambda edge: -len(told & _words(*edge[1:])),
        )

    def _namings(self, subject: str, passage: Evidence) -> Iterator[Edge]:
        for entity in self._graph.entities:
            for span in filter(passage.span.overlaps, entity.mentions):
                name = _label(span.of(self._graph.story.text))
                if not name.islower():
                    yield Edge(passage.scene, _label(subject), "is called", f"“{name}”")

    def _is_drawn(self, fact: Fact) -> bool:
        is_known = not any(each.name in PLACEHOLDERS for each in self._ends(fact))
        return is_known and fact.is_sure and fact.stance.is_real

    def _rank(self, fact: Fact) -> tuple[int, bool, int]:
        ends = self._ends(fact)
        events = sum(each.type is NodeType.EVENT for each in ends)
        # An event with an object tells more than a bare verb.
        weight = len(fact.value.split()) if events else len(ends[0].mentions)
        return events, not fact.is_attribute, -weight

    def _ends(self, fact: Fact) -> list[Entity]:
        return [self._graph.entities[each] for each in (fact.entity, fact.target) if each]

    def _edge(self, fact: Fact) -> Edge:
        source = self._graph.entities[fact.entity].name
        label = fact.attribute.replace("_", " ")
        # An event's name begins with that of its subject.
        target = fact.value.removeprefix(f"{source} ")
        return Edge(fact.scene, _label(source), _label(label), _label(target))


def _quoted(finding: Finding, passage: Evidence) -> Edge:
    label = finding.kind.replace("_", " ")
    return Edge(passage.scene, _label(finding.entity or "?"), label, f"“{_label(passage.quote)}”")


def _words(*texts: str) -> set[str]:
    return {word.removesuffix("'s") for text in texts for word in words(text)}


def _label(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= _MAX_LABEL_CHARACTERS else f"{line[: _MAX_LABEL_CHARACTERS - 1]}…"
