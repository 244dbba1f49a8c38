"""A request and its reply, whatever serves them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from storyeval.core.signature import digest
from storyeval.llm.schemas import Schema
from storyeval.llm.tokens import estimate_tokens

Message = Mapping[str, str]
"""`role` and `content`, as in the chat completions API."""

Prompt = str | Sequence[Message]

Form = Sequence[str | Sequence[str]]
"""The shortest valid reply, as fixed texts and lists of options.

Small in-process models, which cannot keep to a format, fill it in. Others never see it.
"""

TokenProbabilities = tuple[str, Mapping[str, float]]
"""A token of a reply, and the log-probability of each likely token in its place."""

TOP_LOGPROBS = 20
_TOKENS_PER_MESSAGE = 4


@dataclass(frozen=True)
class Request:
    model: str
    messages: tuple[Message, ...]
    max_tokens: int
    temperature: float
    sample: int | str = 0
    logprobs: bool = False
    parameters: Mapping[str, Any] = field(default_factory=dict)
    form: Form | None = None
    schema: Schema | None = None
    """It only enforces what the prompt asks for, so it is no part of the id."""
    thinking_tokens: int = 0
    """Room beyond `max_tokens`. It asks for nothing new, so it is no part of the id either."""

    @property
    def limit(self) -> int:
        return self.max_tokens + self.thinking_tokens

    @cached_property
    def id(self) -> str:
        """The same on every machine. Batch files that users keep depend on how it is made."""
        settings = [self.max_tokens, float(self.temperature), self.sample, self.logprobs]
        return digest([self.model, self.messages, *settings, dict(self.parameters)], 32)

    @property
    def seed(self) -> int:
        return int(self.id[:7], 16)

    @cached_property
    def text(self) -> str:
        return "\n\n".join(message["content"] for message in self.messages)

    @cached_property
    def input_tokens(self) -> int:
        """An estimate."""
        return estimate_tokens(self.text) + _TOKENS_PER_MESSAGE * len(self.messages)


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    """The answer, without any thinking that came before it."""
    input_tokens: int
    output_tokens: int
    finished: bool = True
    """False if the token limit cut it off, which only `ask(partial=True)` accepts."""
    logprobs: Sequence[TokenProbabilities] = ()
    changes: Sequence[str] = ()
    """How the call differed from the request, as in `no temperature`."""
    estimated: bool = False
    """The model gave no token counts, so these are estimates."""
    cached_input_tokens: int = 0
    cache_write_tokens: int = 0
    """These two are the parts of `input_tokens` read from and written to the provider's cache."""
    model: str = ""
    """The model that served it, as the server names it."""
    thought: bool = False
    """Some of `output_tokens` went on thinking."""


class Backend(Protocol):
    def send(self, request: Request) -> Reply:
        """Make one attempt. Raises CallFailed, Stopped, RetryableError or InputError."""

    def weights(self) -> str | None:
        """A hash that changes when other weights take the model's name; None if unknown."""

    def close(self) -> None: ...


def as_messages(prompt: Prompt) -> tuple[Message, ...]:
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    return tuple({"role": each["role"], "content": encodable(each["content"])} for each in messages)


def encodable(text: str) -> str:
    """Half a surrogate pair is valid in JSON, but no request or file can carry it."""
    return text.encode("utf-8", "replace").decode("utf-8")
