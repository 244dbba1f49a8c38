"""The requests of each step, from the wording in prompts.toml."""

from functools import cache
from typing import Any

from storyeval.continuity.findings import KINDS
from storyeval.continuity.llm.parts import StoryPart
from storyeval.core.resources import packaged_toml
from storyeval.llm import Message, fenced, fill


@cache
def wording() -> dict[str, Any]:
    return packaged_toml("storyeval.continuity.llm", "prompts.toml")


def ledger(part: StoryPart) -> list[Message]:
    return _request(part, _task("ledger"))


def canon(part: StoryPart, notes: str) -> list[Message]:
    return _request(part, _task("canon", notes=fenced("notes", notes)))


def review(part: StoryPart, claims: str, notes: str) -> list[Message]:
    judge = _task("review_claims" if claims else "no_claims", claims=fenced("claims", claims))
    recall = _task("review_notes", notes=fenced("notes", notes)) if notes else ""
    return _request(part, _task("review", claims=judge, notes=recall))


def verify(claims: str) -> list[Message]:
    return _request(None, _task("verify", claims=fenced("claims", claims)))


def direct(part: StoryPart) -> list[Message]:
    return _request(part, _task("direct"))


def passage(part: StoryPart) -> list[Message]:
    task = fill(wording()["passage"], attributes=", ".join(wording()["passage_attributes"]))
    return [
        {"role": "system", "content": task},
        {"role": "user", "content": fenced("story", part.text)},
    ]


def _task(name: str, **values: str) -> str:
    words = wording()
    shared = {key: words[key] for key in ("quoting", "conflict", "verdict", "verdicts")}
    shared["kinds"] = fill(words["kinds"], kinds=", ".join(KINDS))
    shared["judging"] = fill(words["judging"], **shared)
    return fill(words[name], **shared, **values)


def _request(part: StoryPart | None, task: str) -> list[Message]:
    pieces = [task]
    if part is not None:
        which = wording()["whole" if part.count == 1 else "part"]
        pieces[:0] = fenced("story", part.text), fill(which, number=part.number, count=part.count)
    return [
        {"role": "system", "content": wording()["system"]},
        {"role": "user", "content": "\n\n".join(pieces)},
    ]
