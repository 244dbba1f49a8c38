"""What `tune` returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Literal

from pydantic import computed_field

from storyeval.core import counted
from storyeval.core.records import NotedRecord, Record, Result
from storyeval.judges.rubric import Rubric
from storyeval.llm import Usage
from storyeval.validation.labelled import LabelledItem
from storyeval.validation.result import Agreement

if TYPE_CHECKING:
    import pandas as pd

Outcome = Literal["helped", "unclear", "harmed"]

METHOD_NAMES = {
    "accuracy": "accuracy",
    "accuracy_without_ties": "accuracy without ties",
    "balanced_accuracy": "balanced accuracy",
    "kendall": "Kendall's tau",
    "kappa": "kappa",
}

_HEADLINES = {
    "helped": "Tuning helped",
    "unclear": "Tuning did not clearly help",
    "harmed": "Tuning made the judge worse",
}


@dataclass(frozen=True, slots=True)
class SplitSize:
    items: int
    """The number of stories or pairs."""
    prompts: tuple[str, ...]
    """The ids of their prompts."""

    @classmethod
    def of(cls, items: Sequence[LabelledItem]) -> "SplitSize":
        prompts = {subject.story.prompt_id for item in items for subject in item.subjects}
        return cls(len(items), tuple(sorted(filter(None, prompts))))


class Findings(Record):
    """The tuned rubric, and how it fared on the held-out items."""

    rubric: Rubric
    guidance: str
    examples: int
    """How many labelled examples the rubric holds."""
    method: str
    """The figure that decides whether tuning helped."""
    results: tuple[Agreement, ...]
    """`judge` is before, after, change, length or one rater. The mean over criteria comes last."""
    prompt_tokens: tuple[int, int]
    """The estimated input for one story or pair, before and after."""

    def overall(self, judge: str, method: str) -> Agreement | None:
        """On the one criterion, or the mean over several."""
        key = judge, self.results[-1].criterion, method
        return next((r for r in self.results if (r.judge, r.criterion, r.method) == key), None)


class TuneResult(NotedRecord, Result):
    signature: str
    unit: Literal["pair", "story"]
    studied: SplitSize
    held_out: SplitSize
    findings: Findings | None
    """None until the tuned judge has been tested."""
    path: str | None = None
    """Where the rubric was written."""
    usage: Usage
    """What this run spent; after a dry run, what it would spend."""
    dry_run: bool

    def __repr__(self) -> str:
        return f"<TuneResult: {self.summary}>"

    @property
    def rubric(self) -> Rubric | None:
        """`judge` and `validate` take it as their `rubric`."""
        return self.findings.rubric if self.findings else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> Outcome | None:
        """Whether the interval of the change lies above 0, holds it, or lies below it."""
        if self.findings is None:
            return None
        change = self.findings.overall("change", self.findings.method)
        if change is None or change.low is None or change.high is None:
            return "unclear"
        return "helped" if change.low > 0 else "harmed" if change.high < 0 else "unclear"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        studied, held_out = (counted(n.items, self.unit) for n in (self.studied, self.held_out))
        if self.dry_run:
            plan = f"Studying {studied} and testing on {held_out}"
            return f"{plan} would take {self.usage.describe()}."
        if self.findings is None or self.outcome is None:
            return "Tuning has not finished, so there is no rubric yet."
        method = self.findings.method
        before, after, change = (
            self.findings.overall(judge, method) for judge in ("before", "after", "change")
        )
        name = METHOD_NAMES[method]
        moved = f"{name} is undefined, since people's labels never vary"
        if before and after and change and change.value is not None:
            gain = f"{change.value:+z.2f}"
            if change.low is not None and change.high is not None:
                gain += f", 95% interval {change.low:+z.2f} to {change.high:+z.2f}"
            moved = f"{name} went from {before.value:z.2f} to {after.value:z.2f} ({gain})"
        return (
            f"{_HEADLINES[self.outcome]}: {moved}. The model studied {studied}, and was tested on "
            f"{held_out} of other prompts."
        )

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(map(asdict, self.findings.results if self.findings else ()))
