"""Comparing a draft's findings with those of an earlier draft."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from storyeval.core import InputError, Result, listed
from storyeval.corpus.decoding import read_text
from storyeval.llm.documents import first_problems
from storyeval.pipeline.checks.records import CheckedStory, Document
from storyeval.text.words import words

FORMAT = 1


class _Passage(BaseModel):
    quote: str
    line: int
    scene: int


class _Canon(BaseModel):
    where: str
    line: int
    quote: str


class _Claim(BaseModel):
    id: str
    kind: str
    entity: str
    evidence: list[_Passage] = Field(min_length=1)


class _Finding(_Claim):
    message: str
    confidence: float
    canon: _Canon | None = None


class _Story(BaseModel):
    id: str
    findings: list[_Finding] | None
    read_share: float = 1
    unverified: list[_Claim] = []


class _Saved(BaseModel):
    stories: list[_Story]


def saved_result(since: Any) -> Document | None:
    """The document, if `since` is an earlier result; None if it is a draft still to be checked."""
    document = since.to_dict() if isinstance(since, Result) else since
    is_file = isinstance(since, str | os.PathLike) and Path(since).suffix.lower() == ".json"
    if is_file:
        try:
            document = json.loads(read_text(Path(since))[0])
        except (ValueError, RecursionError):
            return None
    if not (isinstance(document, Mapping) and {"stories", "failures"} <= document.keys()):
        return None
    name = since if is_file else "The earlier result"
    if document.get("format", FORMAT) != FORMAT:
        raise InputError(f"{name}: its format is not {FORMAT}. Upgrade storyeval.")
    try:
        _Saved.model_validate(document)
    except ValidationError as error:
        raise InputError(
            f"{name}: this is not the output of check --json ({first_problems(error, 1)}). "
            "Give that, or the earlier draft itself."
        ) from None
    return dict(document)


def compared(
    stories: Sequence[CheckedStory], earlier: Sequence[Document], notes: list[str]
) -> list[CheckedStory]:
    """Stories pair up by id, and a lone story with a lone story, since drafts get renamed."""
    by_id = {row["id"]: row for row in earlier}
    if len(stories) == len(earlier) == 1:
        by_id = {stories[0].story.id: earlier[0]}
    unpaired = [
        each.story.id
        for each in stories
        if each.findings is not None and by_id.get(each.story.id, {}).get("findings") is None
    ]
    if unpaired:
        notes.append(f"No earlier draft of {listed(unpaired)} was read, so nothing is compared.")
    rows = [by_id.get(each.story.id, {}) for each in stories]
    if partly := [row["id"] for row in rows if 0 < row.get("read_share", 1) < 1]:
        notes.append(
            f"Warning: the earlier draft of {listed(partly)} was read only in part, "
            "so a finding marked new may have been there."
        )
    return [_compared(each, row) for each, row in zip(stories, rows, strict=True)]


def _compared(checked: CheckedStory, earlier: Document) -> CheckedStory:
    old = earlier.get("findings")
    if old is None or checked.findings is None:
        return checked
    known = [*old, *earlier.get("unverified", ())]
    still_there = frozenset(
        each.id for each in checked.findings if any(_same(each.to_dict(), o) for o in known)
    )
    # What is now doubtful, ignored or unverified has not gone, nor has what was not read again.
    claims = [each.claim for each in checked.unverified]
    present = [
        f.to_dict() for f in (*checked.findings, *checked.doubtful, *checked.ignored, *claims)
    ]
    gone = tuple(
        each | {"status": "gone"} for each in old if not any(_same(now, each) for now in present)
    )
    return replace(checked, still_there=still_there, gone=gone if checked.read_share == 1 else None)


def _same(now: Document, before: Document) -> bool:
    """A model may quote a slip differently in two runs, so one shared passage can be enough."""
    if now["id"] == before["id"]:
        return True
    ours, theirs = ([words(p["quote"]) for p in each["evidence"][:2]] for each in (now, before))
    if ours == theirs:
        return True
    subjects = {(each["kind"], each["entity"].casefold()) for each in (now, before)}
    return len(subjects) == 1 and ours[-1] == theirs[-1]
