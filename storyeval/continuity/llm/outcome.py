"""What a model's examination of one story came to."""

from collections.abc import Sequence
from dataclasses import dataclass

from storyeval.continuity.findings import Finding
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.llm.parts import StoryPart
from storyeval.core import counted, option


@dataclass(frozen=True, slots=True)
class Unread:
    """A stretch of the story that one reading did not cover."""

    start: int
    end: int
    first_scene: int
    last_scene: int
    reading: str
    reason: str

    @classmethod
    def of(cls, part: StoryPart, reading: str, reason: str) -> "Unread":
        first, last = part.scenes[0], part.scenes[-1]
        return cls(first.start, last.end, first.number, last.number, reading, reason)


@dataclass(frozen=True, slots=True)
class Unverified:
    """A claim on which no verdict came. It is no finding, and counts in no figure."""

    claim: Finding
    reason: str


@dataclass(frozen=True, slots=True)
class Quoting:
    """How many claims or facts a model gave, and how many of them were void."""

    given: int
    void: int

    @classmethod
    def of(cls, located: Sequence[object | None]) -> "Quoting":
        return cls(len(located), sum(each is None for each in located))

    @property
    def is_mostly_void(self) -> bool:
        """The model may then have seen errors and failed to show them, so silence proves little."""
        return 2 * self.void > self.given

    @property
    def real_share(self) -> float:
        return 1 - self.void / self.given if self.given else 1.0

    def complaint(self, what: str) -> str:
        given = counted(self.given, what)
        return (
            f"{self.void:,} of the model's {given} did not quote the story. {weak_model_advice()}"
        )


def weak_model_advice() -> str:
    return f"Try a stronger model, or {option('method', 'passages')}, which asks less of it."


@dataclass(frozen=True, slots=True)
class Audit:
    """What became of the model's claims, and of the earlier facts that were called up."""

    parts: int
    proposed: int
    voided: int
    """Malformed, or with a quote that is not in the text."""
    facts_recalled: int = 0
    facts_left_out: int = 0


@dataclass(frozen=True, slots=True)
class Examination:
    """`read_share` weighs each reading by its words, so one failed reading of two leaves 1/2.

    A reading whose quotes are mostly void counts only by the share of them that is real.
    """

    graph: StoryGraph
    findings: tuple[Finding, ...]
    read_share: float
    audit: Audit
    unverified: tuple[Unverified, ...] = ()
    unread: tuple[Unread, ...] = ()
