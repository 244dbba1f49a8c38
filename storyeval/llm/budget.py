"""The caps on calls and cost, which all the models of a run share."""

import threading

from storyeval.core import option
from storyeval.llm.errors import Stopped
from storyeval.llm.usage import Usage

_RESUME = "Run the same command again to resume; finished calls are kept."
_START_OVER = "Raise it: with no cache, another run starts from the beginning."


class Budget:
    """Each call reserves its worst-case cost until its real cost is known."""

    def __init__(self, max_calls: int | None, max_cost: float | None, *, resumable: bool) -> None:
        self.max_calls = max_calls
        self.max_cost = max_cost
        self.usage = Usage()
        self.stop_reason: str | None = None
        self.halted = threading.Event()
        self._resume_advice = _RESUME if resumable else _START_OVER
        self._calls = 0
        self._spent = 0.0
        self._reserved: list[float] = []
        self._changed = threading.Condition()

    @property
    def is_capped(self) -> bool:
        return self.max_calls is not None or self.max_cost is not None

    def affords(self, calls: int, cost: float) -> bool:
        with self._changed:
            return self._within_calls(calls) and self._within_cost(cost + sum(self._reserved))

    def reserve(self, cost: float) -> None:
        """Admit one call, waiting if those in flight may yet leave room for it."""
        with self._changed:
            while self.stop_reason is None and not self.affords(1, cost):
                if not self._within_calls(1):
                    self.stop(
                        f"stopped at {option('max_calls', self.max_calls)}. {self._resume_advice}"
                    )
                elif not self._within_cost(cost):
                    self.stop(self._over_cost_reason(cost))
                else:
                    self._changed.wait()
            if self.stop_reason is not None:
                raise Stopped(self.stop_reason)
            self._calls += 1
            self._reserved.append(cost)

    def settle(self, reserved: float, cost: float) -> None:
        with self._changed:
            self._reserved.remove(reserved)
            self._spent += cost
            self._changed.notify_all()

    def record(self, usage: Usage) -> None:
        with self._changed:
            self.usage += usage

    def stop(self, reason: str) -> None:
        with self._changed:
            self.stop_reason = self.stop_reason or reason
            self._changed.notify_all()

    def halt(self) -> None:
        """Stop, and wake the calls that are waiting to retry."""
        self.stop("the run was interrupted")
        self.halted.set()

    def _over_cost_reason(self, cost: float) -> str:
        remedy = self._resume_advice
        if cost > (self.max_cost or 0):
            remedy = f"Raise it, or lower {option('max_tokens')}, all of which a call may spend."
        return (
            f"stopped at {option('max_cost', self.max_cost)}, since the next call could "
            f"cost {cost:.2g}. {remedy}"
        )

    def _within_calls(self, calls: int) -> bool:
        return self.max_calls is None or self._calls + calls <= self.max_calls

    def _within_cost(self, cost: float) -> bool:
        return self.max_cost is None or self._spent + cost <= self.max_cost
