"""A story's graph as it is exported: typed rows, which are also its JSON, and GraphML."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import networkx as nx

from storyeval.continuity.graph.entities import EntityRow
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.places import Passage, Places
from storyeval.core.records import Record

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class NodeRow(EntityRow):
    mentions: int
    scenes: tuple[int, ...]
    evidence: Passage | None
    """The first mention."""


class EdgeRow(Record):
    source: str
    target: str
    relation: str
    scene: int
    evidence: Passage


class FactRow(Record):
    entity: str
    attribute: str
    value: str
    scene: int
    evidence: Passage
    asserted_by: str
    negated: bool
    supposed: bool
    dreamt: bool
    remembered: bool


def node_rows(graph: StoryGraph, places: Places) -> Iterator[NodeRow]:
    for entity in graph.entities:
        spans = entity.mentions
        yield NodeRow(
            **entity.to_dict(),
            mentions=len(spans),
            scenes=tuple(sorted({graph.scene_at(span.start) for span in spans})),
            evidence=places.cite(graph.evidence(min(spans))) if spans else None,
        )


def edge_rows(graph: StoryGraph, places: Places) -> Iterator[EdgeRow]:
    for fact in graph.relations:
        yield EdgeRow(
            source=fact.entity,
            target=fact.node,
            relation=fact.relation,
            scene=fact.scene,
            evidence=places.cite(fact.evidence),
        )


def fact_rows(graph: StoryGraph, places: Places) -> Iterator[FactRow]:
    for fact in graph.facts:
        yield FactRow(
            entity=fact.entity,
            attribute=fact.attribute,
            value=fact.value,
            scene=fact.scene,
            evidence=places.cite(fact.evidence),
            asserted_by=fact.asserted_by,
            **asdict(fact.stance),
        )


def to_graphml(story_id: str, nodes: Sequence[NodeRow], edges: Sequence[EdgeRow]) -> str:
    """GraphML has no lists, so those are joined."""
    graph = nx.MultiDiGraph(story=_flat(story_id))
    for node in nodes:
        graph.add_node(node.id, label=_flat(node.name), **_attributes(node))
    for number, edge in enumerate(edges):
        graph.add_edge(edge.source, edge.target, f"e{number}", **_attributes(edge))
    return '<?xml version="1.0" encoding="utf-8"?>\n' + "\n".join(nx.generate_graphml(graph)) + "\n"


def _attributes(row: Record) -> dict[str, Any]:
    item = row.to_dict()
    merged = item | (item["evidence"] or {})
    skipped = ("id", "source", "target", "evidence")
    return {name: _flat(value) for name, value in merged.items() if name not in skipped}


def _flat(value: Any) -> Any:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    return _NOT_XML.sub("\ufffd", value) if isinstance(value, str) else value
