"""What `generate` returns, and the files that it makes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, Result, counted
from storyeval.core.files import write_table, write_text
from storyeval.core.signature import digest
from storyeval.corpus import Corpus
from storyeval.generators.attempt import Attempt, spent
from storyeval.generators.trace import Call, Event
from storyeval.llm import Usage
from storyeval.text.words import count_words

if TYPE_CHECKING:
    import pandas as pd

_FAIR_LENGTHS = (2 / 3, 3 / 2)
_FILE_NAME = re.compile(r"[\w-]+\.\w+")


@dataclass(frozen=True)
class GenerateResult(Result):
    attempts: tuple[Attempt, ...] = field(repr=False)
    signatures: Mapping[str, str]
    """By system."""
    model: str
    words: int
    usage: Usage
    """What this run spent. A story's own figures also count replies from the cache."""
    pending: int
    dry_run: bool
    call_notes: tuple[str, ...]

    @property
    def corpus(self) -> Corpus:
        """The finished stories, for `score`, `check` and `judge`."""
        return Corpus(tuple(each.story for each in self.attempts if each.story))

    @property
    def failures(self) -> tuple[Failure, ...]:
        return tuple(failure for each in self.attempts for failure in each.failures)

    @property
    def writers(self) -> list[str]:
        """Every model that had a part in the stories."""
        steps = (step for each in self.attempts for step in each.steps)
        return sorted({step.model for step in steps if isinstance(step, Call)})

    @property
    def systems(self) -> list[dict[str, Any]]:
        return [
            _system_row(name, signature, [each for each in self.attempts if each.system == name])
            for name, signature in self.signatures.items()
        ]

    @property
    def notes(self) -> list[str]:
        notes = list(self.call_notes)
        for row in self.systems:
            name, words = row["system"], row["words"]
            if words and not _FAIR_LENGTHS[0] <= words / self.words <= _FAIR_LENGTHS[1]:
                notes.append(f"{name} wrote {words:,.0f} words a story, not {self.words:,}.")
            if forced := row["events"].get("goal forced"):
                notes.append(
                    f"{name} forced {counted(forced, 'goal')}, which its stories may not reach."
                )
        return notes

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "words": self.words,
            "stories": [_story_row(each) for each in self.attempts],
            "systems": self.systems,
            "usage": self.usage.to_dict(),
            "dry_run": self.dry_run,
            "notes": self.notes,
            "failures": [failure.to_dict() for failure in self.failures],
            "pending": self.pending,
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each story asked for, finished or not."""
        import pandas as pd

        return pd.DataFrame([_story_row(each) for each in self.attempts])

    def write(self, path: str | PathLike[str]) -> None:
        """The corpus, if any story is finished, and beside it the traces and the systems' files."""
        path = Path(path)
        if corpus := self.corpus:
            write_table(path, [story.to_dict() for story in corpus])
        self.write_traces(trace_path(path), path.with_name(f"{path.stem}.files"))

    def write_traces(self, path: Path, folder: Path) -> None:
        write_table(path, [each.trace() for each in self.attempts])
        for each in self.attempts:
            for name, value in each.kept.items():
                if isinstance(value, str) and _FILE_NAME.fullmatch(name):
                    file = f"{_safe(each.prompt.id)}.{name}"
                    write_text(folder / _safe(each.system) / file, value)


def trace_path(corpus: Path) -> Path:
    return corpus.with_name(f"{corpus.stem}.trace.jsonl")


def _safe(name: str) -> str:
    """As a file's name on any system. The hash keeps apart names that would become the same."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:60]
    return name if plain == name else f"{plain}-{digest(name, 6)}"


def _story_row(attempt: Attempt) -> dict[str, Any]:
    text = attempt.story.text if attempt.story else None
    return attempt.summary() | {"words": count_words(text) if text else None, "text": text}


def _system_row(name: str, signature: str, attempts: Sequence[Attempt]) -> dict[str, Any]:
    """Means are for a finished story, and what the failed ones used is shared among those."""
    statuses = Counter(each.status for each in attempts)
    stories = [each.story for each in attempts if each.story]
    used = sum((each.usage for each in attempts if each.status != "pending"), Usage())
    means = {
        key: total / len(stories) if stories and total is not None else None
        for key, total in spent(used).items()
    }
    steps = (step for each in attempts if each.story for step in each.steps)
    return {
        "system": name,
        "signature": signature,
        **{status: statuses[status] for status in ("complete", "failed", "pending")},
        "words": fmean(count_words(story.text) for story in stories) if stories else None,
        **means,
        "estimated": used.estimated_calls > 0,
        "events": dict(Counter(step.name for step in steps if isinstance(step, Event))),
    }
