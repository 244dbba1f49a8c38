"""Running a stage on a Dask cluster. Tasks carry their stories, so no shared disk is needed."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from storyeval.core import Failure, InputError, Story, option
from storyeval.core.version import __version__

T = TypeVar("T")

CONNECT_TIMEOUT_SECONDS = 10
CHARACTERS_PER_TASK = 200_000
STORIES_PER_TASK = 32

_TASKS_PER_THREAD = 4

log = logging.getLogger(__name__)


def map_on_cluster(
    attempt: Callable[[Story], T | Failure], stories: Iterable[Story], stage: str, address: str
) -> Iterator[T | Failure]:
    """Yield results in order, with a few tasks in flight per thread. Dask retries lost tasks."""
    with _connect(address) as client:
        _check_workers(client, address)
        in_flight: deque[tuple[list[Story], Any]] = deque()

        def oldest_results() -> list[T | Failure]:
            return _results(client, attempt, *in_flight.popleft(), stage=stage)

        for batch in _batches(stories):
            in_flight.append((batch, client.submit(_apply, attempt, batch, pure=False)))
            while len(in_flight) > _TASKS_PER_THREAD * max(1, _threads(client)):
                yield from oldest_results()
        while in_flight:
            yield from oldest_results()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            f"{option('scheduler')} needs Dask. Install storyeval with its cluster extra: "
            "pip install '.[cluster]' in the checkout."
        ) from None
    try:
        return Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{address}: no Dask scheduler answers there ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from None


def _threads(client: Any) -> int:
    return int(sum(client.nthreads().values()))


def _check_workers(client: Any, address: str) -> None:
    if not _threads(client):
        log.warning("Waiting for a worker. Start one with `dask worker %s --nthreads 1`.", address)
        client.wait_for_workers(1)

    def installed() -> str:
        # A nested function is pickled by value, so it also runs where storyeval is missing.
        try:
            import storyeval.core.version
        except ImportError:
            return "no storyeval"
        return f"storyeval {storyeval.core.version.__version__}"

    for worker, found in client.run(installed, on_error="ignore").items():
        if found != f"storyeval {__version__}":
            raise InputError(f"The worker {worker} has {found}. Install {__version__} there too.")


def _batches(stories: Iterable[Story]) -> Iterator[list[Story]]:
    batch, size = [], 0
    for story in stories:
        batch.append(story)
        size += len(story.text)
        if size >= CHARACTERS_PER_TASK or len(batch) >= STORIES_PER_TASK:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _apply(attempt: Callable[[Story], T], batch: list[Story]) -> list[T]:
    return [attempt(story) for story in batch]


def _results(
    client: Any, attempt: Callable[[Story], T | Failure], batch: list[Story], task: Any, stage: str
) -> list[T | Failure]:
    """A batch's results. If it keeps killing workers, its stories are retried one by one."""
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        return list(task.result())
    except KilledWorker:
        if len(batch) == 1:
            return [Failure(batch[0].id, stage, "every worker that tried this story died")]
    except (CancelledError, OSError) as error:
        raise InputError(
            f"The Dask scheduler was lost during {stage} ({type(error).__name__}). "
            "Start it again and repeat the command: finished stories are in the cache."
        ) from None
    singles = [([story], client.submit(_apply, attempt, [story], pure=False)) for story in batch]
    return [result for single in singles for result in _results(client, attempt, *single, stage)]
