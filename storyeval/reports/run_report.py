"""A run's report: one HTML file, drawn from the stored documents alone."""

from storyeval.reports.authorship import authorship_page
from storyeval.reports.comparison import comparison_view
from storyeval.reports.episodes import episodes_page
from storyeval.reports.findings import findings_view
from storyeval.reports.leaderboards import leaderboard_views, main_boards
from storyeval.reports.page import render
from storyeval.reports.scores import score_view
from storyeval.reports.summary import summarise
from storyeval.reports.validation import validation_view
from storyeval.runs.folder import Document, StoredRun


def run_report(run: StoredRun) -> str:
    for stage, page in {"gym": episodes_page, "authorship": authorship_page}.items():
        if stage in run.documents:
            return page(run.documents[stage])
    texts = {story["id"]: story["text"] for story in run.stories}
    documents = run.documents
    ranked = [row["system"] for _, board in main_boards(run) for row in board["systems"]]
    views: Document = {"leaderboards": leaderboard_views(run)}
    if "compare" in documents:
        views["compare"] = comparison_view(documents["compare"], documents.get("check"))
    if "validate" in documents:
        views["validate"] = validation_view(documents["validate"])
    if "score" in documents:
        views["score"] = score_view(documents["score"], texts, list(dict.fromkeys(ranked)))
    if "check" in documents:
        views["check"] = findings_view(documents["check"], texts)
    return render("report", run=run, summary=summarise(run), views=views)
