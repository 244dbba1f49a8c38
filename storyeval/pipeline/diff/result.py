"""What `diff` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import Field, computed_field

from storyeval.core import counted
from storyeval.core.records import NotedRecord, Result

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """One system on one measure, over the prompts that have a value in both runs."""

    system: str
    measure: str
    before: float | None = None
    after: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    """A 95% interval of the difference, not corrected for the number of tests."""
    prompts: int
    p: float | None = None
    p_adjusted: float | None = None
    verdict: str
    """`worse`, `better`, `changed`, `within_noise`, `same`, `too_few_prompts` or `not_rated`."""

    @property
    def is_compared(self) -> bool:
        return self.verdict not in ("too_few_prompts", "not_rated")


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
        if not (compared := sum(each.is_compared for each in self.changes)):
            return "Nothing could be compared."
        figures = counted(compared, "figure")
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
