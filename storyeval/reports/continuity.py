"""The findings page, and the part of a run's report that comes from `check`.

A quoted passage as a page shows it: with the words around it, and where it stands.
"""

import re
from collections.abc import Mapping

from storyeval.reports.page import render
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


MAX_LISTED = 200
"""Of findings in a run's report, whose story pages hold them all."""

_CHECK_FLAG = re.compile(r"(?<=\s)--(model|method)\b")


def is_fully_checked(story: Document) -> bool:
    """A story read in part, or with claims left open, would pass for a cleaner one."""
    return story["read_share"] == 1 and not story["unverified"]


def continuity_view(check: Document, texts: Mapping[str, str]) -> Document:
    """The surest findings come first, since few readers get to the last."""
    found = sorted(_listing(check, "findings", texts), key=lambda each: -each["confidence"])
    claims = _listing(check, "unverified", texts)
    # With nothing found, that rank orders the systems by length alone.
    notes = [note for note in check["notes"] if found or "Group Relative Rank" not in note]
    summary, *notes = (_CHECK_FLAG.sub(r"--check-\1", each) for each in (check["summary"], *notes))
    listings = {"found": found[:MAX_LISTED], "count": len(found), "claims": claims}
    return check | listings | {"summary": summary, "notes": notes}


def known_share(check: Document) -> str:
    """So that a rate of findings is not published as a rate of errors."""
    if (recall := check["coverage"]["recall"]) is None:
        return ""
    who = "it" if check["coverage"]["tier"] == "offline" else "it, with a strong model,"
    return f"; on a model-labelled benchmark {who} found {recall:.0%} of known errors"


def findings_page(
    check: Document, texts: Mapping[str, str], headline: str, bible: Document | None
) -> str:
    """One self-contained page. A lone story also gets a map of its findings, and its bible."""
    stories = check["stories"]
    story = stories[0] if len(stories) == 1 else None
    return render(
        "findings_page",
        check=check,
        found=_listing(check, "findings", texts),
        claims=_listing(check, "unverified", texts),
        gone=_listing(check, "gone"),
        story=story,
        length=len(texts[story["id"]]) if story else None,
        headline=headline,
        bible=bible,
        place_of=place_of,
    )


def shown_finding(finding: Document, story_id: str, text: str | None) -> Document:
    """Its passages in their context, which a finding of an earlier draft has lost."""
    passages = [
        {key: each.get(key) for key in ("start", "end", "scene")}
        | {"place": place_of(each, story_id), "before": "", "quote": each["quote"], "after": ""}
        | ({} if text is None else in_context(text, each))
        for each in finding["evidence"]
    ]
    kept = ("id", "message", "kind", "confidence", "canon", "status")
    return {key: finding.get(key) for key in kept} | {"story": story_id, "passages": passages}


def _listing(check: Document, key: str, texts: Mapping[str, str] | None = None) -> list[Document]:
    return [
        shown_finding(each, story["id"], texts[story["id"]] if texts else None)
        for story in check["stories"]
        for each in story[key] or ()
    ]
