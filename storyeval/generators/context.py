"""The models, input and trace that a generator uses for one story."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar, Unpack

from storyeval.core.signature import digest
from storyeval.generators.manuscript import StoryFailed
from storyeval.generators.replies import Shape, read_json, read_prose, reject_refusal
from storyeval.generators.trace import Call, Event, TraceStep
from storyeval.llm import CallFailed, Model, Reply, Request, Session, Usage, fenced, schema_of
from storyeval.llm.model import DEFAULT_MAX_TOKENS, AskOptions
from storyeval.llm.retries import usage_of

Item = TypeVar("Item")
T = TypeVar("T")

DEFAULT_TEMPERATURE = 1.0
_TOKENS_PER_WORD = 4 / 3


@dataclass
class _Branch:
    """A sequence of calls. Each item of a `gather` has its own, so thread order has no effect."""

    path: tuple[int, ...] = ()
    request_counts: Counter[str] = field(default_factory=Counter)
    steps: list[TraceStep] = field(default_factory=list)


def words_to_tokens(words: int) -> int:
    return round(words * _TOKENS_PER_WORD)


def token_limits(words: int) -> AskOptions:
    """Token settings for a reply of about this many words, with room for reasoning."""
    return {
        "max_tokens": max(DEFAULT_MAX_TOKENS, 2 * words),
        "expected_tokens": words_to_tokens(words),
    }


class GenerationContext:
    """Calls models by role for one story, and records every call in its trace.

    `prompt` is the writing prompt, `words` the target length and `columns` the rest of the
    prompt's row. A role such as `writer.climax` uses the model given for it, else the one for
    `writer`, else the main model. Repeating a request gets a new sample.
    """

    def __init__(
        self,
        prompt: str,
        words: int,
        session: Session,
        models: Mapping[str, Model],
        *,
        seed: int = 0,
        columns: Mapping[str, Any] | None = None,
    ) -> None:
        self.prompt = prompt
        self.words = words
        self.columns = columns or {}
        self.kept: dict[str, Any] = {}
        self._session = session
        self._models = models
        self._seed = seed
        self._main = _Branch()
        self._thread = threading.local()

    @property
    def task(self) -> str:
        """The writing prompt in tags that separate it from the instructions around it."""
        return fenced("prompt", self.prompt)

    @property
    def roles(self) -> tuple[str, ...]:
        """The roles that were given a model of their own."""
        return tuple(role for role in self._models if role)

    @property
    def steps(self) -> tuple[TraceStep, ...]:
        return tuple(self._main.steps)

    @property
    def usage(self) -> Usage:
        return sum((step.usage for step in self.steps if isinstance(step, Call)), Usage())

    def model(self, role: str) -> Model:
        names = (role, role.partition(".")[0], "")
        return next(self._models[name] for name in names if name in self._models)

    def reply(self, role: str, prompt: str, **settings: Unpack[AskOptions]) -> Reply:
        """The raw reply, which may be a refusal."""
        with self._traced_call(role, prompt, settings) as (model, merged):
            return model.ask(prompt, **merged)

    def ask(self, role: str, prompt: str, **settings: Unpack[AskOptions]) -> str:
        """The reply's text. A refusal fails the story, so that it is not read as a plan."""
        return reject_refusal(role, self.reply(role, prompt, **settings).text)

    def ask_parsed(
        self, role: str, prompt: str, parse: Callable[[str], T], **settings: Unpack[AskOptions]
    ) -> T:
        """`parse(reply)`. On a ValueError, the model is shown the error and asked once more."""
        with self._traced_call(role, prompt, settings) as (model, merged):
            return model.ask_parsed(prompt, lambda reply: parse(reply.text), **merged)

    def ask_json(
        self, role: str, prompt: str, shape: type[Shape], **settings: Unpack[AskOptions]
    ) -> Shape:
        settings = AskOptions(schema=schema_of(shape)) | settings
        return self.ask_parsed(role, prompt, lambda text: read_json(text, shape), **settings)

    def write(self, role: str, prompt: str, words: int, **settings: Unpack[AskOptions]) -> str:
        """Prose of about `words` words, with no greeting or title."""
        reply = self.ask(role, prompt, **(token_limits(words) | settings))
        return read_prose(role, reply.removeprefix(self.task))

    def gather(self, work: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
        """Run `work` on all items concurrently, in one batch round. Any failure is raised."""
        parent, units = self._branch, list(items)
        before = parent.request_counts.copy()
        branches = [_Branch((*parent.path, index), before.copy()) for index in range(len(units))]

        def run_branch(index: int) -> tuple[T] | StoryFailed:
            self._thread.branch = branches[index]
            try:
                # Wrapped, so that a failure which `work` returns is not taken for one it raised.
                return (work(units[index]),)
            except StoryFailed as failure:
                return failure
            finally:
                del self._thread.branch

        try:
            outcomes = self._session.gather(run_branch, range(len(units)))
        finally:
            for branch in branches:
                parent.steps += branch.steps
                parent.request_counts += branch.request_counts - before
        results = []
        for outcome in outcomes:
            if isinstance(outcome, CallFailed | StoryFailed):
                raise outcome
            results.append(outcome[0])
        return results

    def log(self, event: str, /, **details: Any) -> None:
        """Add a decision to the story's trace."""
        self._branch.steps.append(Event(event, details))

    def keep(self, name: str, value: Any) -> None:
        """Save a value with the trace. Text with a name like `script.txt` also gets a file."""
        self.kept[name] = value

    @property
    def _branch(self) -> _Branch:
        return getattr(self._thread, "branch", self._main)

    @contextmanager
    def _traced_call(
        self, role: str, prompt: str, settings: AskOptions
    ) -> Iterator[tuple[Model, AskOptions]]:
        model, branch, key = self.model(role), self._branch, digest(prompt)
        sample = ".".join(map(str, (self._seed, *branch.path, branch.request_counts[key])))
        branch.request_counts[key] += 1

        def record(request: Request, reply: Reply) -> None:
            sent = request.messages[-1]["content"]
            branch.steps.append(
                Call(role, model.name, sent, reply.text, usage_of(model.spec, reply))
            )

        defaults: AskOptions = {"temperature": DEFAULT_TEMPERATURE, "sample": sample}
        try:
            yield model.traced(record), defaults | settings
        except CallFailed as failure:
            self.log("call failed", role=role, reason=failure.reason, reply=failure.reply)
            raise CallFailed(f"{role}: {failure.reason}", failure.kind, failure.reply) from None
