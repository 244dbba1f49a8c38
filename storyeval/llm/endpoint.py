"""Where one model's replies come from: batch files, the cache, or a live call."""

import threading
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

from storyeval.core.signature import digest
from storyeval.llm.batch import BatchFolder, BatchLine, omitted_in_batch
from storyeval.llm.budget import Budget
from storyeval.llm.cache import ReplyCache
from storyeval.llm.completions import check_answered, read_completion
from storyeval.llm.errors import CallFailed, Pending, TooLong
from storyeval.llm.messages import Backend, Reply, Request, RetryableError
from storyeval.llm.providers import PROVIDERS, Provider
from storyeval.llm.retries import Caller, most_cost, usage_of
from storyeval.llm.spec import ModelSpec
from storyeval.llm.tokens import looks_truncated
from storyeval.llm.usage import Usage

# No server, and no batch service, has a shorter context, so a lower count is a placeholder.
_SHORTEST_CONTEXT = 250
_SHORTEST_BATCH_CONTEXT = 2000


@dataclass
class Shared:
    """What all the models of a session have in common."""

    budget: Budget
    slots: threading.Semaphore
    batch: BatchFolder | None
    dry_run: bool
    deferred: set[str] = field(default_factory=set)
    """The requests put off so far, each counted once however often it is asked."""
    pending: set[str] = field(default_factory=set)


class Endpoint:
    def __init__(
        self, spec: ModelSpec, backend: Backend, server: str, cache: ReplyCache, shared: Shared
    ) -> None:
        self.spec = spec
        self.backend = backend
        self.shared = shared
        self.changes: set[str] = set()
        self.miscounts = False
        """The server's token counts are placeholders, so they cannot show a cut prompt."""
        self._server = server
        self._cache = cache
        self._batch = shared.batch if spec.provider in PROVIDERS else None
        self._more_context = PROVIDERS.get(spec.provider, Provider("")).more_context
        self._caller = Caller(spec, backend, shared.budget, shared.slots)
        self._turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._lock = threading.Lock()

    def answer(self, request: Request, *, partial: bool, expected_tokens: int) -> Reply:
        limit = self.spec.context_tokens
        if limit is not None and request.input_tokens + expected_tokens > limit:
            raise TooLong(
                f"too long for the model: about {request.input_tokens:,} tokens and a reply do not "
                f"fit its context of {limit:,}. {self._more_context}"
            )
        # Twin requests take turns, so that the second gets the first one's reply, as on a rerun.
        with self._lock:
            turn = self._turns.setdefault(request.id, threading.Semaphore())
        with turn:
            reply = self._find(request, partial, expected_tokens)
        self.changes.update(reply.changes)
        if self._batch is None and self._falls_short(request, reply):
            self.miscounts = True
        check_answered(reply, request, partial=partial)
        return reply

    def is_cached(self, request: Request) -> bool:
        return self._cache.get(self._key(request)) is not None

    def forget(self, request: Request) -> None:
        """Have the next run ask again. A batch keeps its replies, and gets a retry instead."""
        if self._batch is None and not self.shared.dry_run:
            self._cache.forget(self._key(request))

    def has_batch_retry(self, request: Request) -> bool:
        """Whether a batch has answered this retry. If not, it is listed to be sent."""
        if self._batch is None:
            return False
        if self._batch.line_for(request) is not None or self.is_cached(request):
            return True
        self._defer(request, request.max_tokens // 4)
        return False

    def _key(self, request: Request) -> str:
        return digest([self._server, request.id, sorted(self.spec.omit)], 40)

    def _find(self, request: Request, partial: bool, expected_tokens: int) -> Reply:
        kept = self._cache.get(self._key(request))
        line = self._batch.line_for(request) if self._batch else None
        if kept is not None and (line is None or line.answer in (None, kept.text)):
            self.shared.budget.record(Usage(cached=1))
            return kept
        if line is not None:
            try:
                return self._keep(request, self._read(line, request), partial)
            except CallFailed:
                self._defer(request, expected_tokens)
                raise
        if self._batch or self.shared.dry_run:
            self._defer(request, expected_tokens)
            if self.shared.dry_run:
                raise Pending("not sent in a dry run")
            self.shared.pending.add(request.id)
            raise Pending("waiting for a batch reply")
        return self._keep(request, self._caller.call(request), partial)

    def _read(self, line: BatchLine, request: Request) -> Reply:
        if line.complaint is not None:
            if line.complaint.status == 200:
                raise CallFailed(f"the batch failed: {line.complaint.message}")
            raise line.complaint.failure(self._more_context)
        try:
            reply = read_completion(line.body, request)
        except RetryableError as trouble:
            raise CallFailed(str(trouble)) from None
        if not self.shared.dry_run:
            self.shared.budget.record(usage_of(self.spec, reply))
        omitted = omitted_in_batch(self.spec, request)
        return replace(reply, changes=[f"no {name}" for name in omitted])

    def _falls_short(self, request: Request, reply: Reply) -> bool:
        is_counted = not reply.estimated and self.spec.provider in PROVIDERS
        return is_counted and looks_truncated(request.text, reply.input_tokens)

    def _keep(self, request: Request, reply: Reply, partial: bool) -> Reply:
        shortest = _SHORTEST_CONTEXT if self._batch is None else _SHORTEST_BATCH_CONTEXT
        if reply.input_tokens >= shortest and self._falls_short(request, reply):
            raise TooLong(
                f"the server read only {reply.input_tokens:,} of about {request.input_tokens:,} "
                f"tokens, so its reply was discarded. {self._more_context}"
            )
        check_answered(reply, request, partial=partial)
        if not self.shared.dry_run:
            self._cache.put(self._key(request), reply)
        return reply

    def _defer(self, request: Request, expected_tokens: int) -> None:
        shared = self.shared
        if request.id in shared.deferred:
            return
        if shared.dry_run:
            tokens = request.input_tokens, expected_tokens
            shared.budget.record(Usage.of(1, tokens, self.spec.price, estimated=True))
        elif self._batch is not None:
            cost = most_cost(self.spec, request)
            shared.budget.hold(cost)
            shared.budget.settle(cost, cost)
            self._batch.add(self.spec, request)
        shared.deferred.add(request.id)
