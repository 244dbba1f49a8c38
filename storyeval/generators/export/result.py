"""What an export returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, Result
from storyeval.llm import Usage

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class ExportResult(Result):
    """`left_out` holds the stories that a filter turned down, each with its reason."""

    kind: str
    rows: tuple[dict[str, Any], ...] = field(repr=False)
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
