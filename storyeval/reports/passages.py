"""A quoted passage as a page shows it: with the words around it, and where it stands."""

import re

from storyeval.runs.folder import Document

_CONTEXT = 110
_LONGEST = 420
_BLANK_LINE = re.compile(r"\n\s*\n")
# Some scripts have no spaces, so a cut moves to one only if that is near.
_FIRST_WORD, _LAST_WORD = re.compile(r"\A\S{0,30}\s"), re.compile(r"\s\S{0,30}\Z")
_FOLDERS = re.compile(r"\A.*?(?=[^/\\]*(?:\.\w+, |:\d+\Z))", re.DOTALL)


def in_context(text: str, evidence: Document) -> dict[str, str]:
    """Context stops at a blank line. A very long quote is shortened, and says so with dots."""
    start, end = evidence["start"], evidence["end"]
    quote, after = text[start:end], _after(text, end)
    if len(quote) > _LONGEST:
        quote, after = _LAST_WORD.sub("", quote[:_LONGEST]), " …"
    return {"before": _before(text, start), "quote": quote, "after": after}


def place_of(evidence: Document, story_id: str | None = None) -> str:
    """Its line, or its place in a file of its own. A page is shared, so it names no folder."""
    where, line = evidence.get("where"), evidence["line"]
    if where is None or where == f"{story_id}:{line}":
        return f"line {line}"
    return _FOLDERS.sub("", where, count=1)


def _before(text: str, start: int) -> str:
    *earlier, context = _BLANK_LINE.split(text[max(0, start - _CONTEXT) : start])
    return context if earlier or start <= _CONTEXT else "… " + _FIRST_WORD.sub("", context)


def _after(text: str, end: int) -> str:
    context, *later = _BLANK_LINE.split(text[end : end + _CONTEXT])
    return context if later or end + _CONTEXT >= len(text) else _LAST_WORD.sub("", context) + " …"
