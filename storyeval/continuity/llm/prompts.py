"""The requests of each step, from the wording in prompts.toml."""

from functools import cache
from typing import Any

from storyeval.continuity.findings import KINDS
from storyeval.continuity.graph.schema import RELATIONS, NodeType
from storyeval.continuity.llm.parts import StoryPart
from storyeval.core.resources import packaged_toml
from storyeval.llm import Message, fenced, fill

LENSES = ("staging", "retelling")


@cache
def wording() -> dict[str, Any]:
    return packaged_toml("storyeval.continuity.llm", "prompts.toml")


def ledger(part: StoryPart) -> list[Message]:
    types, relations = ", ".join(NodeType), ", ".join(RELATIONS)
    return _request(part, _task("ledger", types=types, relations=relations))


def reading(part: StoryPart, lens: str) -> list[Message]:
    return _request(part, _task("reading", lens=wording()["lenses"][lens]))


def recall(part: StoryPart, notes: str, *, is_canon: bool) -> list[Message]:
    source = wording()["from_canon" if is_canon else "from_earlier"]
    return _request(part, _task("recall", source=source, notes=fenced("notes", notes)))


def verify(part: StoryPart | None, claims: str) -> list[Message]:
    """With no part, the claims carry their own excerpts."""
    shown = "" if part else wording()["excerpts"]
    return _request(part, _task("verify", shown=shown, claims=fenced("claims", claims)))


def direct(part: StoryPart) -> list[Message]:
    return _request(part, _task("direct"))


def _task(name: str, **values: str) -> str:
    words, kinds = wording(), ", ".join(KINDS)
    shared = {key: words[key] for key in ("quoting", "conflict", "proposing")}
    shared |= {"kinds": fill(words["kinds"], kinds=kinds), "kind_names": kinds}
    return fill(words[name], **shared, **values).strip()


def _request(part: StoryPart | None, task: str) -> list[Message]:
    pieces = [task]
    if part is not None:
        which = wording()["whole" if part.count == 1 else "part"]
        pieces[:0] = fenced("story", part.text), fill(which, number=part.number, count=part.count)
    return [
        {"role": "system", "content": wording()["system"]},
        {"role": "user", "content": "\n\n".join(pieces)},
    ]
