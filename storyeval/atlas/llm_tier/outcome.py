"""What a model's examination of one story came to."""

from dataclasses import asdict, dataclass
from typing import Any

from storyeval.atlas.findings import Finding
from storyeval.atlas.llm_tier.parts import Part
from storyeval.atlas.world import World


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
    def of(cls, part: Part, reading: str, reason: str) -> "Unread":
        first, last = part.scenes[0], part.scenes[-1]
        return cls(first.start, last.end, first.number, last.number, reading, reason)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Unverified:
    """A claim on which no verdict came. It is no finding, and counts in no figure."""

    claim: Finding
    reason: str


@dataclass(frozen=True, slots=True)
class Audit:
    """What became of the claims, and of the earlier facts that were called up."""

    parts: int
    proposed: int
    voided: int
    """Malformed, or with a quote that is not in the text."""
    heard: int = 0
    """Sent for verification, once repeats had been merged."""
    facts_recalled: int = 0
    facts_left_out: int = 0


@dataclass(frozen=True, slots=True)
class Examination:
    """`read_share` weighs each reading by its words, so one failed reading of three leaves 2/3."""

    world: World
    findings: tuple[Finding, ...]
    read_share: float
    audit: Audit
    unverified: tuple[Unverified, ...] = ()
    unread: tuple[Unread, ...] = ()
