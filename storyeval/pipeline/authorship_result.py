"""What `analyse_authorship` returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from storyeval.authorship.splits import Folds
from storyeval.core import Result, counted

if TYPE_CHECKING:
    import pandas as pd

Document = dict[str, Any]

_CONTRASTS = {
    "continuity": ("Continuity errors per 10,000 words", 1),
    "flow": ("Flow, from 1 to 5", 2),
}


@dataclass(frozen=True)
class AuthorshipResult(Result):
    corpus: str
    signature: str = ""
    test_prompts: tuple[list[str], ...] = ()
    """Each fold's."""
    tasks: list[Document] = field(default_factory=list, repr=False)
    sections: dict[str, Document] = field(default_factory=dict, repr=False)
    """Those of `located`, `continuity` and `flow` that were asked for."""
    notes: list[str] = field(default_factory=list)
    failures: list[Document] = field(default_factory=list, repr=False)

    def add(self, name: str, section: Document, stage: Document) -> None:
        """Keep a section, with what the stage that it was drawn from says of itself."""
        kept = ("signature", "usage", "pending", "dry_run")
        self.sections[name] = section | {key: stage[key] for key in kept if key in stage}
        self.failures.extend(stage["failures"])
        self.notes.extend(stage.get("notes", ()))

    def signed(self, signature: str, folds: Folds) -> "AuthorshipResult":
        notes = [*self.notes, *self._caveats()]
        tested = tuple(sorted(fold) for fold in folds)
        return replace(self, signature=signature, test_prompts=tested, notes=notes)

    @property
    def summary(self) -> list[str]:
        lines = [_verdict(task) for task in self.tasks]
        if located := self.sections.get("located"):
            changes = sum(len(story["changes"]) for story in located["stories"])
            stories = counted(len(located["stories"]), "story")
            lines.append(f"The author seems to change {counted(changes, 'time')} in {stories}.")
        return lines + [_contrast(n, self.sections[n]) for n in _CONTRASTS if n in self.sections]

    def to_dict(self) -> Document:
        return {
            "signature": self.signature,
            "corpus": self.corpus,
            "summary": self.summary,
            "test_prompts": list(self.test_prompts),
            "tasks": self.tasks,
            **{name: self.sections.get(name) for name in ("located", *_CONTRASTS)},
            "notes": self.notes,
            "failures": self.failures,
            "pending": sum(section.get("pending", 0) for section in self.sections.values()),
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
        if located := self.sections.get("located"):
            yield _track_record(located["record"])
            yield "A part is named for the known author it most resembles, who may not be its own."


def _verdict(task: Document) -> str:
    question = task["question"] + (" (spliced stories)" if task["spliced"] else "")
    if task["reason"]:
        return f"{question} Not measured: {task['reason']}."
    *methods, length = task["methods"]
    best = max(methods, key=lambda method: method["macro_f1"])
    return (
        f"{question} Macro-F1 {best['macro_f1']:.2f} by {best['method']}, against "
        f"{length['macro_f1']:.2f} from length alone and {task['chance']:.2f} by chance."
    )


def _contrast(name: str, section: Document) -> str:
    title, digits = _CONTRASTS[name]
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
