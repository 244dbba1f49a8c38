"""One run's models, with the budget, cache and batch folder that they share."""

import copy
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar, Unpack

from storyeval.core import Note, Progress, counted, listed, option, silent
from storyeval.core.files import cache_folder
from storyeval.llm.backends.function import Function
from storyeval.llm.backends.local import Local
from storyeval.llm.backends.server import Server
from storyeval.llm.batch import BatchFolder
from storyeval.llm.budget import Budget
from storyeval.llm.cache import ReplyCache
from storyeval.llm.endpoint import Endpoint, SessionState
from storyeval.llm.errors import CallFailed, NoReply, Pending, Stopped
from storyeval.llm.model import Model
from storyeval.llm.options import (
    DEFAULT_CONCURRENCY,
    DEFAULT_TIMEOUT,
    CallOptions,
    check_key_address,
    check_options,
    unused_prices,
    with_options,
)
from storyeval.llm.providers import PROVIDERS
from storyeval.llm.scheduler import Scheduler
from storyeval.llm.spec import ModelLike, ModelSpec, as_spec
from storyeval.llm.usage import Usage

Item = TypeVar("Item")
T = TypeVar("T")

log = logging.getLogger(__name__)


@contextmanager
def open_session(**options: Unpack[CallOptions]) -> Iterator["Session"]:
    """On leaving, batch requests are written. The session's counts can still be read after."""
    check_options(options)
    if (outer := options.get("session")) is not None:
        yield outer.stage()
        return
    with closing(Session(options)) as session:
        yield session
        session.finish()


class Session:
    def __init__(self, options: CallOptions) -> None:
        self._options = options
        concurrency = options.get("concurrency") or DEFAULT_CONCURRENCY
        folder, cache = options.get("replay") or options.get("batch"), options.get("cache")
        resumable = cache is not False or bool(folder)
        self._state = SessionState(
            Budget(options.get("max_calls"), options.get("max_cost"), resumable=resumable),
            threading.Semaphore(concurrency),
            BatchFolder(Path(folder).expanduser()) if folder else None,
            options.get("dry_run", False),
        )
        keeps_nothing = cache is False or options.get("replay")
        self._cache = ReplyCache(
            None if keeps_nothing else Path(cache or cache_folder()).expanduser()
        )
        self._scheduler = Scheduler(concurrency)
        self._endpoints: list[Endpoint] = []
        self._given: list[ModelSpec] = []
        self._lock = threading.Lock()
        self._before = Usage(), 0
        self._is_stage = False

    def model(self, model: ModelLike) -> Model:
        """Needs no key, network or weights until a call is really made."""
        given = as_spec(model)
        spec = with_options(given, self._options)
        with self._lock:
            self._given += [] if given in self._given else [given]
            check_key_address(self._given, self._options)
            endpoint = next((each for each in self._endpoints if each.spec == spec), None)
            if endpoint is None:
                endpoint = self._connect(spec, is_named=isinstance(model, ModelSpec))
                self._endpoints.append(endpoint)
        return Model(endpoint)

    def map(
        self,
        work: Callable[[Item], T],
        items: Iterable[Item],
        *,
        stage: str = "calls",
        progress: Progress = silent,
    ) -> list[T | NoReply]:
        """Each item's result, or why it has none, in order. `work` may itself map or gather.

        Earlier items go first. Any other exception is a bug or bad input: it ends the run, once
        the calls in flight have been kept.
        """
        units = list(items)
        outcomes: list[Any] = [None] * len(units)
        cancelled, fatal = threading.Event(), None
        progress(stage, 0, len(units))
        try:
            ended = self._scheduler.run(work, units, cancelled)
            for done, (index, result, error) in enumerate(ended, start=1):
                if error is None or isinstance(error, NoReply):
                    outcomes[index] = result if error is None else error.with_traceback(None)
                elif fatal is None:
                    fatal = error
                    cancelled.set()
                progress(stage, done, len(units))
        except BaseException:
            cancelled.set()
            self._state.budget.halt()
            raise
        if fatal is not None:
            raise fatal
        return outcomes

    def gather(self, work: Callable[[Item], T], items: Iterable[Item]) -> list[T | CallFailed]:
        """One round within a unit of work, which goes on only when no reply is still to come.

        Every item is tried first, so that a batch gets the whole round at once.
        """
        outcomes: list[Any] = self.map(work, items)
        for kind in (Stopped, Pending):
            for outcome in outcomes:
                if isinstance(outcome, kind):
                    raise outcome
        return outcomes

    def affords(self, calls: int, cost: float) -> bool:
        return self.dry_run or self._state.budget.affords(calls, cost)

    @property
    def is_capped(self) -> bool:
        return self._state.budget.is_capped

    @property
    def dry_run(self) -> bool:
        return self._state.dry_run

    @property
    def calls_models(self) -> bool:
        """False if it only counts requests or looks up batch replies, which takes no time."""
        is_served = all(each.spec.provider in PROVIDERS for each in self._endpoints)
        return not (self.dry_run or (self._state.batch is not None and is_served))

    @property
    def usage(self) -> Usage:
        return self._state.budget.usage - self._before[0]

    @property
    def pending(self) -> int:
        """The number of batch replies awaited."""
        return len(self._state.pending) - self._before[1]

    @property
    def is_unfinished(self) -> bool:
        """Batch replies are awaited, or the budget or the account's credit stopped a call."""
        return self.pending > 0 or self._state.budget.stop_reason is not None

    @property
    def notes(self) -> list[Note]:
        """Notes on the calls so far, for the result. A stage has none on the batch folder."""
        notes = [note for endpoint in self._endpoints for note in endpoint.notes()]
        if reason := self._state.budget.stop_reason:
            notes.append(Note.info("stopped_early", f"The run ended early: {reason}"))
        # A stage cannot tell which of the folder's replies a later stage will ask for.
        if self._state.batch and not (self._is_stage or self._options.get("replay")):
            notes += self._state.batch.notes()
        return notes

    def stage(self) -> "Session":
        """The same session, counting its usage and pending replies from now."""
        stage = copy.copy(self)
        stage._before = self._state.budget.usage, len(self._state.pending)
        stage._is_stage = True
        return stage

    def finish(self) -> None:
        batch = self._state.batch
        if self._options.get("replay"):
            replies = counted(self.usage.calls, "recorded reply")
            log.info("Replayed %s; no model was called.", replies)
            return
        if batch and not self.dry_run and (files := batch.write_requests()):
            log.info(
                "Wrote %s. Put the Batch output beside it, and run the same command again.",
                listed(map(str, files)),
            )
        if unused := unused_prices([each.spec for each in self._endpoints], self._options):
            log.warning(
                "Warning: %s names %s, which this run does not use.",
                option("price"),
                listed(unused),
            )
        if self.usage != Usage() and not self.dry_run:
            log.info("Used: %s.", self.usage.describe())

    def close(self) -> None:
        for endpoint in self._endpoints:
            endpoint.backend.close()
        self._cache.close()

    def _connect(self, spec: ModelSpec, *, is_named: bool) -> Endpoint:
        if spec.function is not None:
            # A function's name says nothing of its code, so only a ModelSpec's name is trusted.
            cache = self._cache if is_named else ReplyCache(None)
            return Endpoint(spec, Function(spec.function), "function", cache, self._state)
        if spec.provider == "local":
            local = Local(spec.served_name)
            return Endpoint(spec, local, local.fingerprint, self._cache, self._state)
        server = Server(spec, self._options.get("timeout") or DEFAULT_TIMEOUT)
        return Endpoint(spec, server, server.address, self._cache, self._state)
