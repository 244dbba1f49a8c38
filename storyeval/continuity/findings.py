"""A contradiction, in the form that both tiers report.

What a tier looks for and how much of it it finds, so that no findings is not "no errors".
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from storyeval.continuity.graph.facts import Evidence
from storyeval.core.signature import digest
from storyeval.text.words import words


@dataclass(frozen=True, slots=True)
class Coverage:
    """The figures are the first row of the table on each tier's page of the manual."""

    tier: str
    looks_for: tuple[str, ...]
    cannot_see: tuple[str, ...]
    precision: float | None
    recall: float | None
    """The share of all known errors that the tier found; None until it has been measured."""
    recall_stated: float | None
    """The same, for planted errors in which the text gives both values outright."""


KINDS = (
    *("name", "age", "appearance", "kinship", "occupation", "life_status", "object", "possession"),
    *("place", "date_time", "quantity", "knowledge", "ability", "event", "world_rule"),
)


@dataclass(frozen=True, slots=True)
class Finding:
    """`entity` is a name for people to read. `evidence` has the earlier passage first."""

    id: str
    kind: str
    entity: str
    message: str
    confidence: float
    evidence: tuple[Evidence, ...]

    @classmethod
    def of(
        cls,
        kind: str,
        entity: str,
        message: str,
        confidence: float,
        passages: tuple[Evidence, Evidence],
        *,
        about: Iterable[str],
    ) -> "Finding":
        """`about` says which conflict this is, in any order: its entity, attribute and values.

        The id is made from that alone, so it survives edits elsewhere and a renamed file, and
        each repeat of the conflict has the same one.
        """
        conflict = sorted(" ".join(words(part)) for part in about)
        evidence = tuple(sorted(passages))
        return cls(
            digest([kind, conflict], 10), kind, entity, message, round(confidence, 2), evidence
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
            "entity": self.entity,
            "message": self.message,
            "confidence": self.confidence,
            "evidence": [passage.to_dict() for passage in self.evidence],
        }


def distinct(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The surest finding for each conflict and for each pair of passages, in the story's order."""
    kept: dict[str, Finding] = {}
    pairs = set()
    for finding in sorted(findings, key=lambda each: (-each.confidence, _position(each))):
        pair = (finding.kind, *finding.evidence[:2])
        if finding.id not in kept and pair not in pairs:
            kept[finding.id] = finding
            pairs.add(pair)
    return tuple(sorted(kept.values(), key=_position))


def _position(finding: Finding) -> tuple[int, int, str]:
    return finding.evidence[1].start, -finding.evidence[0].start, finding.id
