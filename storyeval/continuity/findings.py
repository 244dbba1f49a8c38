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
    """A likely error. `entity` is a display name. `evidence` has the earlier passage first."""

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
    """What a tier looks for, how often it is wrong, and how much it misses. None is unmeasured."""

    tier: str
    looks_for: tuple[str, ...]
    cannot_see: tuple[str, ...]
    precision: float | None
    """The share of real findings: offline in unedited stories, otherwise among planted errors."""
    recall: float | None
    """The share of all known errors that it found."""
    recall_stated: float | None
    """The same, for planted errors in which the text gives both values outright."""
    findings_judged: int | None = None
    """How many findings `precision` rests on."""
    measured_with: str | None = None
    """The model behind these figures, if it was not a strong one."""

    @property
    def is_by_rules(self) -> bool:
        """Only the rules make its findings, and nothing verifies them."""
        return self.tier in ("offline", "passages")

    @property
    def why_unrated(self) -> str | None:
        """Why this tier's findings give systems no rate or rank; None if they do."""
        if not self.is_by_rules:
            return None
        check = "The offline check" if self.tier == "offline" else "The passages method"
        return (
            f"{check} finds too few of a story's errors to rate or rank systems by. "
            "A check by a strong model gives rates."
        )

    def describe(self) -> str:
        """What to say wherever findings are shown, so that they are not read as errors."""
        is_offline = self.tier == "offline"
        measured, unknown = [], []
        # A stored offline check with no count has a precision on planted errors, which flatters it.
        if self.precision is not None and (self.findings_judged or not is_offline):
            number = f"{self.findings_judged:,} " if self.findings_judged else ""
            where = "unedited stories" if is_offline else "stories with planted errors"
            measured.append(
                f"{1 - self.precision:.0%} of its {number}findings in {where} were false"
            )
        else:
            unknown.append("How often its findings are false has not been measured.")
        if self.recall is not None:
            measured.append(f"it missed {1 - self.recall:.0%} of known errors")
        else:
            unknown.append("The share of known errors that it misses has not been measured.")
        model = "" if is_offline else f" with {self.measured_with or 'a strong model'}"
        tested = f"In model-labelled tests of this check{model}, {', and '.join(measured)}."
        return " ".join([tested, *unknown] if measured else unknown)
