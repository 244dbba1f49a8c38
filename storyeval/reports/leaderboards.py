"""The parts of a report that come from `rank`."""

from storyeval.core import listed
from storyeval.reports.plots import Estimate, interval_plot
from storyeval.runs.folder import Document, StoredRun

_METHODS = {
    "bradley-terry": ("Bradley-Terry log-strength", "vote"),
    "plackett-luce": ("Plackett-Luce log-strength", "ranking"),
    "adjusted-mean": ("Mean rating, adjusted for prompts and raters", "rating"),
}
_LARGEST_MATRIX = 20


def main_boards(run: StoredRun) -> list[tuple[str, Document]]:
    """Who ranked, and their raw board on the broadest criterion: one for each group of systems."""
    return [
        (rater, board)
        for stage, rater in raters(run).items()
        for board in raw_boards(run.documents.get(stage))
        if board["criterion"] == broadest_criterion(run.documents[stage])
    ]


def leaderboard_views(run: StoredRun) -> list[Document]:
    views = []
    for stage, rater in raters(run).items():
        if document := run.documents.get(stage):
            broadest = broadest_criterion(document)
            boards = sorted(raw_boards(document), key=lambda board: board["criterion"] != broadest)
            shown = [_board_view(b, document, rater, broadest) for b in boards]
            views.append({"rater": rater, "boards": shown, "notes": document["notes"]})
    return views


def measure_of(board: Document) -> str:
    return _METHODS.get(board["method"], (board["method"],))[0]


def raters(run: StoredRun) -> dict[str, str]:
    judges = listed(run.documents.get("judge", {}).get("judges", ()), 3)
    return {"rank_human": "Judged by people", "rank": f"Judged by {judges}"}


def raw_boards(document: Document | None) -> list[Document]:
    return [board for board in document["boards"] if board["control"] is None] if document else []


def broadest_criterion(document: Document) -> str | None:
    criteria = [board["criterion"] for board in document["boards"]]
    general = (name for name in criteria if name.casefold() in ("overall", "total"))
    return next(general, criteria[0] if criteria else None)


def _board_view(board: Document, document: Document, rater: str, broadest: str | None) -> Document:
    rows = board["systems"]
    beside: dict[str, Document] = {}
    for other in document["boards"]:
        if other["control"] and other["criterion"] == board["criterion"]:
            beside.setdefault(other["control"], {}).update(
                {r["system"]: r for r in other["systems"]}
            )
    own = (board["criterion"], board["group"])
    estimates = [Estimate(row["system"], row["strength"], row["low"], row["high"]) for row in rows]
    measure, label = _METHODS.get(board["method"], (board["method"], "label"))
    title = f"Strength on {board['criterion']}, {rater[0].lower()}{rater[1:]}"
    return board | {
        "is_main": board["criterion"] == broadest,
        "measure": measure,
        "label": label,
        "beside": beside,
        "controls": [c for c in document["controls"] if (c["criterion"], c["group"]) == own],
        "plot": interval_plot(estimates, title, width=3.7, row_height=0.4),
        "has_matrix": 1 < len(rows) <= _LARGEST_MATRIX and bool(board["win_probability"]),
    }
