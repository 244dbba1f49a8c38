"""What `judge` returns."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, LabelTable, Result, counted, listed
from storyeval.core.files import write_table
from storyeval.core.label_table import OPTIONAL_COLUMNS, REQUIRED_COLUMNS, LabelKind
from storyeval.judges.rows import Row, Rows
from storyeval.judges.rubric import Rubric
from storyeval.judges.runner import PanelRun
from storyeval.judges.summary import composites, notes_on, order_effects, system_means
from storyeval.llm import Usage

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class JudgeResult(Result):
    """A judge's ratings or votes, with its reasons. `rank` and `validate` take it as it is.

    `ratings`, `votes`, `systems`, `signature`, `usage`, `notes` and `pending` hold what `to_dict()`
    has under those keys. A failed verdict is in `failures`, and in no rating or vote.
    """

    signature: str
    rubric: Rubric
    judges: tuple[str, ...]
    ratings: tuple[Row, ...]
    votes: tuple[Row, ...]
    criticisms: tuple[Row, ...]
    systems: tuple[Row, ...]
    """Each system's mean score, or share of wins, on each criterion."""
    usage: Usage
    """What the run spent; after a dry run, what it would spend."""
    dry_run: bool
    pending: int
    notes: tuple[str, ...]
    _failures: tuple[Row, ...]
    _blank: Rows
    _awaited: Rows

    @classmethod
    def of(cls, run: PanelRun, notes: list[str]) -> "JudgeResult":
        rows, blank, session = run.rows, run.blank_rows, run.session
        signatures = {judge.name: run.signature(judge) for judge in run.panel.judges}
        for row in (*rows.ratings, *rows.votes, *blank.ratings, *blank.votes):
            row["signature"] = signatures[row["rater"]]
        findings = notes_on(run.rubric, rows, weighted=run.logprobs)
        return cls(
            run.signature(*run.panel.judges),
            run.rubric,
            tuple(signatures),
            tuple(rows.ratings),
            tuple(rows.votes),
            tuple(rows.criticisms),
            tuple(system_means(run.rubric, rows, blank)),
            session.usage,
            session.dry_run,
            session.pending,
            (*run.panel.warnings(), *notes, *findings, *session.notes),
            tuple(run.failures),
            blank,
            run.awaited_rows,
        )

    def __repr__(self) -> str:
        if self.dry_run:
            return f"<JudgeResult: a dry run of {self.usage.describe()}>"
        rows = counted(len(getattr(self, self.kind)), self.kind.removesuffix("s"))
        failures = counted(len(self._failures), "failure")
        pending = f", {self.pending:,} pending" if self.pending else ""
        return f"<JudgeResult: {rows} by {listed(self.judges, 3)}, {failures}{pending}>"

    @property
    def kind(self) -> LabelKind:
        """Which is the main table."""
        return "votes" if self.rubric.kind == "pairwise" else "ratings"

    @property
    def has_rows(self) -> bool:
        """Whether `write` has a verdict or a failed one to save."""
        return bool(self.systems)

    @property
    def failures(self) -> tuple[Failure, ...]:
        return tuple(Failure(each["id"], each["stage"], each["reason"]) for each in self._failures)

    @property
    def tables(self) -> tuple[LabelTable, ...]:
        """Each table that has rows, the main one first, as `rank` and `validate` take them."""
        kinds: tuple[tuple[LabelKind, tuple[Row, ...]], ...]
        kinds = ("ratings", self.ratings), ("votes", self.votes)
        return tuple(self._table(kind, rows) for kind, rows in kinds if rows)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = self.votes if self.kind == "votes" else self.ratings
        return pd.DataFrame(list(rows), columns=self._columns(list(rows)))

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save the main table. A verdict that failed or is awaited has no label, and a `failure`
        that says why, so that the file cannot pass for a whole one."""
        parts = (self, self._blank, self._awaited)
        rows = [row for part in parts for row in getattr(part, self.kind)]
        write_table(Path(path).expanduser(), rows, self._columns(rows))

    def to_dict(self) -> dict[str, Any]:
        rubric = self.rubric
        return {
            "signature": self.signature,
            "rubric": {
                "name": rubric.name,
                "kind": rubric.kind,
                "scale": (0, 1) if rubric.scale == "yes-no" else rubric.scale,
                "criteria": [criterion.name for criterion in rubric.criteria],
            },
            "judges": list(self.judges),
            "ratings": list(self.ratings),
            "votes": list(self.votes),
            "criticisms": list(self.criticisms),
            "composites": list(composites(rubric, self.ratings)),
            "systems": list(self.systems),
            "orders": order_effects(self.votes) if self.kind == "votes" else [],
            "usage": self.usage.to_dict(),
            "dry_run": self.dry_run,
            "notes": list(self.notes),
            "failures": list(self._failures),
            "pending": self.pending,
        }

    def _columns(self, rows: list[Row]) -> list[str]:
        standard = [*REQUIRED_COLUMNS[self.kind], *OPTIONAL_COLUMNS[self.kind]]
        return list(dict.fromkeys([*standard, *(name for row in rows for name in row)]))

    def _table(self, kind: LabelKind, rows: tuple[Row, ...]) -> LabelTable:
        import pandas as pd

        frame = pd.DataFrame(list(rows)).dropna(axis="columns", how="all")
        frame = frame.astype({name: float for name in frame if name.endswith("words")})
        # Here one failure stands for several rows, so none is a row's own.
        blank = pd.DataFrame(getattr(self._blank, kind), columns=frame.columns)
        return LabelTable(
            kind,
            frame,
            "the judge's verdicts",
            failures=self.failures,
            unlabelled=blank.assign(failure_id=None),
        )
