"""What each tier gives: the contradictions that it finds, and a statement of its coverage."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from storyeval.continuity.graph.facts import Evidence
from storyeval.core.signature import digest
from storyeval.text.words import words

KINDS = (
    *("name", "age", "appearance", "kinship", "occupation", "life_status", "object", "possession"),
    *("place", "date_time", "quantity", "knowledge", "ability", "event", "world_rule"),
)


@dataclass(frozen=True, slots=True)
class Finding:
    """A contradiction. `entity` is a display name. `evidence` has the earlier passage first."""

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
    """The most confident finding for each conflict and each pair of passages, in story order."""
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


@dataclass(frozen=True, slots=True)
class Coverage:
    """What a tier looks for, and its precision and recall on the benchmark."""

    tier: str
    looks_for: tuple[str, ...]
    cannot_see: tuple[str, ...]
    precision: float | None
    recall: float | None
    """The share of all known errors that the tier found; None until it has been measured."""
    recall_stated: float | None
    """The same, for planted errors in which the text gives both values outright."""

    def describe_recall(self) -> str:
        """A clause to go with any count of findings, so that it is not read as one of errors."""
        if self.recall is None:
            return "the share of known errors that it finds has not been measured"
        who = "it" if self.tier == "offline" else "this method, with a strong model,"
        return f"on a model-labelled benchmark {who} found {self.recall:.0%} of known errors"
