"""What a system has to write one story with."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar, Unpack

from pydantic import BaseModel

from storyeval.core.signature import digest
from storyeval.corpus.transcripts import is_refusal
from storyeval.generators.prose import bare
from storyeval.generators.trace import Call, Event, Step
from storyeval.llm import CallFailed, Model, Reply, Request, Session, Usage, fenced, final_json
from storyeval.llm.errors import excerpt
from storyeval.llm.model import DEFAULT_MAX_TOKENS, AskOptions
from storyeval.llm.retries import usage_of

Item = TypeVar("Item")
T = TypeVar("T")
Shape = TypeVar("Shape", bound=BaseModel)

DEFAULT_TEMPERATURE = 1.0
_TOKENS_PER_WORD = 4 / 3


class StoryFailed(Exception):  # noqa: N818
    """The system cannot finish this story. The message says why."""


@dataclass
class _Strand:
    """One line of work. Each item of a `gather` has its own, so that threads change nothing."""

    path: tuple[int, ...] = ()
    asked: Counter[str] = field(default_factory=Counter)
    steps: list[Step] = field(default_factory=list)


def tokens_for(words: int) -> int:
    return round(words * _TOKENS_PER_WORD)


def room_for(words: int) -> AskOptions:
    """Settings for a reply of about this many words, with room to think and to run long."""
    return {"max_tokens": max(DEFAULT_MAX_TOKENS, 2 * words), "expected_tokens": tokens_for(words)}


class GenerationContext:
    """`prompt` and `words` are the task, and `columns` the rest of the prompt's row.

    A role such as `writer.climax` gets the model given for it, else the one for `writer`, else
    the main one. Asking the same thing again gets a fresh reply.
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
        self._main = _Strand()
        self._here = threading.local()

    @property
    def task(self) -> str:
        """The prompt, fenced so that it stays apart from the instructions around it."""
        return fenced("prompt", self.prompt)

    @property
    def roles(self) -> tuple[str, ...]:
        """Those that were given a model of their own."""
        return tuple(role for role in self._models if role)

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(self._main.steps)

    @property
    def usage(self) -> Usage:
        return sum((step.usage for step in self.steps if isinstance(step, Call)), Usage())

    def model(self, role: str) -> Model:
        names = (role, role.partition(".")[0], "")
        return next(self._models[name] for name in names if name in self._models)

    def reply(self, role: str, prompt: str, **asking: Unpack[AskOptions]) -> Reply:
        with self._calling(role, prompt, asking) as (model, settings):
            return model.ask(prompt, **settings)

    def ask(self, role: str, prompt: str, **asking: Unpack[AskOptions]) -> str:
        """A refusal fails the story, lest later agents take it for a plan."""
        return unless_refused(role, self.reply(role, prompt, **asking).text)

    def ask_parsed(
        self, role: str, prompt: str, parse: Callable[[str], T], **asking: Unpack[AskOptions]
    ) -> T:
        """What `parse` makes of the reply. Its ValueError is put to the model, once, to repair."""
        with self._calling(role, prompt, asking) as (model, settings):
            return model.ask_parsed(prompt, lambda reply: parse(reply.text), **settings)

    def ask_json(
        self, role: str, prompt: str, shape: type[Shape], **asking: Unpack[AskOptions]
    ) -> Shape:
        return self.ask_parsed(role, prompt, lambda text: read_json(text, shape), **asking)

    def write(self, role: str, prompt: str, words: int, **asking: Unpack[AskOptions]) -> str:
        """Prose of about so many words, with no greeting or title."""
        reply = self.ask(role, prompt, **(room_for(words) | asking))
        return as_prose(role, reply.removeprefix(self.task))

    def gather(self, work: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
        """Do independent pieces of work at once, in one round of a batch. Any failure is raised."""
        parent, units = self._strand, list(items)
        before = parent.asked.copy()
        strands = [_Strand((*parent.path, index), before.copy()) for index in range(len(units))]

        def in_strand(index: int) -> tuple[T] | StoryFailed:
            self._here.strand = strands[index]
            try:
                # Wrapped, so that a failure which `work` returns is not taken for one it raised.
                return (work(units[index]),)
            except StoryFailed as failure:
                return failure
            finally:
                del self._here.strand

        try:
            outcomes = self._session.gather(in_strand, range(len(units)))
        finally:
            for strand in strands:
                parent.steps += strand.steps
                parent.asked += strand.asked - before
        results = []
        for outcome in outcomes:
            if isinstance(outcome, CallFailed | StoryFailed):
                raise outcome
            results.append(outcome[0])
        return results

    def log(self, event: str, /, **details: Any) -> None:
        """Add a decision to the story's trace."""
        self._strand.steps.append(Event(event, details))

    def keep(self, name: str, value: Any) -> None:
        """Save a plan or the like with the trace. Text named as a file is also written as one."""
        self.kept[name] = value

    @property
    def _strand(self) -> _Strand:
        return getattr(self._here, "strand", self._main)

    @contextmanager
    def _calling(
        self, role: str, prompt: str, asking: AskOptions
    ) -> Iterator[tuple[Model, AskOptions]]:
        model, strand, key = self.model(role), self._strand, digest(prompt)
        sample = ".".join(map(str, (self._seed, *strand.path, strand.asked[key])))
        strand.asked[key] += 1

        def record(request: Request, reply: Reply) -> None:
            said = request.messages[-1]["content"]
            strand.steps.append(
                Call(role, model.name, said, reply.text, usage_of(model.spec, reply))
            )

        usual: AskOptions = {"temperature": DEFAULT_TEMPERATURE, "sample": sample}
        try:
            yield model.traced(record), usual | asking
        except CallFailed as failure:
            self.log("call failed", role=role, reason=failure.reason, reply=failure.reply)
            raise CallFailed(f"{role}: {failure.reason}", failure.kind, failure.reply) from None


def read_json(text: str, shape: type[Shape]) -> Shape:
    return shape.model_validate(final_json(text))


def unless_refused(role: str, reply: str) -> str:
    if is_refusal(reply):
        raise StoryFailed(f"{role}: refused: {excerpt(reply)}")
    return reply


def as_prose(role: str, reply: str) -> str:
    prose = bare(unless_refused(role, reply))
    if not any(map(str.isalnum, prose)):
        raise StoryFailed(f"{role}: the reply holds no prose: {excerpt(reply)}")
    return prose
