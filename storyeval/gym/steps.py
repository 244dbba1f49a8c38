"""An episode's model calls. Each is logged, and a malformed reply degrades only its own step."""

import re
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from storyeval.llm import CallFailed, Model, Prompt, final_json
from storyeval.llm.messages import as_messages
from storyeval.llm.replies import json_blocks

Shape = TypeVar("Shape", bound=BaseModel)

WRITING_TEMPERATURE = 0.8
USER_STEP = "user"
"""The name of the step in which a simulated user acts."""

_MODELS_OWN_FAULTS = ("refused", "cut_off", "invalid")
_MARKUP = re.compile(r"```\w*|^> ?", re.MULTILINE)


@dataclass(slots=True)
class Step:
    """`problems` say how the step was degraded. `details` are what it decided."""

    turn: int
    name: str
    prompt: str | None = None
    reply: str | None = None
    cut_off: bool = False
    problems: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return {
            "turn": self.turn,
            "step": self.name,
            "degraded": bool(self.problems),
            "problems": self.problems,
            "details": self.details,
            "prompt": self.prompt,
            "reply": self.reply,
        }


@dataclass(slots=True)
class StepLog:
    sample: str
    """Part of each call's cache key, so that a repeat of the episode gets its own replies."""
    turn: int = 0
    steps: list[Step] = field(default_factory=list)

    def add(self, name: str, **details: Any) -> Step:
        self.steps.append(Step(self.turn, name, details=details))
        return self.steps[-1]

    def ask(self, model: Model, name: str, prompt: Prompt, *, temperature: float = 0) -> Step:
        """A malformed reply stays in the cache, so a resumed episode takes the same course.

        A server's fault is raised: degrading for it would lower the score of a blameless model.
        """
        step = self.add(name)
        step.prompt = "\n\n".join(message["content"] for message in as_messages(prompt))
        sample = f"{self.sample}/{self.turn}/{name}"
        try:
            reply = model.ask(prompt, temperature=temperature, sample=sample, partial=True)
        except CallFailed as failure:
            step.problems.append(failure.reason)
            if failure.kind not in _MODELS_OWN_FAULTS:
                raise CallFailed(f"turn {self.turn}, {name}: {failure.reason}") from None
            return step
        step.reply, step.cut_off = reply.text, not reply.finished
        if step.cut_off:
            step.problems.append("the token limit cut the reply off")
        return step


@dataclass(frozen=True, slots=True)
class ParsedReply(Generic[Shape]):
    value: Shape
    prose: str
    """What the reply said outside its JSON."""
    problem: str | None


def parse_reply(step: Step, shape: type[Shape], *needed: str) -> ParsedReply[Shape]:
    """Parse the step's reply leniently: a bad field keeps its default, and is logged."""
    text, problem = step.reply or "", None
    try:
        found = final_json(text)
        if not isinstance(found, dict):
            raise ValueError("its JSON is not one object")
    except ValueError as error:
        found, problem = {}, str(error)
    fields = {key.casefold(): value for key, value in found.items() if value is not None}
    try:
        value, wrong = shape.model_validate(fields), set()
    except ValidationError as error:
        wrong = {str(each["loc"][0]) for each in error.errors()}
        value = shape.model_validate({k: v for k, v in fields.items() if k not in wrong})
    lacking = sorted(wrong | {name for name in needed if getattr(value, name) in ("", [], None)})
    if lacking and not problem:
        problem = f"it has no usable {', '.join(lacking)}"
    if problem and step.reply is not None:
        step.problems.append(problem)
    return ParsedReply(value, strip_json(text), problem)


def strip_json(text: str) -> str:
    for block in reversed(list(json_blocks(text))):
        text = text[: block.start] + text[block.end :]
    return _MARKUP.sub("", text).strip().removesuffix("{").strip()
