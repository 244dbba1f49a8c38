"""One live call: within the budget and the limit on concurrency, with retries."""

import logging
import math
import random
import threading
import time
from contextlib import suppress

from storyeval.core import counted
from storyeval.llm.budget import Budget
from storyeval.llm.errors import (
    BilledFailure,
    CallFailed,
    NeverReachedError,
    RetryableError,
    Stopped,
)
from storyeval.llm.messages import Backend, Reply, Request, as_messages
from storyeval.llm.spec import ModelSpec
from storyeval.llm.usage import Usage

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
OUTAGE_SECONDS = 360.0
"""How long calls keep trying while the server answers none."""
FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 120.0

_MAX_BACKOFF_FACTOR = 32
_MAX_CONSECUTIVE_FAILURES = 8
_SECONDS_BETWEEN_NOTICES = 5
_SECONDS_TO_FIRST_CONTACT = 15
_TRIVIAL_PROMPT, _TRIVIAL_TOKENS = "Say OK.", 16
_ESTIMATE_MARGIN = 1.25


def worst_case(spec: ModelSpec, request: Request) -> Usage:
    """The most that a call could use. Its whole prompt may be written to the provider's cache."""
    prompt = round(request.input_tokens * _ESTIMATE_MARGIN)
    tokens = prompt, request.limit
    cases = (Usage.of(1, tokens, spec.price, estimated=True, cache=(0, n)) for n in (0, prompt))
    return max(cases, key=lambda usage: usage.priced_cost)


def usage_of(spec: ModelSpec, reply: Reply) -> Usage:
    tokens = reply.input_tokens, reply.output_tokens
    cache = reply.cached_input_tokens, reply.cache_write_tokens
    return Usage.of(1, tokens, spec.price, estimated=reply.estimated, cache=cache)


class RetryingCaller:
    def __init__(
        self, spec: ModelSpec, backend: Backend, budget: Budget, slots: threading.Semaphore
    ) -> None:
        self._spec = spec
        self._backend = backend
        self._budget = budget
        self._slots = slots
        self._consecutive_failures = 0
        self._last_error = ""
        self._next_notice = 0.0
        self.recoveries = 0
        """How often the model has begun to answer: once at first, and again after each failure."""
        self._is_answering = False
        self._failing_since: float | None = None
        self._last_good_start = -math.inf
        """When the latest attempt that was answered began."""

    def call(self, request: Request) -> Reply:
        # Without this, a thousand calls to a server that is down would each wait out its retries.
        if self._consecutive_failures >= _MAX_CONSECUTIVE_FAILURES:
            raise CallFailed(f"not sent, since the server keeps failing ({self._last_error})")
        start, failures = time.monotonic(), list[float]()
        while True:
            try:
                return self._attempt(request)
            except RetryableError as error:
                if error.adapted:
                    continue
                failures.append(time.monotonic())
                patience = self._patience(error, failures[0])
                if len(failures) == MAX_ATTEMPTS - 1 and patience > 0 and not error.is_outage:
                    self._ask_trivially(request)
                # A server that has answered nothing, and does not say it is busy, is set up wrong.
                patience *= self._is_answering or error.is_busy
                is_unreached = isinstance(error, NeverReachedError)
                is_late = is_unreached and failures[-1] - start > _SECONDS_TO_FIRST_CONTACT
                if is_late or (len(failures) >= MAX_ATTEMPTS and patience <= 0):
                    self._last_error = str(error)
                    self._consecutive_failures += _MAX_CONSECUTIVE_FAILURES if is_unreached else 1
                    raise CallFailed(f"{error} (tried {counted(len(failures), 'time')})") from None
                self._pause(error, len(failures), patience)

    def _patience(self, error: RetryableError, first_failure: float) -> float:
        """The seconds for which it is still worth waiting for the server to recover."""
        since = self._failing_since = self._failing_since or time.monotonic()
        # If later calls are being answered, the fault lies with this request.
        is_own_fault = not error.is_outage and self._last_good_start > first_failure
        return (
            0 if is_own_fault or error.may_be_billed else since + OUTAGE_SECONDS - time.monotonic()
        )

    def _ask_trivially(self, like: Request) -> None:
        """With no other call under way, only this can tell one bad request from a bad server."""
        messages = as_messages(_TRIVIAL_PROMPT)
        with suppress(RetryableError, CallFailed):
            self._attempt(Request(like.model, messages, _TRIVIAL_TOKENS, like.temperature))

    def _attempt(self, request: Request) -> Reply:
        most = worst_case(self._spec, request)
        used = Usage.of(1, (0, 0), self._spec.price)
        with self._slots:
            self._budget.reserve(most.priced_cost)
            start = time.monotonic()
            try:
                reply = self._backend.send(request)
                used = usage_of(self._spec, reply)
            except BilledFailure as failure:
                used = usage_of(self._spec, failure.spent)
                raise
            except RetryableError as error:
                used = most if error.may_be_billed else used
                raise
            except Stopped as stop:
                self._budget.stop(stop.reason)
                raise
            finally:
                self._budget.record(used)
                self._budget.settle(most.priced_cost, used.priced_cost)
        self.recoveries += not self._is_answering or self._failing_since is not None
        self._is_answering = True
        self._consecutive_failures, self._failing_since = 0, None
        self._last_good_start = max(self._last_good_start, start)
        return reply

    def _pause(self, error: RetryableError, attempts: int, patience: float) -> None:
        factor = min(2 ** (attempts - 1), _MAX_BACKOFF_FACTOR)
        backoff = FIRST_PAUSE_SECONDS * factor * random.uniform(0.75, 1.25)
        # A server that keeps asking for no pause at all is not to be hammered for minutes.
        is_obeyed = error.wait is not None and attempts < MAX_ATTEMPTS
        seconds = min(max(error.wait or 0, 0 if is_obeyed else backoff), MAX_PAUSE_SECONDS)
        if time.monotonic() >= self._next_notice:
            self._next_notice = time.monotonic() + _SECONDS_BETWEEN_NOTICES
            limit = f" Waiting up to {patience:.0f} s for it to recover." if patience >= 1 else ""
            name = self._spec.full_name
            log.info("%s: %s. Trying again in %.1f s.%s", name, error, seconds, limit)
        self._budget.halted.wait(seconds)
