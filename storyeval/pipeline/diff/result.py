"""What `diff` returns."""

from dataclasses import asdict, dataclass, field, fields
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, Result, counted

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, slots=True)
class Change:
    """One system on one measure, over the prompts that have a value in both runs."""

    system: str
    measure: str
    before: float
    after: float
    difference: float
    low: float | None
    high: float | None
    """A 95% interval of the difference, not corrected for the number of tests."""
    prompts: int
    p: float | None
    p_adjusted: float | None
    verdict: str
    """`worse`, `better`, `changed`, `within_noise`, `same` or `too_few_prompts`."""


@dataclass(frozen=True)
class DiffResult(Result):
    signature: str
    changes: tuple[Change, ...] = field(repr=False)
    notes: tuple[str, ...]
    failures: tuple[Failure, ...]
    """The comparisons that failures in the later run made impossible."""

    @property
    def clear(self) -> list[Change]:
        """What moved beyond noise, the worse first."""
        verdicts = ("worse", "better", "changed")
        return [each for verdict in verdicts for each in self.changes if each.verdict == verdict]

    @property
    def regressed(self) -> bool:
        return any(each.verdict == "worse" for each in self.changes)

    @property
    def summary(self) -> str:
        lost = f"{counted(len(self.failures), 'figure')} could not be compared. "
        return lost * bool(self.failures) + self._outcome()

    def _outcome(self) -> str:
        figures = counted(sum(e.verdict != "too_few_prompts" for e in self.changes), "figure")
        if all(each.p is None for each in self.changes):
            return f"Nothing changed in {figures}."
        if not self.clear:
            return f"Nothing changed beyond noise in {figures}. A small change may still be there."
        worse, better = (sum(e.verdict == v for e in self.changes) for v in ("worse", "better"))
        return (
            f"{len(self.clear):,} of {figures} changed beyond noise: "
            f"{worse:,} for the worse and {better:,} for the better."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "signature": self.signature,
            "summary": self.summary,
            "regressed": self.regressed,
            "changes": [asdict(each) for each in self.changes],
            "notes": list(self.notes),
            "failures": [each.to_dict() for each in self.failures],
            "pending": 0,
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = [each.name for each in fields(Change)]
        return pd.DataFrame([asdict(each) for each in self.changes], columns=columns)
