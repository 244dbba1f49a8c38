"""A story, and the ways to point into its text."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from storyeval.core.files import shareable

SEGMENT_KINDS = ("scene", "chapter", "file", "author", "user", "boilerplate")
SKIPPED_KINDS = ("user", "boilerplate")

LINE_END = re.compile(r"\r\n|\r|\n")
INVISIBLE_CHARACTERS = "\xad\u2060\ufeff"
"""Soft hyphens and word joiners, which typesetting leaves inside words."""

_NOT_WRITTEN = "the story was not written"
_NO_WORDS = "the story has no words"
_EMPTY = "the story is empty"


def blames_story(reason: str) -> bool:
    """Whether a failure's reason is a `Story.unreadable`, which no second try would mend."""
    return reason.endswith((_NO_WORDS, _EMPTY)) or f"{_NOT_WRITTEN}: " in reason


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """Half-open code-point offsets into a story's unchanged text."""

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def line(self, text: str) -> int:
        """The line on which the span starts, counted from 1."""
        return len(LINE_END.findall(text, 0, self.start)) + 1

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True, slots=True)
class Segment:
    """A known part of a story; `kind` is one of SEGMENT_KINDS."""

    start: int
    end: int
    kind: str
    label: str = ""

    @property
    def title(self) -> str:
        """The label as it may be stored: a file's is its path."""
        return shareable(self.label) if self.kind == "file" else self.label


@dataclass(frozen=True, slots=True)
class Story:
    """One row of a corpus. `text` is the decoded input, unchanged, so that offsets hold."""

    id: str
    text: str = field(repr=False)
    system: str = "system"
    prompt_id: str | None = None
    prompt: str | None = field(default=None, repr=False)
    reference: str | None = field(default=None, repr=False)
    segments: tuple[Segment, ...] = field(default=(), repr=False)
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)
    path: str | None = field(default=None, repr=False)
    """The file that holds this story and nothing else, for `file:line` locations."""

    @property
    def prose(self) -> str:
        """What stages read: `text` with boilerplate and a user's turns blanked, offsets intact."""
        pieces, done = [], 0
        for start, end in sorted(
            (s.start, s.end) for s in self.segments if s.kind in SKIPPED_KINDS
        ):
            start, end = max(start, done), max(end, done)
            pieces += [self.text[done:start], re.sub(r"[^\r\n]", " ", self.text[start:end])]
            done = end
        return "".join([*pieces, self.text[done:]])

    @property
    def unreadable(self) -> str | None:
        """Why no stage can read this story, or None if they can."""
        prose = self.prose
        if any(map(str.isalnum, prose)):
            return None
        if error := self.extra.get("error"):
            return f"{_NOT_WRITTEN}: {error}"
        return _NO_WORDS if prose.strip() else _EMPTY

    def to_dict(self) -> dict[str, Any]:
        """The story as a row that loads back as the same story."""
        row = {
            "id": self.id,
            "system": self.system,
            "prompt_id": self.prompt_id,
            "prompt": self.prompt,
            "text": self.text,
            "reference": self.reference,
            "segments": [asdict(part) | {"label": part.title} for part in self.segments] or None,
        }
        filled = {name: value for name, value in row.items() if value is not None}
        return filled | {name: value for name, value in self.extra.items() if name not in row}
