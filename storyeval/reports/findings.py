"""The findings page, and the part of a run's report that comes from `check`."""

from collections.abc import Mapping

from storyeval.reports.page import render
from storyeval.reports.passages import in_context
from storyeval.runs.folder import Document


def findings_view(check: Document, texts: Mapping[str, str]) -> Document:
    """The document, with each finding's passages set in their context."""

    def listing(key: str) -> list[Document]:
        return [
            story | {key: [_with_passages(each, texts[story["id"]]) for each in story[key]]}
            for story in check["stories"]
            if story.get(key)
        ]

    return check | {"flawed": listing("findings"), "open": listing("unverified")}


def findings_page(
    check: Document, texts: Mapping[str, str], headline: str, bible: Document | None
) -> str:
    """One self-contained page. A lone story also gets a map of its findings, and its bible."""
    stories = check["stories"]
    story = stories[0] if len(stories) == 1 else None
    return render(
        "findings_page",
        check=findings_view(check, texts),
        story=story,
        length=len(texts[story["id"]]) if story else None,
        headline=headline,
        bible=bible,
    )


def _with_passages(finding: Document, text: str) -> Document:
    passages = [each | {"shown": in_context(text, each)} for each in finding["evidence"]]
    return finding | {"evidence": passages}
