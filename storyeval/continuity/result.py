"""What `check` returns.

One story's outcome, whichever tier read it.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from storyeval.continuity.bible.writer import write_bible
from storyeval.continuity.findings import Coverage, Finding
from storyeval.continuity.llm.outcome import Audit, Unread, Unverified
from storyeval.continuity.places import Places
from storyeval.core import Failure, InputError, Result, Story, counted
from storyeval.core.files import write_text
from storyeval.corpus.paths import as_path
from storyeval.llm import Usage

if TYPE_CHECKING:
    import pandas as pd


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


_FINDING_COLUMNS = ("id", "kind", "entity", "message", "confidence", "status")
_SIDE_COLUMNS = ("earlier", "later", "earlier_where", "later_where")


@dataclass(frozen=True, repr=False)
class CheckResult(Result):
    """What `check` found. `to_frame()` lists the findings, and `to_dict()` holds everything.

    No findings is not a clean bill: see `complete`, `summary`, `notes` and `failures`.
    `systems` has a row of error rates for each system.
    """

    stories: tuple[CheckedStory, ...]
    failures: tuple[Failure, ...]
    signature: str
    min_confidence: float
    coverage: Coverage
    summary: str
    notes: tuple[str, ...]
    systems: tuple[Document, ...] = field(hash=False)
    pending: int = 0
    usage: Usage | None = None
    dry_run: bool = False

    def __repr__(self) -> str:
        return f"<CheckResult: {self.describe()}>"

    @property
    def complete(self) -> bool:
        """Whether every story was read whole, and every claim verified."""
        return all(each.is_complete for each in self.stories)

    def describe(self) -> str:
        """The count of findings, in a line."""
        read = [each for each in self.stories if each.findings is not None]
        if not read:
            return "No story was read"
        count = sum(len(each.findings or ()) for each in read)
        line = f"{counted(count, 'finding')} in {counted(len(read), 'story')}"
        if gaps := "; ".join(self._gaps(read)):
            line += f" ({gaps})"
        if drafts := [each for each in read if each.still_there is not None]:
            old = sum(len(each.still_there or ()) for each in drafts)
            line += (
                f": {sum(len(e.findings or ()) for e in drafts) - old:,} new, {old:,} still there"
            )
            if all(each.gone is not None for each in drafts):
                line += f", {sum(len(each.gone or ()) for each in drafts):,} gone"
        return line

    def _gaps(self, read: Sequence[CheckedStory]) -> Iterator[str]:
        """Whatever keeps a low count from meaning a clean story."""
        if unread := len(self.stories) - len(read):
            yield f"{unread:,} more not read"
        if partly := sum(each.read_share < 1 for each in read):
            yield "read only in part" if len(read) == 1 else f"{partly:,} read only in part"
        if unverified := sum(len(each.unverified) for each in read):
            yield f"{counted(unverified, 'claim')} not verified"

    def to_dict(self) -> Document:
        return {
            "format": FORMAT,
            "signature": self.signature,
            "complete": self.complete,
            "summary": self.summary,
            "notes": list(self.notes),
            "coverage": asdict(self.coverage),
            "min_confidence": self.min_confidence,
            "stories": [story.to_dict() for story in self.stories],
            "systems": list(self.systems),
            "usage": self.usage and self.usage.to_dict(),
            "failures": [failure.to_dict() for failure in self.failures],
            "pending": self.pending,
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each finding, with its two passages and where they stand."""
        import pandas as pd

        rows = []
        for story in (each.to_dict() for each in self.stories):
            for finding in story["findings"] or ():
                sides = sides_of(finding)[:2]
                passages = [side[key] for key in ("quote", "where") for side in sides]
                described = [finding[key] for key in _FINDING_COLUMNS]
                rows.append([story["id"], story["system"], *described, *passages])
        return pd.DataFrame(rows, columns=["story_id", "system", *_FINDING_COLUMNS, *_SIDE_COLUMNS])

    def _repr_html_(self) -> str:
        from html import escape

        said = " ".join([f"{self.describe()}.", self.summary, *self.notes])
        return f"<p>{escape(said)}</p>{super()._repr_html_()}"

    def write_page(self, path: str | os.PathLike[str]) -> None:
        """Write the findings to `path`, as one self-contained web page."""
        from storyeval.reports.continuity import findings_page

        check_page_path(as_path(path))
        texts = {each.story.id: each.story.text for each in self.stories}
        page = findings_page(self.to_dict(), texts, self.describe(), self.stories[0].bible)
        write_text(as_path(path), page)

    def write_bible(self, path: str | os.PathLike[str]) -> None:
        """Write the story's entities and facts to `path`, as Markdown or JSON.

        `bible=` reads it back. Only a bible that nobody has edited is ever replaced.
        """
        check_one_story(len(self.stories))
        if self.stories[0].bible is None:
            raise InputError(f"No facts were read from the story, so {path} was not written.")
        write_bible(as_path(path), self.stories[0].bible)


def sides_of(finding: Document) -> list[Document]:
    """Each has a `quote` and its `where`. Against a bible, the first side is the canon."""
    return [*filter(None, [finding.get("canon")]), *finding["evidence"]]


def check_page_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"{path}: name a file that ends in .html. For data, use --json.")


def check_one_story(count: int) -> None:
    if count != 1:
        raise InputError(
            f"A bible is of one story, and there are {count:,}. "
            "Name one, or add --chapters if they are the chapters of one book."
        )


FORMAT = 1
