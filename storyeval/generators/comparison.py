"""Each system's quality, cost and continuity errors, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING

from storyeval.core import Result, Story
from storyeval.corpus import Corpus
from storyeval.generators.result import GenerateResult
from storyeval.reports.ranking import main_boards
from storyeval.runs.folder import Document, StoredRun
from storyeval.text.words import count_words

if TYPE_CHECKING:
    import pandas as pd

_SPENT = ("calls", "input_tokens", "output_tokens", "cost")
_ENDS = ("", "_low", "_high")


@dataclass(frozen=True)
class CompareResult(Result):
    """`quality` is the strength on the broadest criterion, and `controlled` that net of length."""

    criterion: str | None
    systems: tuple[Document, ...] = field(repr=False)
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls, written: GenerateResult, own: Corpus, results: Mapping[str, Result]
    ) -> "CompareResult":
        documents = {name: results[name].to_dict() for name in ("rank", "check") if name in results}
        boards = [board for _, board in main_boards(StoredRun({}, (), documents))]
        notes = []
        if len(boards) > 1:
            notes.append("Some systems never met, so their qualities are not on one scale.")
            boards = []
        criterion = boards[0]["criterion"] if boards else None
        ranked = documents["rank"] if boards else {"boards": [], "controls": []}
        notes += (
            f"Quality could not be controlled for length: {each['reason']}"
            for each in ranked["controls"]
            if (each["criterion"], each["control"]) == (criterion, "length") and each["reason"]
        )
        raw, controlled = (_standings(ranked, criterion, kind) for kind in (None, "length"))
        if _has_intervals(raw) and controlled and not _has_intervals(controlled):
            notes.append("Quality net of length has no intervals here, so take it as a hint only.")
        rates = {row["system"]: row for row in documents.get("check", {}).get("systems", ())}
        rows = [
            row
            | _estimate("quality", raw.get(row["system"]))
            | _estimate("controlled", controlled.get(row["system"]))
            | _errors(rates.get(row["system"], {}))
            for row in [*written.systems, *(_own_row(name, own) for name in own.systems)]
        ]
        rows.sort(key=lambda row: (row["quality"] is None, -(row["quality"] or 0)))
        return cls(criterion, tuple(rows), tuple(notes))

    def to_dict(self) -> Document:
        shown = {"criterion": self.criterion, "systems": list(self.systems)}
        return shown | {"notes": list(self.notes), "failures": [], "pending": 0}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(list(self.systems)).drop(columns=["events", "signature"])


def _standings(ranked: Document, criterion: str | None, control: str | None) -> Document:
    boards = (b for b in ranked["boards"] if (b["criterion"], b["control"]) == (criterion, control))
    return {row["system"]: row for board in boards for row in board["systems"]}


def _has_intervals(standings: Document) -> bool:
    return any(row["low"] is not None for row in standings.values())


def _estimate(name: str, standing: Document | None) -> Document:
    keys = zip(_ENDS, ("strength", "low", "high"), strict=True)
    return {f"{name}{end}": standing[key] if standing else None for end, key in keys}


def _errors(rate: Document) -> Document:
    return {key: rate.get(key) for key in ("findings", *(f"findings_per_10k{e}" for e in _ENDS))}


def _own_row(system: str, corpus: Corpus) -> Document:
    """Its cost is known only if its table has the columns that `generate` writes."""
    stories = [story for story in corpus if story.system == system]
    readable = [story for story in stories if not story.unreadable]
    return {
        "system": system,
        "signature": None,
        "complete": len(readable),
        "failed": len(stories) - len(readable),
        "pending": 0,
        "words": fmean(count_words(story.prose) for story in readable) if readable else None,
        **{column: _mean_of(column, readable) for column in _SPENT},
        "estimated": False,
        "events": {},
    }


def _mean_of(column: str, stories: Sequence[Story]) -> float | None:
    try:
        mean = fmean(float(story.extra[column]) for story in stories)
    except (KeyError, TypeError, ValueError):
        return None
    return mean if 0 <= mean < float("inf") else None
