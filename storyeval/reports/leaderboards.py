"""Which of `rank`'s boards speak for a run."""

from typing import NamedTuple

from storyeval.core import listed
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
