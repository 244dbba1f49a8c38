"""Collecting an export's rows, and writing them as JSON Lines."""

import logging
from collections.abc import Iterable
from pathlib import Path

from storyeval.core import Failure, InputError, Note, counted
from storyeval.core.files import check_table_path, refuse_overwrite, to_json, write_table
from storyeval.generators.export.result import ExportKind, ExportResult, LeftOutItem, TrainingRow
from storyeval.llm import Session
from storyeval.runs.outputs import Tally, destination

log = logging.getLogger(__name__)

STAGE = "export"


class DatasetBuilder:
    def __init__(self, kind: ExportKind, out: Path | None, inputs: Iterable[Path]) -> None:
        """Refuses an `out` that cannot be used, so create it before any work is paid for."""
        if out is not None:
            if out.suffix.lower() != ".jsonl":
                raise InputError(f"{out}: training data is JSON Lines. End the name with .jsonl.")
            check_table_path(out)
            refuse_overwrite(out, inputs)
        self.rows: list[TrainingRow] = []
        self.failures: list[Failure] = []
        self.notes: list[Note] = []
        self._left_out: list[LeftOutItem] = []
        self._kind: ExportKind = kind
        self._out = out

    def leave_out(self, name: str, reason: str) -> None:
        self._left_out.append(LeftOutItem(id=name, reason=reason))

    def finish(self, session: Session) -> ExportResult:
        result = ExportResult(
            kind=self._kind,
            rows=() if session.dry_run else tuple(self.rows),
            left_out=tuple(self._left_out),
            failures=tuple(self.failures),
            usage=session.usage,
            pending=session.pending,
            dry_run=session.dry_run,
            notes=(*self.notes, *session.notes),
        )
        if self._out is not None and not session.dry_run:
            _save(result, self._out)
        return result


def _save(result: ExportResult, out: Path) -> None:
    if not (rows := [row.to_dict() for row in result.rows]):
        log.info("There are no rows, so %s was not written.", out)
        return
    lines = {to_json(row).encode(errors="replace") for row in rows}

    def tally(path: Path) -> Tally:
        """Training data marks no gaps. An earlier round of this run has no row that it lacks."""
        earlier = path.read_bytes().splitlines()
        return Tally(len(earlier), finished=not lines.issuperset(earlier))

    # Hidden, since a trainer would read `train.partial.jsonl` as more of the training split.
    out = destination(out, Tally.of(result, len(rows)), tally, prefix=".")
    write_table(out, rows)
    log.info("Wrote %s to %s.", counted(len(rows), "row"), out)
