"""Slips in names: a misspelling, a stand-in, a changed full name, and a thing renamed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.rules.rule import Conflict, Rule, rule
from storyeval.continuity.rules.slips.full import full_names
from storyeval.continuity.rules.slips.lone import lone_names
from storyeval.continuity.rules.slips.odds import Slip, weigh
from storyeval.continuity.rules.slips.things import thing_names

_LIKELY = 0.6


def _lone_conflicts(graph: StoryGraph) -> Iterator[Conflict]:
    for slip in _likely(weigh("lone", lone_names(graph))):
        old, new = slip.meant.use.written, slip.use.written
        if slip.meant.signs["near_miss"]:
            message = f"{new} looks like a misspelling of {old}."
        else:
            message = f"{new} is never introduced, and seems to mean {old}."
        conflict = _conflict(graph, slip, message, (slip.meant.entity.key, slip.use.text))
        yield replace(conflict, rule=(wrong_name if _is_tied(slip) else stand_in_name).name)


wrong_name = Rule(
    "wrong_name",
    kind="name",
    example="Rosalind is once Rosalnid, or Rosamund.",
    real=12,
    total=16,
    search=_lone_conflicts,
)
stand_in_name = Rule(
    "stand_in_name",
    kind="name",
    example="Barnaby, who is with Imogen, calls her Harriet.",
    real=0,
    total=6,
    search=_lone_conflicts,
)


@rule(kind="name", example="Odile Marchetti becomes Odile Ferrand.", real=1, total=3)
def changed_full_name(graph: StoryGraph) -> Iterator[Conflict]:
    for slip in _likely(weigh("full", full_names(graph))):
        old, new = slip.meant.entity.name, slip.entity.name
        part = "first name" if slip.meant.signs["new_given_name"] else "surname"
        message = f"{old} becomes {new}: the {part} changes."
        yield _conflict(graph, slip, message, (old, new))


@rule(kind="name", example="The Merry Widgeon becomes the Merry Plover.", real=4, total=8)
def renamed_thing(graph: StoryGraph) -> Iterator[Conflict]:
    for slip in _likely(weigh("things", thing_names(graph))):
        old, new = slip.meant.use.text, slip.use.text
        kind = "place" if slip.meant.entity.type is NodeType.LOCATION else "name"
        yield _conflict(graph, slip, f"{old} seems to become {new}.", (old, new), kind)


def _is_tied(slip: Slip) -> bool:
    """More than its place in the scene ties the new name to the known one."""
    ties = ("near_miss", "alike", "same_owner", "same_label")
    return bool(slip.use.titles) or any(slip.meant.signs.get(each) for each in ties)


def _likely(slips: Iterable[Slip]) -> list[Slip]:
    return [slip for slip in slips if slip.chance >= _LIKELY]


def _conflict(
    graph: StoryGraph, slip: Slip, message: str, about: tuple[str, str], kind: str = "name"
) -> Conflict:
    passages = graph.evidence(slip.meant.use.passage), graph.evidence(slip.use.passage)
    return Conflict(slip.meant.entity.name, message, passages, about, kind)
