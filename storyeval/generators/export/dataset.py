"""An export's rows as they are gathered, and their file, which TRL's trainers read."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from storyeval.core import Failure, InputError, counted
from storyeval.core.files import check_table_path, refuse_overwrite, to_json, write_table
from storyeval.generators.export.result import ExportResult
from storyeval.llm import Session

log = logging.getLogger(__name__)

Row = dict[str, Any]

STAGE = "export"


class Dataset:
    def __init__(self, kind: str, out: Path | None, inputs: Iterable[Path]) -> None:
        """Make it before any work: it refuses an `out` that cannot be used."""
        if out is not None:
            if out.suffix.lower() != ".jsonl":
                raise InputError(f"{out}: training data is JSON Lines. End the name with .jsonl.")
            check_table_path(out)
            refuse_overwrite(out, inputs)
        self.rows: list[Row] = []
        self.failures: list[Failure] = []
        self._left_out: list[dict[str, str]] = []
        self._kind = kind
        self._out = out

    def leave_out(self, name: str, reason: str) -> None:
        self._left_out.append({"id": name, "reason": reason})

    def finish(self, session: Session) -> ExportResult:
        if self._out is not None and not session.dry_run:
            self._save(self._out, is_unfinished=session.is_unfinished)
        return ExportResult(
            kind=self._kind,
            rows=() if session.dry_run else tuple(self.rows),
            left_out=tuple(self._left_out),
            failures=tuple(self.failures),
            usage=session.usage,
            pending=session.pending,
            dry_run=session.dry_run,
            notes=tuple(session.notes),
        )

    def _save(self, out: Path, *, is_unfinished: bool) -> None:
        if not self.rows:
            log.info("There are no rows, so %s was not written.", out)
        elif is_unfinished and self._holds_other_rows(out):
            log.info("%s is still the earlier run's: this one is not finished.", out)
        else:
            write_table(out, self.rows)
            log.info("Wrote %s to %s.", counted(len(self.rows), "row"), out)

    def _holds_other_rows(self, path: Path) -> bool:
        """An earlier round of the same run holds none, and may be replaced."""
        ours = {to_json(row).encode(errors="replace") for row in self.rows}
        return path.exists() and not ours.issuperset(path.read_bytes().splitlines())


def as_turns(prompt: str, **replies: str) -> Row:
    """`completion=` for SFTTrainer, or `chosen=` and `rejected=` for DPOTrainer."""
    said = {name: [{"role": "assistant", "content": text}] for name, text in replies.items()}
    return {"prompt": [{"role": "user", "content": prompt}], **said}
