"""The parts of a page that come from `check`."""

from collections.abc import Mapping

from storyeval.reports.passages import in_context
from storyeval.runs.folder import Document


def findings_view(check: Document, texts: Mapping[str, str]) -> Document:
    """The document, with each finding's passages set in their context."""
    stories = [
        story
        | {"findings": [_with_passages(each, texts[story["id"]]) for each in story["findings"]]}
        for story in check["stories"]
        if story["findings"]
    ]
    return check | {"flawed": stories}


def _with_passages(finding: Document, text: str) -> Document:
    passages = [each | {"shown": in_context(text, each)} for each in finding["evidence"]]
    return finding | {"evidence": passages}
