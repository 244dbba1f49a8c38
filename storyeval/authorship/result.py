"""What `analyse_authorship` returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, Result, counted
from storyeval.llm import Usage

if TYPE_CHECKING:
    import pandas as pd

Document = dict[str, Any]


@dataclass(frozen=True)
class AuthorshipResult(Result):
    signature: str
    corpus: str
    test_prompts: tuple[list[str], ...]
    """Each fold's."""
    tasks: tuple[Document, ...] = field(repr=False)
    located: Document | None = field(repr=False)
    """None, like `continuity` and `flow`, unless it was asked for."""
    continuity: Document | None = field(repr=False)
    flow: Document | None = field(repr=False)
    usage: Usage
    dry_run: bool
    pending: int
    failures: tuple[Failure, ...] = field(repr=False)
    _notes: tuple[str, ...] = field(repr=False)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys([*self._notes, *self._caveats()]))

    @property
    def summary(self) -> list[str]:
        if self.dry_run:
            return [f"This would take {self.usage.describe()}."]
        lines = [_verdict(task) for task in self.tasks]
        if self.located:
            changes = sum(len(story["changes"]) for story in self.located["stories"])
            stories = counted(len(self.located["stories"]), "story")
            lines.append(f"The author seems to change {counted(changes, 'time')} in {stories}.")
        if self.continuity:
            lines.append(_contrast("Continuity errors per 10,000 words", self.continuity, 1))
        if self.flow:
            lines.append(_contrast("Flow, from 1 to 5", self.flow, 2))
        return lines

    def to_dict(self) -> Document:
        return {
            "signature": self.signature,
            "corpus": self.corpus,
            "summary": self.summary,
            "test_prompts": list(self.test_prompts),
            "tasks": list(self.tasks),
            "located": self.located,
            "continuity": self.continuity,
            "flow": self.flow,
            "usage": self.usage.to_dict(),
            "dry_run": self.dry_run,
            "notes": self.notes,
            "failures": [failure.to_dict() for failure in self.failures],
            "pending": self.pending,
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each method on each task."""
        import pandas as pd

        columns = ["task", "spliced", "method", "macro_f1", "low", "high", "chance", "n"]
        return pd.DataFrame([t | m for t in self.tasks for m in t["methods"]], columns=columns)

    def _caveats(self) -> Iterator[str]:
        if any(task["spliced"] for task in self.tasks):
            yield (
                "No story has two authors, so multi-author stories were spliced from stories on "
                "one prompt. Their authors never saw each other's text: expect lower scores on "
                "stories that were written in turns."
            )
        if any(task.get("resampled") == "stories" for task in self.tasks):
            yield (
                "With fewer than five test prompts, intervals resample stories and hold for these "
                "prompts only. --folds tests on every prompt."
            )
        if self.located:
            yield _track_record(self.located["record"])
            yield "A part is named for the known author it most resembles, who may not be its own."


def _verdict(task: Document) -> str:
    question = task["question"] + (" (spliced stories)" if task["spliced"] else "")
    if task["reason"]:
        return f"{question} Not measured: {task['reason']}."
    *methods, length = task["methods"]
    best = max(methods, key=lambda method: method["macro_f1"])
    limits = "" if best["low"] is None else f" ({best['low']:.2f} to {best['high']:.2f})"
    return (
        f"{question} Macro-F1 {best['macro_f1']:.2f}{limits} by {best['method']}, against "
        f"{length['macro_f1']:.2f} from length alone and {task['chance']:.2f} by chance."
    )


def _contrast(title: str, section: Document, digits: int) -> str:
    near, rest, gap = (section[key] for key in ("at_handoffs", "elsewhere", "difference"))
    if gap["value"] is None:
        return f"{title}: not measured both at hand-offs and elsewhere."
    verdict = "too little to say whether they differ"
    if gap["low"] is not None:
        clear = "a clear difference" if gap["low"] > 0 or gap["high"] < 0 else "no clear difference"
        verdict = f"{clear} ({gap['low']:+.{digits}f} to {gap['high']:+.{digits}f})"
    values = f"{near['value']:.{digits}f} at hand-offs and {rest['value']:.{digits}f} elsewhere"
    return f"{title}: {values}, {verdict}."


def _track_record(record: Document) -> str:
    facts = []
    if record["precision"] is not None:
        handoffs = counted(
            record["handoffs"], "spliced hand-off" if record["spliced"] else "hand-off"
        )
        facts.append(
            f"{record['recall']:.0%} of {handoffs} were found to within {record['near_words']} "
            f"words, and {record['precision']:.0%} of the changes found in those stories were real"
        )
    elif record["handoffs"]:
        facts.append(f"none of {counted(record['handoffs'], 'hand-off')} was found")
    if (rate := record["false_per_10k_words"]) is not None:
        facts.append(f"stories by one author got {rate:.1f} false changes per 10,000 words")
    return f"On prompts held out from training, {'; '.join(facts)}."
