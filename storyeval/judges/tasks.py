"""A task is the questions whose answers make one story's ratings, or one pair's votes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from storyeval.judges.passages import Passage, Reader
from storyeval.judges.questions import Question
from storyeval.llm import Reply
from storyeval.text.locate import locate

Row = dict[str, Any]


@dataclass(slots=True)
class Rows:
    ratings: list[Row] = field(default_factory=list)
    votes: list[Row] = field(default_factory=list)
    criticisms: list[Row] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Task(ABC):
    """It succeeds or fails whole: half a story's parts, or one order of a pair, is no verdict."""

    readers: tuple[Reader, ...]
    questions: tuple[Question, ...]

    @property
    def id(self) -> str:
        return " vs ".join(reader.story.id for reader in self.readers)

    @property
    def prompt_id(self) -> str | None:
        return self.readers[0].story.prompt_id

    @property
    def criteria(self) -> list[str]:
        return list(dict.fromkeys(c.name for each in self.questions for c in each.criteria))

    @abstractmethod
    def read(self, question: Question, reply: Reply) -> Any:
        """The answer to one question, or ValueError."""

    def salvage(self, replies: Sequence[str]) -> Rows:
        """The rows that can still be trusted when each question got an unusable reply."""
        return Rows()

    @abstractmethod
    def rows(self, answers: Sequence[Any]) -> Rows:
        """The rows that the answers to all its questions make."""

    @abstractmethod
    def blank_rows(self) -> Rows:
        """The same rows with no label, to stand for a failure."""


def rating_row(reader: Reader, criterion: str, score: float | None = None) -> Row:
    story = reader.story
    return {
        "story_id": story.id,
        "system": story.system,
        "prompt_id": story.prompt_id,
        "criterion": criterion,
        "score": score,
        "words": reader.words,
    }


def evidence_in(passage: Passage, quote: str) -> Row | None:
    """Where a judge's quote stands in the story, or None if it is not in what was shown."""
    text = passage.story.text
    span = locate(passage.story.prose, quote, passage.span) if quote else None
    if span is None:
        return None
    return {"start": span.start, "end": span.end, "line": span.line(text), "quote": span.of(text)}


def joined_reasons(reasons: Sequence[str]) -> str:
    if len(reasons) == 1:
        return reasons[0]
    return " ".join(f"({number}) {each}" for number, each in enumerate(reasons, start=1) if each)


def coverage(reader: Reader, passages: Sequence[Passage]) -> Row:
    read = sum(passage.words for passage in passages)
    return {"parts": len(passages), "read_share": min(1.0, read / max(reader.words, 1))}
