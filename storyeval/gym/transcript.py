"""A loaded transcript, whoever logged it, with the ratings and the log that came with it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from storyeval.core import InputError, Segment, Span, Story
from storyeval.corpus.transcripts import EPISODE_FORMAT, format_transcript, read_messages
from storyeval.formats.toml_files import describe_validation_error


class EpisodeTurn(BaseModel):
    model_config = ConfigDict(extra="allow")

    turn: int
    role: str
    speaker: str = ""
    start: int
    end: int

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


class EpisodeMessage(EpisodeTurn):
    """A turn with its text. Its other keys are whatever the log had, so they may be anything."""

    content: str

    @property
    def offered_choices(self) -> list[Any]:
        choices = getattr(self, "choices", None)
        return list(choices) if isinstance(choices, list | dict) else []

    def artifact_field(self, name: str) -> str | None:
        artifact = getattr(self, "artifact", None)
        value = artifact.get(name) if isinstance(artifact, dict) else None
        return value if isinstance(value, str) else None


class RatingSheet(BaseModel):
    """One rater's scores for one episode, or why there are none."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    rater: str
    kind: Literal["human", "judge"]
    scores: dict[str, Any] = {}
    reasons: dict[str, str | None] = {}
    failure: str | None = None


class OverrideQuote(BaseModel):
    start: int
    end: int
    line: int
    quote: str


class Override(BaseModel):
    turn: int
    resisted: str
    evidence: OverrideQuote
    user_evidence: OverrideQuote | None
    judges: list[str]


class StepOutcome(BaseModel):
    turn: int
    step: str
    degraded: bool = False
    problems: list[str] = []
    details: dict[str, Any] = {}
    reply: str | None = None


class _LoggedStep(StepOutcome):
    prompt: str | None = None


class EpisodeRecord(BaseModel):
    """The columns that a transcript may have besides a story's."""

    turns: list[EpisodeTurn]
    ratings: list[RatingSheet] = []
    overrides: list[Override] | None = None
    """None until a judge has looked."""
    steps: list[_LoggedStep] = []
    title: str | None = None
    ended: str | None = None
    user_model: str | None = None
    signature: str | None = None
    judged: str | None = None
    """The signature of the judges' ratings."""


@dataclass(eq=False)
class Transcript:
    story: Story
    record: EpisodeRecord

    @classmethod
    def of(cls, story: Story) -> "Transcript":
        if story.extra.get("turns") is None:
            raise InputError(
                f"{story.id} is not a transcript. Give episodes, NARRA-Gym's logs, or rows of "
                "messages with role and content."
            )
        given = {name: value for name, value in story.extra.items() if value is not None}
        try:
            record = EpisodeRecord.model_validate(given)
        except ValidationError as error:
            raise InputError(
                f"{story.id}: {describe_validation_error(error)}. Fix or remove it."
            ) from None
        quoted = (e for o in record.overrides or () for e in (o.evidence, o.user_evidence) if e)
        if any(story.text[each.start : each.end] != each.quote for each in quoted):
            # The messages were edited since a judge looked.
            record.overrides = None
        return cls(story, record)

    @classmethod
    def of_episode(cls, row: dict[str, Any]) -> "Transcript":
        """An episode that was just played, as it would load from its file."""
        extra = {name: value for name, value in row.items() if value is not None}
        names = {name: extra.pop(name) for name in ("id", "system", "prompt_id", "prompt")}
        messages = extra.pop("messages")
        layout = format_transcript([] if row["error"] else read_messages(messages, row["id"]))
        segments = tuple(Segment(**each) for each in layout["segments"])
        extra["turns"] = layout["turns"]
        return cls.of(Story(**names, text=layout["text"], segments=segments, extra=extra))

    @property
    def persona(self) -> str:
        return self.story.prompt_id or self.story.id

    @cached_property
    def error(self) -> str | None:
        return self.story.unreadable and str(self.story.extra.get("error") or self.story.unreadable)

    @property
    def story_turns(self) -> int:
        return len({turn.turn for turn in self.record.turns if turn.role == "assistant"})

    def messages(self) -> list[EpisodeMessage]:
        return [
            EpisodeMessage.model_validate(dict(turn) | {"content": turn.span.of(self.story.text)})
            for turn in self.record.turns
        ]

    def to_row(self) -> dict[str, Any]:
        """The row of an episodes file, which loads back as this transcript."""
        derived = ("text", "segments", "turns", "turn", "start", "end")
        row = {"episode_format": EPISODE_FORMAT} | self.story.to_dict() | self.record.model_dump()
        messages = [{k: v for k, v in m if v and k not in derived} for m in self.messages()]
        kept = {name: value for name, value in row.items() if value is not None}
        return {k: v for k, v in kept.items() if k not in derived} | {"messages": messages}
