"""The part of a report that comes from `judge` and `rank`.

Which of `rank`'s boards speak for a run.
"""

from collections import defaultdict
from typing import NamedTuple

from storyeval.core import listed
from storyeval.reports.plots import PlotPoint, interval_plot
from storyeval.runs.folder import Document, StoredRun


class Method(NamedTuple):
    measure: str
    label: str
    """What it is fitted to, in the singular."""


METHODS = {
    "bradley-terry": Method("Bradley-Terry log-strength", "vote"),
    "plackett-luce": Method("Plackett-Luce log-strength", "ranking"),
    "adjusted-mean": Method("Adjusted mean", "rating"),
}


def raters(run: StoredRun) -> dict[str, str]:
    """Whose labels each stage ranks."""
    judges = listed(run.documents.get("judge", {}).get("judges", ["the judge"]), 3)
    return {"rank_human": "people", "rank": judges}


def main_boards(run: StoredRun, control: str | None = None) -> list[tuple[str, Document]]:
    """Who ranked, and their board on the broadest criterion: one for each group of systems."""
    return [
        (rater, board)
        for stage, rater in raters(run).items()
        if (document := run.documents.get(stage))
        for board in document["boards"]
        if (board["criterion"], board["control"]) == (broadest_criterion(document), control)
    ]


def raw_boards(document: Document) -> list[Document]:
    """The broadest first."""
    broadest = broadest_criterion(document)
    raw = (board for board in document["boards"] if board["control"] is None)
    return sorted(raw, key=lambda board: board["criterion"] != broadest)


def broadest_criterion(document: Document) -> str | None:
    criteria = [board["criterion"] for board in document["boards"]]
    general = (name for name in criteria if name.casefold() in ("overall", "total"))
    return next(general, criteria[0] if criteria else None)


_LARGEST_MATRIX = 20


def quality_view(run: StoredRun) -> Document | None:
    rankings = [
        {
            "rater": rater,
            "boards": [_board_view(board, document, rater) for board in raw_boards(document)],
            "notes": document["notes"],
        }
        for stage, rater in raters(run).items()
        if (document := run.documents.get(stage))
    ]
    judge = run.documents.get("judge", {})
    means = judge_means(run)
    if not (rankings or means):
        return None
    # The warnings are at the top of the page.
    notes = [note for note in judge.get("notes", ()) if not note.startswith("Warning")]
    return {"rankings": rankings, "judge": raters(run)["rank"], "means": means, "notes": notes}


def judge_means(run: StoredRun) -> dict[str, dict[str, Document]]:
    """By criterion and system, where no leaderboard shows the verdicts, as with one system."""
    means: dict[str, dict[str, Document]] = defaultdict(dict)
    if "rank" not in run.documents:
        for row in run.documents.get("judge", {}).get("systems", ()):
            means[row["criterion"]][row["system"]] = row
    return dict(means)


def _board_view(board: Document, document: Document, rater: str) -> Document:
    rows, criterion = board["systems"], board["criterion"]
    beside: dict[str, Document] = defaultdict(dict)
    for other in document["boards"]:
        if other["control"] and other["criterion"] == criterion:
            beside[other["control"]] |= {row["system"]: row for row in other["systems"]}
    own = (criterion, board["group"])
    estimates = [PlotPoint(row["system"], row["strength"], row["low"], row["high"]) for row in rows]
    title = f"Strength on {criterion}, judged by {rater}"
    return board | {
        "is_main": criterion == broadest_criterion(document),
        "method": METHODS[board["method"]],
        "beside": dict(beside),
        "controls": [c for c in document["controls"] if (c["criterion"], c["group"]) == own],
        "plot": interval_plot(estimates, title, width=3.7, row_height=0.4),
        "chances": [row[:_LARGEST_MATRIX] for row in board["win_probability"][:_LARGEST_MATRIX]],
    }
