"""One story's outcome, whichever tier read it."""

from dataclasses import asdict, dataclass, field
from typing import Any

from storyeval.atlas.findings import Finding
from storyeval.atlas.llm_tier.outcome import Audit, Unread, Unverified
from storyeval.atlas.places import Places
from storyeval.core import Story

Document = dict[str, Any]


@dataclass(frozen=True, slots=True)
class CheckedStory:
    """`findings` is None where nothing was read: that is not a clean story."""

    story: Story
    words: int
    scenes: int
    read_share: float = 0.0
    findings: tuple[Finding, ...] | None = None
    doubtful: tuple[Finding, ...] = ()
    ignored: tuple[Finding, ...] = ()
    unverified: tuple[Unverified, ...] = ()
    unread: tuple[Unread, ...] = ()
    audit: Audit | None = None
    is_english: bool = True
    bible: Document | None = field(default=None, repr=False)
    cast: Document | None = field(default=None, repr=False)
    still_there: frozenset[str] | None = None
    """With an earlier draft to compare: the ids of the findings that it had too."""
    gone: tuple[Document, ...] | None = None

    @property
    def is_complete(self) -> bool:
        """Short of this, few findings prove nothing, so it passes no gate and is in no rate."""
        return self.read_share == 1 and not self.unverified

    def status(self, finding: Finding) -> str | None:
        if self.still_there is None:
            return None
        return "still_there" if finding.id in self.still_there else "new"

    def to_dict(self) -> Document:
        places = Places(self.story)

        def cited(finding: Finding) -> Document:
            return finding.to_dict() | {"evidence": list(map(places.cited, finding.evidence))}

        found = [cited(each) | {"status": self.status(each)} for each in self.findings or ()]
        unverified = [
            cited(each.claim) | {"confidence": None, "reason": each.reason}
            for each in self.unverified
        ]
        return {
            "id": self.story.id,
            "system": self.story.system,
            "prompt_id": self.story.prompt_id,
            "words": self.words,
            "scenes": self.scenes,
            "read_share": self.read_share,
            "findings": None if self.findings is None else found,
            "doubtful": len(self.doubtful),
            "ignored": [each.id for each in self.ignored],
            "unverified": unverified,
            "unread": [each.to_dict() for each in self.unread],
            "gone": None if self.gone is None else list(self.gone),
            **(self.cast or {"cast": [], "ties": []}),
            "audit": self.audit and asdict(self.audit),
        }
