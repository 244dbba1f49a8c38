"""A run's report: one HTML file, drawn from the stored documents alone."""

import base64
from collections.abc import Iterator

from storyeval.reports.authorship import stored_authorship_page
from storyeval.reports.comparison import comparison_view
from storyeval.reports.continuity import continuity_view
from storyeval.reports.gym import stored_episodes_page
from storyeval.reports.methods import methods_paragraph
from storyeval.reports.page import render
from storyeval.reports.ranking import main_boards, quality_view
from storyeval.reports.scores import score_view
from storyeval.reports.stories import story_list
from storyeval.reports.summary import summarise
from storyeval.reports.table_formats import FORMATS
from storyeval.reports.tables import main_table
from storyeval.reports.validation import validation_view
from storyeval.runs.folder import Document, StoredRun

_ASSETS = ("story.css", "story_figures.js", "story_page.js", "story_list.js")
_OWN_PAGES = {"gym": stored_episodes_page, "authorship": stored_authorship_page}


def run_report(run: StoredRun, *, all_texts: bool = False) -> str:
    for stage, page in _OWN_PAGES.items():
        if stage in run.documents:
            return page(run.documents[stage])
    texts = {story["id"]: story["text"] for story in run.stories}
    documents = run.documents
    ranked = [row["system"] for _, board in main_boards(run) for row in board["systems"]]
    views: Document = {"quality": quality_view(run)}
    if "compare" in documents:
        views["compare"] = comparison_view(documents["compare"], documents.get("check"))
    if "validate" in documents:
        views["validate"] = validation_view(documents["validate"])
    if "score" in documents:
        views["score"] = score_view(documents["score"], texts, list(dict.fromkeys(ranked)))
    if "check" in documents:
        views["check"] = continuity_view(documents["check"], texts)
    views |= {"stories": story_list(run, all_texts=all_texts), "unread": _unread(run)}
    methods = methods_paragraph(run)
    return render(
        "report",
        assets=_ASSETS,
        run=run,
        summary=summarise(run),
        views=views,
        methods=methods,
        downloads=list(_downloads(run, methods)),
    )


def _unread(run: StoredRun) -> dict[tuple[str, str], float]:
    """The share read, by story and stage, wherever it is less than all."""
    judge = run.documents.get("judge", {})
    rows = [(row["id"], "check", row) for row in run.documents.get("check", {}).get("stories", ())]
    rows += [(row["story_id"], "judge", row) for row in judge.get("ratings", ())]
    shares = (((name, stage), row.get("read_share")) for name, stage, row in rows)
    return {place: share for place, share in shares if share is not None and share < 1}


def _downloads(run: StoredRun, methods: str) -> Iterator[tuple[str, str, str]]:
    for name, form in FORMATS.items():
        text = form.write(main_table(run, every=name == "csv"), methods)
        encoded = base64.b64encode(text.encode(errors="replace")).decode("ascii")
        yield form.title, f"systems{form.suffix}", f"data:text/plain;charset=utf-8;base64,{encoded}"
