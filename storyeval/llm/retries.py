"""One live call: within the budget and the limit on concurrency, with retries."""

import logging
import random
import threading
import time

from storyeval.llm.budget import Budget
from storyeval.llm.errors import BilledFailure, CallFailed, RetryableError, Stopped
from storyeval.llm.messages import Backend, Reply, Request
from storyeval.llm.spec import ModelSpec
from storyeval.llm.usage import Usage

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
MAX_RATE_LIMITED_ATTEMPTS = 8
"""Rate limits are mostly set by the minute, and the pauses between so many add up to one."""
FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 120.0

_MAX_CONSECUTIVE_FAILURES = 8
_SECONDS_BETWEEN_NOTICES = 5
_ESTIMATE_MARGIN = 1.25


def worst_case(spec: ModelSpec, request: Request) -> Usage:
    """The most that a call could use. Its whole prompt may be written to the provider's cache."""
    prompt = round(request.input_tokens * _ESTIMATE_MARGIN)
    tokens = prompt, request.max_tokens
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

    def call(self, request: Request) -> Reply:
        # Without this, a thousand calls to a server that is down would each wait out its retries.
        if self._consecutive_failures >= _MAX_CONSECUTIVE_FAILURES:
            raise CallFailed(f"not sent, since the server keeps failing ({self._last_error})")
        attempts = 0
        while True:
            try:
                return self._attempt(request)
            except RetryableError as error:
                if error.adapted:
                    continue
                attempts += 1
                if attempts >= (MAX_RATE_LIMITED_ATTEMPTS if error.rate_limit else MAX_ATTEMPTS):
                    self._last_error = str(error)
                    self._consecutive_failures += 1
                    raise CallFailed(f"{error} (tried {attempts} times)") from None
                self._pause(error, attempts)

    def _attempt(self, request: Request) -> Reply:
        most = worst_case(self._spec, request)
        used = Usage.of(1, (0, 0), self._spec.price)
        with self._slots:
            self._budget.reserve(most.priced_cost)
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
        self._consecutive_failures = 0
        return reply

    def _pause(self, error: RetryableError, attempts: int) -> None:
        backoff = FIRST_PAUSE_SECONDS * 2 ** (attempts - 1) * random.uniform(0.75, 1.25)
        seconds = min(backoff if error.wait is None else error.wait, MAX_PAUSE_SECONDS)
        if time.monotonic() >= self._next_notice:
            self._next_notice = time.monotonic() + _SECONDS_BETWEEN_NOTICES
            log.info("%s: %s. Trying again in %.1f s.", self._spec.full_name, error, seconds)
        self._budget.halted.wait(seconds)
