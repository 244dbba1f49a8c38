"""What the exports share: stories with prompts in, and rows that TRL's trainers read out."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, InputError, Result, Story, listed
from storyeval.core.files import check_table_path, write_table
from storyeval.corpus import Corpus
from storyeval.llm import Usage

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]

STAGE = "export"


@dataclass(frozen=True)
class ExportResult(Result):
    """`left_out` holds the stories that a filter turned down, each with its reason."""

    kind: str
    rows: tuple[Row, ...] = field(repr=False)
    left_out: tuple[dict[str, str], ...] = field(repr=False)
    failures: tuple[Failure, ...]
    usage: Usage
    pending: int
    dry_run: bool
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "rows": list(self.rows),
            "left_out": list(self.left_out),
            "usage": self.usage.to_dict(),
            "dry_run": self.dry_run,
            "notes": list(self.notes),
            "failures": [failure.to_dict() for failure in self.failures],
            "pending": self.pending,
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(list(self.rows))

    def write(self, path: str | os.PathLike[str]) -> None:
        check_export_path(Path(path))
        write_table(Path(path), self.rows)


def check_export_path(path: Path) -> None:
    if path.suffix.lower() != ".jsonl":
        raise InputError(f"{path}: training data is JSON Lines. Name a file like train.jsonl.")
    check_table_path(path)


def as_turns(prompt: str, **replies: str) -> Row:
    """`completion=` for SFTTrainer, or `chosen=` and `rejected=` for DPOTrainer."""
    said = {name: [{"role": "assistant", "content": text}] for name, text in replies.items()}
    return {"prompt": [{"role": "user", "content": prompt}], **said}


def with_prompts(corpus: Corpus) -> tuple[list[Story], list[Failure]]:
    if not any(story.prompt for story in corpus):
        raise InputError(
            f"{listed(map(str, corpus.files), 2) or 'The corpus'}: the stories have no prompts. "
            "Add a prompt column, or say which it is with --column prompt=NAME."
        )
    reasons = {s.id: s.unreadable or (None if s.prompt else "it has no prompt") for s in corpus}
    failures = [Failure(name, STAGE, reason) for name, reason in reasons.items() if reason]
    return [story for story in corpus if not reasons[story.id]], failures
