"""What `generate` returns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, Result, counted
from storyeval.corpus import Corpus
from storyeval.generators.attempt import Attempt, spent
from storyeval.llm import Usage
from storyeval.text.words import count_words

if TYPE_CHECKING:
    import pandas as pd

_FAIR_LENGTHS = (2 / 3, 3 / 2)


@dataclass(frozen=True, repr=False)
class GenerateResult(Result):
    """The stories that `generate` wrote. `score`, `check`, `judge` and `run` take it as it is."""

    model: str
    words: int
    usage: Usage
    """What this run spent. A story's own figures also count replies from the cache."""
    pending: int
    dry_run: bool
    attempts: tuple[Attempt, ...]
    _signatures: Mapping[str, str]
    _notes: tuple[str, ...]

    def __repr__(self) -> str:
        finished = f"{len(self.corpus):,} of {counted(len(self.attempts), 'story')} finished"
        return f"<GenerateResult: {finished}, by {counted(len(self._signatures), 'system')}>"

    @property
    def corpus(self) -> Corpus:
        """The finished stories."""
        return Corpus(tuple(each.story for each in self.attempts if each.story))

    @property
    def failures(self) -> tuple[Failure, ...]:
        return tuple(failure for each in self.attempts for failure in each.failures)

    @property
    def systems(self) -> list[dict[str, Any]]:
        """A row for each system: how many stories it finished, and what one took on average."""
        return [
            _system_row(name, signature, [each for each in self.attempts if each.system == name])
            for name, signature in self._signatures.items()
        ]

    @property
    def notes(self) -> list[str]:
        """What a reader of the stories should know."""
        return [*self._notes, *(note for row in self.systems for note in self._notes_on(row))]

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

    def _notes_on(self, row: Mapping[str, Any]) -> Iterator[str]:
        name, words = row["system"], row["words"]
        if words and not _FAIR_LENGTHS[0] <= words / self.words <= _FAIR_LENGTHS[1]:
            yield f"{name} wrote {words:,.0f} words a story, not {self.words:,}."
        if forced := row["events"].get("goal forced"):
            yield f"{name} forced {counted(forced, 'goal')}, which its stories may not reach."
        own = [story.extra for story in self.corpus if story.system == name]
        if revised := [each for each in own if each.get("errors_found") is not None]:
            found, left = (sum(e[key] for e in revised) for key in ("errors_found", "errors_left"))
            errors = counted(found, "error")
            yield f"The offline check found {errors} in {name}'s drafts; revising left {left:,}."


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
    return {
        "system": name,
        "signature": signature,
        **{status: statuses[status] for status in ("complete", "failed", "pending")},
        "words": fmean(count_words(story.text) for story in stories) if stories else None,
        **means,
        "estimated": used.estimated_calls > 0,
        "events": dict(Counter(e.name for each in attempts if each.story for e in each.events)),
    }
