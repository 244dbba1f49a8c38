"""One live call: within the budget and the limit on concurrency, retried while there is hope."""

import logging
import random
import threading
import time

from storyeval.llm.budget import Budget
from storyeval.llm.completions import Unusable
from storyeval.llm.errors import CallFailed, Stopped
from storyeval.llm.messages import Backend, Reply, Request, RetryableError
from storyeval.llm.spec import ModelSpec
from storyeval.llm.usage import Usage

log = logging.getLogger(__name__)

ATTEMPTS = 5
ATTEMPTS_WHEN_LIMITED = 8
"""Rate limits are mostly set by the minute, and the pauses between so many add up to one."""
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 120.0

_FAILURES_OF_A_DEAD_SERVER = 8
_SECONDS_BETWEEN_NOTICES = 5
_ESTIMATE_MARGIN = 1.25


def most_cost(spec: ModelSpec, request: Request) -> float:
    tokens = round(request.input_tokens * _ESTIMATE_MARGIN), request.max_tokens
    return Usage.of(1, tokens, spec.price).priced_cost


def usage_of(spec: ModelSpec, reply: Reply) -> Usage:
    tokens = reply.input_tokens, reply.output_tokens
    return Usage.of(1, tokens, spec.price, estimated=reply.estimated)


class Caller:
    def __init__(
        self, spec: ModelSpec, backend: Backend, budget: Budget, slots: threading.Semaphore
    ) -> None:
        self._spec = spec
        self._backend = backend
        self._budget = budget
        self._slots = slots
        self._failures_in_a_row = 0
        self._last_trouble = ""
        self._next_notice = 0.0

    def call(self, request: Request) -> Reply:
        # Without this, a thousand calls to a server that is down would each wait out its retries.
        if self._failures_in_a_row >= _FAILURES_OF_A_DEAD_SERVER:
            raise CallFailed(f"not sent, since the server keeps failing ({self._last_trouble})")
        attempts = 0
        while True:
            try:
                return self._attempt(request)
            except RetryableError as trouble:
                if trouble.adapted:
                    continue
                attempts += 1
                if attempts >= (ATTEMPTS_WHEN_LIMITED if trouble.rate_limit else ATTEMPTS):
                    self._last_trouble = str(trouble)
                    self._failures_in_a_row += 1
                    raise CallFailed(f"{trouble} (tried {attempts} times)") from None
                self._pause(trouble, attempts)

    def _attempt(self, request: Request) -> Reply:
        held = most_cost(self._spec, request)
        used, unseen_cost = Usage.of(1, (0, 0), self._spec.price), 0.0
        with self._slots:
            self._budget.hold(held)
            try:
                reply = self._backend.send(request)
                used = usage_of(self._spec, reply)
            except Unusable as failure:
                used = usage_of(self._spec, failure.spent)
                raise
            except RetryableError as trouble:
                unseen_cost = held if trouble.may_be_billed else 0.0
                raise
            except Stopped as stop:
                self._budget.stop(stop.reason)
                raise
            finally:
                self._budget.record(used)
                self._budget.settle(held, used.priced_cost + unseen_cost)
        self._failures_in_a_row = 0
        return reply

    def _pause(self, trouble: RetryableError, attempts: int) -> None:
        backoff = FIRST_PAUSE * 2 ** (attempts - 1) * random.uniform(0.75, 1.25)
        seconds = min(backoff if trouble.wait is None else trouble.wait, LONGEST_PAUSE)
        if time.monotonic() >= self._next_notice:
            self._next_notice = time.monotonic() + _SECONDS_BETWEEN_NOTICES
            log.info("%s: %s. Trying again in %.1f s.", self._spec.full_name, trouble, seconds)
        self._budget.halted.wait(seconds)
