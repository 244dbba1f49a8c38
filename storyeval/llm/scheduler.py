"""Units of work on threads, earliest first, with maps allowed inside maps.

Threads let a unit be straight-line code, and do not mind a notebook's running event loop.
"""

import heapq
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any

Priority = tuple[int, ...]
"""A unit's position within each map around it. The lowest runs next."""
Task = tuple[Priority, Callable[[], None]]


class Scheduler:
    def __init__(self, concurrency: int) -> None:
        self._concurrency = concurrency
        self._running = 0
        self._waiting: list[Task] = []
        self._maps = itertools.count()
        self._lock = threading.Lock()
        self._local = threading.local()

    def run(
        self, work: Callable[[Any], Any], items: Sequence[Any], cancelled: threading.Event
    ) -> Iterator[tuple[int, Any, BaseException | None]]:
        """Yield each item's index, result and error as it ends. Cancelled items give no result."""
        ended: SimpleQueue[tuple[int, Any, BaseException | None]] = SimpleQueue()

        def attempt(index: int) -> None:
            try:
                ended.put((index, None if cancelled.is_set() else work(items[index]), None))
            except BaseException as error:
                ended.put((index, None, error))

        outer: Priority = getattr(self._local, "priority", ())
        # A unit that waits for its own map lends its slot, or nested maps would starve.
        lent = 1 if outer else 0
        with self._lock:
            number = next(self._maps)
            for index in range(len(items)):
                task: Task = (*outer, number, index), partial(copy_context().run, attempt, index)
                heapq.heappush(self._waiting, task)
            self._running -= lent
            starting = max(0, min(self._concurrency - self._running, len(self._waiting)))
            self._running += starting
        try:
            for _ in range(starting):
                threading.Thread(target=self._serve, daemon=True).start()
            for _ in items:
                yield ended.get()
        finally:
            with self._lock:
                self._running += lent

    def _serve(self) -> None:
        while True:
            with self._lock:
                if not self._waiting or self._running > self._concurrency:
                    self._running -= 1
                    return
                self._local.priority, attempt = heapq.heappop(self._waiting)
            attempt()
