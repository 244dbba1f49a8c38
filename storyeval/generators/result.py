"""What `generate` returns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

from pydantic import Field, InstanceOf

from storyeval.core import Note, counted
from storyeval.core.records import NotedRecord, NoteField, Record, Result
from storyeval.corpus.collection import Corpus
from storyeval.generators.attempt import Attempt, AttemptSummary, usage_columns
from storyeval.llm import Usage
from storyeval.text.words import count_words

if TYPE_CHECKING:
    import pandas as pd

_MIN_LENGTH_RATIO = 2 / 3
_MAX_LENGTH_RATIO = 3 / 2


class SystemSummary(Record):
    """How many stories a system finished, and the mean length and cost of a finished story.

    What the failed stories used is shared among the finished ones.
    """

    system: str
    signature: str | None
    """None for stories that were written elsewhere."""
    complete: int
    failed: int
    pending: int
    words: float | None
    calls: float | None
    input_tokens: float | None
    output_tokens: float | None
    cost: float | None
    estimated: bool
    """Some token counts were estimated from the text."""
    events: dict[str, int]
    """How often each decision, such as `goal forced`, was logged in the finished stories."""

    @staticmethod
    def of(name: str, signature: str, attempts: Sequence[Attempt]) -> "SystemSummary":
        statuses = Counter(each.status for each in attempts)
        stories = [each.story for each in attempts if each.story]
        used = sum((each.usage for each in attempts if each.status != "pending"), Usage())
        means: dict[str, Any] = {
            column: total / len(stories) if stories and total is not None else None
            for column, total in usage_columns(used).items()
        }
        return SystemSummary(
            system=name,
            signature=signature,
            complete=statuses["complete"],
            failed=statuses["failed"],
            pending=statuses["pending"],
            words=fmean(count_words(story.text) for story in stories) if stories else None,
            **means,
            estimated=used.estimated,
            events=Counter(event.name for each in attempts if each.story for event in each.events),
        )

    @property
    def tokens(self) -> float | None:
        """Input and output together."""
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens + self.output_tokens


class GenerateResult(NotedRecord, Result):
    """The stories that `generate` wrote. `score`, `check`, `judge` and `run` take it as it is."""

    model: str
    words: int
    """The length aimed for; the mean, if the prompts ask for different ones."""
    stories: tuple[AttemptSummary, ...]
    summaries: tuple[SystemSummary, ...] = Field(
        validation_alias="systems", serialization_alias="systems"
    )
    usage: Usage
    """What this run spent. A story's own figures also count replies from the cache."""
    dry_run: bool
    notes: list[NoteField] = Field(default_factory=list)  # type: ignore[assignment]
    attempts: tuple[InstanceOf[Attempt], ...] = Field(default=(), exclude=True)
    """The stories with their traces. A result that was read from JSON has none."""

    def __repr__(self) -> str:
        complete = sum(each.complete for each in self.summaries)
        finished = f"{complete:,} of {counted(len(self.stories), 'story')} finished"
        return f"<GenerateResult: {finished}, by {counted(len(self.summaries), 'system')}>"

    @property
    def corpus(self) -> Corpus:
        """The finished stories."""
        return Corpus(tuple(each.story for each in self.attempts if each.story))

    @property
    def systems(self) -> list[dict[str, Any]]:
        """A row for each system: how many stories it finished, and what one took on average."""
        return [each.to_dict() for each in self.summaries]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each story asked for, finished or not."""
        import pandas as pd

        return pd.DataFrame([each.to_dict() for each in self.stories])


def notes_on_systems(
    summaries: Sequence[SystemSummary], attempts: Sequence[Attempt], targets: Mapping[str, int]
) -> Iterator[Note]:
    """Notes on missed target lengths, forced goals and the effect of revision."""
    for summary in summaries:
        name = summary.system
        asked = [targets[each.prompt.id] for each in attempts if each.story and each.system == name]
        words = round(fmean(asked or [1]))
        if summary.words and not _MIN_LENGTH_RATIO <= summary.words / words <= _MAX_LENGTH_RATIO:
            text = f"{name} wrote {summary.words:,.0f} words a story, not {words:,}."
            yield Note.info("length_off_target", text)
        if forced := summary.events.get("goal forced"):
            text = f"{name} forced {counted(forced, 'goal')}, which its stories may not reach."
            yield Note.info("goals_forced", text)
        own = [each.story.extra for each in attempts if each.story and each.system == name]
        if revised := [each for each in own if each.get("errors_found") is not None]:
            found, left = (sum(e[key] for e in revised) for key in ("errors_found", "errors_left"))
            errors = counted(found, "error")
            text = f"The offline check found {errors} in {name}'s drafts; revising left {left:,}."
            yield Note.info("revised", text)
