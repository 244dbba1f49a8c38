"""A story world as JSON or GraphML."""

import re
from dataclasses import asdict
from typing import Any

import networkx as nx

from storyeval.continuity.graph.entities import Entity
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.places import Places

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def world_to_dict(world: StoryGraph) -> dict[str, Any]:
    """`nx.node_link_graph` reads this back as a graph."""
    places = Places(world.story)
    return {
        "id": world.story.id,
        "directed": True,
        "multigraph": True,
        "scenes": [asdict(scene) for scene in world.scenes],
        "nodes": [_node(world, entity, places) for entity in world.entities],
        "edges": [
            {
                "source": fact.entity,
                "target": fact.target,
                "relation": fact.relation,
                "scene": fact.scene,
                "evidence": places.cite(fact.evidence).to_dict(),
            }
            for fact in world.relations
        ],
        "facts": [
            fact.to_dict() | {"evidence": places.cite(fact.evidence).to_dict()}
            for fact in world.facts
        ],
    }


def _node(world: StoryGraph, entity: Entity, places: Places) -> dict[str, Any]:
    scenes = sorted({world.scene_at(span.start) for span in entity.mentions})
    first = places.cite(world.evidence(min(entity.mentions))).to_dict() if entity.mentions else None
    return entity.to_dict() | {
        "mentions": len(entity.mentions),
        "scenes": scenes,
        "evidence": first,
    }


def to_graphml(document: dict[str, Any]) -> str:
    """Nodes and edges of a `world_to_dict` document. GraphML has no lists, so those are joined."""
    graph = nx.MultiDiGraph(story=_flat(document["id"]))
    for node in document["nodes"]:
        graph.add_node(node["id"], label=_flat(node["name"]), **_attributes(node))
    for number, edge in enumerate(document["edges"]):
        graph.add_edge(edge["source"], edge["target"], f"e{number}", **_attributes(edge))
    return '<?xml version="1.0" encoding="utf-8"?>\n' + "\n".join(nx.generate_graphml(graph)) + "\n"


def _attributes(item: dict[str, Any]) -> dict[str, Any]:
    merged = item | (item["evidence"] or {})
    skipped = ("id", "source", "target", "evidence")
    return {name: _flat(value) for name, value in merged.items() if name not in skipped}


def _flat(value: Any) -> Any:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    return _NOT_XML.sub("\ufffd", value) if isinstance(value, str) else value
