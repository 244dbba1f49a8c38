"""The findings page, and the part of a run's report that comes from `check`."""

import re
from collections.abc import Mapping

from storyeval.continuity.findings import Coverage
from storyeval.continuity.result import CheckResult
from storyeval.core.records import NotedRecord
from storyeval.reports.page import render
from storyeval.runs.folder import Document

MAX_LISTED = 200
"""The most findings that a run's report lists. Its story pages have them all."""

_CONTEXT_CHARACTERS = 110
_MAX_QUOTE_CHARACTERS = 420
_BLANK_LINE = re.compile(r"\n\s*\n")
# Some scripts have no spaces, so a cut moves to one only if that is near.
_FIRST_WORD, _LAST_WORD = re.compile(r"\A\S{0,30}\s"), re.compile(r"\s\S{0,30}\Z")
_FOLDERS = re.compile(r"\A.*?(?=[^/\\]*(?:\.\w+, |:\d+\Z))", re.DOTALL)
_CHECK_FLAG = re.compile(r"(?<=\s)--(model|method)\b")


def findings_page(check: CheckResult) -> str:
    """One self-contained page. A single story also gets a map of its findings, and its bible."""
    texts = {each.id: each.story.text for each in check.stories}
    story = check.stories[0] if len(check.stories) == 1 else None
    document = check.to_dict()
    return render(
        "findings_page",
        check=check,
        found=_listing(document, "findings", texts),
        claims=_listing(document, "unverified", texts),
        gone=_listing(document, "gone"),
        story=story,
        length=len(texts[story.id]) if story else None,
        bible=check.stories[0].bible,
        place_of=place_of,
    )


def continuity_view(document: Document, texts: Mapping[str, str]) -> Document:
    """The most confident findings come first, since few readers get to the last."""
    found = _listing(document, "findings", texts)
    found.sort(key=lambda each: -each["confidence"])
    all_notes = NotedRecord.model_validate(document).notes
    # With nothing found, that rank orders the systems by length alone.
    notes = [note for note in all_notes if found or note.code != "group_relative_rank"]
    return document | {
        "summary": _with_run_flags(document["summary"]),
        "notes": [note.with_text(_with_run_flags(note)) for note in notes],
        "found": found[:MAX_LISTED],
        "count": len(found),
        "claims": _listing(document, "unverified", texts),
    }


def _with_run_flags(text: str) -> str:
    return _CHECK_FLAG.sub(r"--check-\1", text)


def is_fully_checked(story: Document) -> bool:
    """A story read in part, or with claims left open, would pass for a cleaner one."""
    return story["read_share"] == 1 and not story["unverified"]


def known_share(check: Document) -> str:
    """So that a rate of findings is not published as a rate of errors."""
    coverage = check["coverage"]
    return "" if coverage["recall"] is None else f"; {Coverage(**coverage).describe_recall()}"


def _listing(check: Document, key: str, texts: Mapping[str, str] | None = None) -> list[Document]:
    return [
        shown_finding(each, story["id"], texts[story["id"]] if texts else None)
        for story in check["stories"]
        for each in story[key] or ()
    ]


def shown_finding(finding: Document, story_id: str, text: str | None) -> Document:
    """A finding as pages show it. Without the story's text, its passages have no context."""
    passages = [
        {key: each.get(key) for key in ("start", "end", "scene")}
        | {"place": place_of(each, story_id), "before": "", "quote": each["quote"], "after": ""}
        | ({} if text is None else in_context(text, each))
        for each in finding["evidence"]
    ]
    kept = ("id", "message", "kind", "confidence", "canon", "status")
    return {key: finding.get(key) for key in kept} | {"story": story_id, "passages": passages}


def place_of(evidence: Document, story_id: str | None = None) -> str:
    """Its line, or its place in a file of its own. A page is shared, so it names no folder."""
    where, line = evidence.get("where"), evidence["line"]
    if where is None or where == f"{story_id}:{line}":
        return f"line {line}"
    return _FOLDERS.sub("", where, count=1)


def in_context(text: str, evidence: Document) -> dict[str, str]:
    """A quote and the words around it, as far as a blank line. A very long quote is shortened."""
    start, end = evidence["start"], evidence["end"]
    quote, after = text[start:end], _after(text, end)
    if len(quote) > _MAX_QUOTE_CHARACTERS:
        quote, after = _LAST_WORD.sub("", quote[:_MAX_QUOTE_CHARACTERS]), " …"
    return {"before": _before(text, start), "quote": quote, "after": after}


def _before(text: str, start: int) -> str:
    *earlier, context = _BLANK_LINE.split(text[max(0, start - _CONTEXT_CHARACTERS) : start])
    return (
        context if earlier or start <= _CONTEXT_CHARACTERS else "… " + _FIRST_WORD.sub("", context)
    )


def _after(text: str, end: int) -> str:
    context, *later = _BLANK_LINE.split(text[end : end + _CONTEXT_CHARACTERS])
    return (
        context
        if later or end + _CONTEXT_CHARACTERS >= len(text)
        else _LAST_WORD.sub("", context) + " …"
    )
