"""Finding the answer in a reply's text."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from storyeval.core.reasoning import final_answer, find_reasoning
from storyeval.llm.messages import encodable

_JSON_STARTS = re.compile(r"""(?:\[\s*)?\{\s*(?:["'“}]|\w+\s*:)""")
# An escaped quote opens no string, or an unclosed one would be scanned again from each.
_STRING = r'(?<!\\)"(?:[^"\\]|\\.)*+"'
_STRING_OR_BRACKET = re.compile(rf"{_STRING}|[\[\]{{}}]", re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])", re.DOTALL)


def without_thinking(text: str) -> str:
    """The answer that follows any reasoning; empty if the reasoning never ends."""
    # A judge's reason may mention a mark, as it stands in a story that leaks its reasoning.
    for block in list(json_blocks(text))[-1:] if find_reasoning(text) else ():
        with suppress(ValueError):
            block.value()
            return final_answer(text, verbatim=range(block.start, block.end))
    return final_answer(text)


@dataclass(frozen=True, slots=True)
class JsonBlock:
    """A part of a reply that starts like JSON. It may be malformed."""

    start: int
    end: int
    source: str

    def value(self) -> Any:
        """Strictly if possible; else allowing raw line ends, trailing commas and \\'."""
        repaired = _STRING_OR_LAST_COMMA.sub(lambda match: match[1] or "", self.source)
        problem = "it is nested too deeply"
        for text, strict in ((self.source, True), (re.sub(r"(?<!\\)\\'", "'", repaired), False)):
            try:
                value = json.loads(text, strict=strict)
                return json.loads(encodable(json.dumps(value, ensure_ascii=False)))
            except json.JSONDecodeError as error:
                problem = error.msg
            except RecursionError:
                break
        raise ValueError(f"the JSON is malformed ({problem})")


def json_blocks(text: str) -> Iterator[JsonBlock]:
    """Each outermost object or list of objects. One that never closes runs to the end."""
    position = 0
    while opening := _JSON_STARTS.search(text, position):
        depth, position = 0, len(text)
        for mark in _STRING_OR_BRACKET.finditer(text, opening.start()):
            depth += (mark[0] in ("[", "{")) - (mark[0] in ("]", "}"))
            if depth == 0:
                position = mark.end()
                break
        yield JsonBlock(opening.start(), position, text[opening.start() : position])


def final_json(text: str) -> Any:
    """The last JSON in a reply. If that is broken, no earlier one stands in: ValueError."""
    blocks = list(json_blocks(text))
    if not blocks:
        raise ValueError("it holds no JSON object")
    return blocks[-1].value()
