"""One system's attempt at one prompt, however it ends."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from storyeval.core import Failure, Story
from storyeval.corpus.prompts import WritingPrompt
from storyeval.corpus.transcripts import is_refusal
from storyeval.generators.configs import SystemConfig
from storyeval.generators.context import GenerationContext, StoryFailed, tokens_for
from storyeval.generators.manuscript import Manuscript
from storyeval.generators.revise import Revision, revise
from storyeval.generators.trace import Call, Event, Step
from storyeval.llm import CallFailed, Pending, Stopped, Usage
from storyeval.llm.errors import excerpt
from storyeval.text.words import words

TRACE_FORMAT = 1


@dataclass(frozen=True, slots=True)
class Attempt:
    """`story` is None unless it was finished. With no failure either, replies are awaited."""

    system: str
    prompt: WritingPrompt = field(repr=False)
    story: Story | None
    failures: tuple[Failure, ...]
    usage: Usage
    """Of every reply that it rests on, cached or not: what the story costs to write afresh."""
    steps: tuple[Step, ...] = field(repr=False)
    kept: Mapping[str, Any] = field(repr=False)
    server_failed: bool = False
    """The fault was not the writer's, so the same command may yet finish it."""

    @property
    def id(self) -> str:
        return f"{self.system}/{self.prompt.id}"

    @property
    def status(self) -> str:
        return "complete" if self.story else "failed" if self.failures else "pending"

    @property
    def calls(self) -> list[Call]:
        return [step for step in self.steps if isinstance(step, Call)]

    @property
    def events(self) -> list[Event]:
        return [step for step in self.steps if isinstance(step, Event)]

    def summary(self) -> dict[str, Any]:
        names = {"id": self.id, "system": self.system, "prompt_id": self.prompt.id}
        reason = self.failures[0].reason if self.status == "failed" else None
        return names | {"status": self.status, "reason": reason} | spent(self.usage)

    def trace(self) -> dict[str, Any]:
        steps = [step.to_dict() for step in self.steps]
        return {"format": TRACE_FORMAT, **self.summary(), "steps": steps, "kept": self.kept}


def spent(usage: Usage) -> dict[str, Any]:
    counts = usage.to_dict()
    return {key: counts[key] for key in ("calls", "input_tokens", "output_tokens", "cost")}


def attempt(
    entrant: SystemConfig, prompt: WritingPrompt, desk: GenerationContext, signature: str
) -> Attempt:
    name = f"{entrant.name}/{prompt.id}"
    story, failures, server_failed = None, [], False
    try:
        manuscript = _whole(entrant.system.write(desk, entrant.options), prompt.text)
        revision = revise(desk, manuscript) if entrant.options.revise else None
        if revision is not None:
            manuscript = revision.manuscript
            failures = [Failure(name, "revise", reason) for reason in revision.failures]
        extra = _provenance(desk, signature, revision)
        story = Story(
            name,
            manuscript.text,
            entrant.name,
            prompt.id,
            prompt.text,
            prompt.reference,
            manuscript.segments,
            extra,
        )
    except (CallFailed, Stopped, StoryFailed) as failure:
        failures = [Failure(name, "generate", str(failure))]
        server_failed = isinstance(failure, CallFailed) and failure.kind == "server"
    except Pending:
        _forecast(entrant, desk)
    return Attempt(
        entrant.name,
        prompt,
        story,
        tuple(failures),
        desk.usage,
        desk.steps,
        desk.kept,
        server_failed,
    )


def _whole(manuscript: Manuscript, prompt: str) -> Manuscript:
    if reason := Story("", manuscript.text).unreadable:
        raise StoryFailed(reason)
    if is_refusal(manuscript.text):
        raise StoryFailed(f"refused: {excerpt(manuscript.text)}")
    if words(manuscript.text) == words(prompt):
        raise StoryFailed("the story only repeats the prompt")
    return manuscript


def _provenance(
    desk: GenerationContext, signature: str, revision: Revision | None
) -> dict[str, Any]:
    writers = sorted({step.model for step in desk.steps if isinstance(step, Call)})
    extra = {"written_by": ", ".join(writers), "signature": signature, **spent(desk.usage)}
    if revision is not None:
        extra |= {"errors_found": revision.found, "errors_left": revision.left}
    return extra


def _forecast(entrant: SystemConfig, desk: GenerationContext) -> None:
    """Add to a dry run's estimate the calls after the one at which it stopped."""
    if entrant.system.size is None:
        return
    size = entrant.system.size(desk.words, entrant.options)
    later = max(0, size.calls - desk.usage.calls - 1)
    tokens = (tokens_for(count * later // size.calls) for count in size[1:])
    desk.model("").expect(later, *tokens)
