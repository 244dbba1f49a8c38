"""The record of how one story was written."""

from dataclasses import dataclass, field
from typing import Any

from storyeval.llm import Usage


@dataclass(frozen=True, slots=True)
class Call:
    """A reply that the story rests on, whether it was paid for now or came from the cache."""

    role: str
    model: str
    prompt: str = field(repr=False)
    reply: str = field(repr=False)
    usage: Usage

    def to_dict(self) -> dict[str, Any]:
        said = {"role": self.role, "model": self.model, "prompt": self.prompt, "reply": self.reply}
        tokens = self.usage.input_tokens, self.usage.output_tokens
        return {"step": "call", **said, "input_tokens": tokens[0], "output_tokens": tokens[1]}


@dataclass(frozen=True, slots=True)
class Event:
    """A decision of the system's, such as a rejected outline or a forced goal."""

    name: str
    details: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return {"step": self.name, "details": self.details}


Step = Call | Event
