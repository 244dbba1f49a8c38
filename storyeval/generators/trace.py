"""The steps of a story's trace: model calls and the generator's decisions."""

from dataclasses import dataclass, field
from typing import Any

from storyeval.llm import Usage


@dataclass(frozen=True, slots=True)
class Call:
    """One model call, whether it was made in this run or answered from the cache."""

    role: str
    model: str
    prompt: str = field(repr=False)
    reply: str = field(repr=False)
    usage: Usage

    def to_dict(self) -> dict[str, Any]:
        return {
            "step": "call",
            "role": self.role,
            "model": self.model,
            "prompt": self.prompt,
            "reply": self.reply,
            "input_tokens": self.usage.input_tokens,
            "output_tokens": self.usage.output_tokens,
        }


@dataclass(frozen=True, slots=True)
class Event:
    """A decision of the generator, such as a rejected outline or a forced goal."""

    name: str
    details: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return {"step": self.name, "details": self.details}


TraceStep = Call | Event
