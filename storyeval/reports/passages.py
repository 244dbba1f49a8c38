"""A quoted passage with the words around it, as a page shows it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_CONTEXT = 110
_LONGEST = 420


@dataclass(frozen=True, slots=True)
class Passage:
    before: str
    quote: str
    after: str


def in_context(text: str, evidence: Mapping[str, Any]) -> Passage:
    """Context stops at a blank line. A very long quote is shortened, and says so with dots."""
    start, end = evidence["start"], evidence["end"]
    if end - start > _LONGEST:
        return Passage(
            _before(text, start), text[start : start + _LONGEST].rpartition(" ")[0], " …"
        )
    return Passage(_before(text, start), text[start:end], _after(text, end))


def _before(text: str, start: int) -> str:
    *earlier, context = re.split(r"\n\s*\n", text[max(0, start - _CONTEXT) : start])
    return context if earlier or start <= _CONTEXT else "… " + context.partition(" ")[2]


def _after(text: str, end: int) -> str:
    context, *later = re.split(r"\n\s*\n", text[end : end + _CONTEXT])
    return context if later or end + _CONTEXT >= len(text) else context.rpartition(" ")[0] + " …"
