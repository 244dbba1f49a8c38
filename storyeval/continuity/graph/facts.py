"""What a story says about its entities, and where it says so."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

from storyeval.continuity.graph.schema import RELATIONS
from storyeval.continuity.graph.vocabulary import KIN
from storyeval.core import Span

NARRATOR = "narrator"
UNKNOWN_SPEAKER = "unknown speaker"
STORY = "story"
"""The source of a change that touches everyone: time passing."""

_MIN_SURENESS = 0.8


@dataclass(frozen=True, slots=True, order=True)
class Evidence:
    """A passage: `text[start:end] == quote`. Lines and scenes count from 1."""

    start: int
    end: int
    line: int
    scene: int
    quote: str

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Stance:
    """How a statement is meant. With nothing set, it is plainly so at that point of the story."""

    negated: bool = False
    supposed: bool = False
    """Wished, asked, compared, pretended, or said under a condition."""
    dreamt: bool = False
    remembered: bool = False

    @property
    def is_real(self) -> bool:
        """It holds in the story's world, now or in the past."""
        return not (self.negated or self.supposed or self.dreamt)

    @property
    def is_plain(self) -> bool:
        return self.is_real and not self.remembered

    @property
    def names(self) -> list[str]:
        return [name for name in STANCES if getattr(self, name)]


STANCES = tuple(each.name for each in fields(Stance))


@dataclass(frozen=True, slots=True)
class Fact:
    """One statement, and one edge of the graph. `attribute` may name a relation of the schema.

    `entity` is an id. `asserted_by` is NARRATOR, a character's id, or UNKNOWN_SPEAKER.
    """

    entity: str
    attribute: str
    value: str
    evidence: Evidence
    asserted_by: str = NARRATOR
    stance: Stance = Stance()
    target: str | None = None
    """The id of the entity that `value` names: a relative, a place, a thing held."""
    sureness: float = 1.0
    """How likely it is that the extractor tied the statement to the right entity."""
    is_change: bool = False
    """The story tells that the attribute changes here; `value` is the new one, or empty."""

    @property
    def node(self) -> str:
        """The node at which the edge ends."""
        return self.target or f"{self.attribute}={self.value.casefold()}"

    @property
    def is_sure(self) -> bool:
        """Tied to its entity surely enough to be compared, drawn or written into a bible."""
        return self.sureness >= _MIN_SURENESS

    @property
    def is_attribute(self) -> bool:
        return not self.is_change and self.attribute not in RELATIONS

    @property
    def relation(self) -> str:
        """The schema's name for an edge between entities, and "" for any other."""
        if self.is_change or self.target is None:
            return ""
        if self.attribute in KIN:
            return "kinship_with"
        return self.attribute if self.attribute in RELATIONS else ""

    @property
    def scene(self) -> int:
        return self.evidence.scene


def without_implied(facts: Sequence[Fact]) -> list[Fact]:
    """For a reader, "siblings: brother" adds nothing to "brother: Tom"."""
    named = {(each.entity, each.attribute, each.stance) for each in facts if each.attribute in KIN}
    return [each for each in facts if (each.entity, each.value, each.stance) not in named]
