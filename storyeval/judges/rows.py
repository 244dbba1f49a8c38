"""The rows of a judge's tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from storyeval.core.signature import digest
from storyeval.judges.passages import Passage, Subject
from storyeval.judges.rubric import Rubric
from storyeval.text.locate import locate

Row = dict[str, Any]


@dataclass(slots=True)
class Rows:
    ratings: list[Row] = field(default_factory=list)
    votes: list[Row] = field(default_factory=list)
    criticisms: list[Row] = field(default_factory=list)


def rating_row(subject: Subject, criterion: str, score: float | None = None) -> Row:
    story = subject.story
    return {
        "story_id": story.id,
        "system": story.system,
        "prompt_id": story.prompt_id,
        "criterion": criterion,
        "score": score,
        "words": subject.words,
    }


def vote_row(left: Subject, right: Subject, criterion: str, winner: str | None = None) -> Row:
    """`left` was shown first."""
    sides = sorted([subject.story.id, subject.story.system] for subject in (left, right))
    return {
        "left": left.story.system,
        "right": right.story.system,
        "winner": winner,
        "prompt_id": left.story.prompt_id,
        "criterion": criterion,
        "left_id": left.story.id,
        "right_id": right.story.id,
        "winner_id": {"left": left.story.id, "right": right.story.id}.get(winner or ""),
        "left_words": left.words,
        "right_words": right.words,
        # The letter keeps spreadsheets from reading a hash such as 12e34 as a number.
        "pair_id": f"v{digest([left.story.prompt_id, sides])}",
    }


def blank_rows(rubric: Rubric, subjects: Sequence[Subject]) -> Rows:
    """The rows that a verdict on these stories would have had, with no label."""
    names = [criterion.name for criterion in rubric.asked(any(s.story.prompt for s in subjects))]
    if rubric.kind != "pairwise":
        return Rows([rating_row(subject, name) for subject in subjects for name in names])
    first, second = subjects
    orders = (first, second), (second, first)
    return Rows(votes=[vote_row(*order, name) for name in names for order in orders])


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


def coverage(subject: Subject, passages: Sequence[Passage]) -> Row:
    read = sum(passage.words for passage in passages)
    return {"parts": len(passages), "read_share": min(1.0, read / max(subject.words, 1))}
