"""What `diff` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import Field, computed_field

from storyeval.core import counted
from storyeval.core.records import NotedRecord, Result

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


class DiffResult(Result, NotedRecord):
    """Its `failures` are the comparisons that failures in the later run made impossible."""

    signature: str
    changes: tuple[Change, ...] = Field(repr=False)

    @property
    def clear(self) -> list[Change]:
        """What moved beyond noise, the worse first."""
        verdicts = ("worse", "better", "changed")
        return [each for verdict in verdicts for each in self.changes if each.verdict == verdict]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def regressed(self) -> bool:
        return any(each.verdict == "worse" for each in self.changes)

    @computed_field  # type: ignore[prop-decorator]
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

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(list(self.changes))
