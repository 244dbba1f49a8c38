"""Stories spread over a Dask cluster. They travel with their tasks, so no disk is shared."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from storyeval.core import Failure, InputError, Story
from storyeval.core.version import __version__

T = TypeVar("T")

SECONDS_TO_CONNECT = 10
CHARACTERS_A_TASK = 200_000
STORIES_A_TASK = 32

_TASKS_A_THREAD = 4

log = logging.getLogger(__name__)


def map_on_cluster(
    attempt: Callable[[Story], T | Failure], stories: Iterable[Story], stage: str, address: str
) -> Iterator[T | Failure]:
    """In order, with only a few tasks a thread under way. Dask redoes those of a lost worker."""
    with _connect(address) as client:
        _check_workers(client, address)
        flying: deque[tuple[list[Story], Any]] = deque()

        def land() -> list[T | Failure]:
            return _results(client, attempt, *flying.popleft(), stage=stage)

        for batch in _batches(stories):
            flying.append((batch, client.submit(_apply, attempt, batch, pure=False)))
            while len(flying) > _TASKS_A_THREAD * max(1, _threads(client)):
                yield from land()
        while flying:
            yield from land()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install storyeval with its cluster extra: "
            "pip install '.[cluster]' in the checkout."
        ) from None
    try:
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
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
        # A nested function travels whole, so it also runs where storyeval is missing.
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
        if size >= CHARACTERS_A_TASK or len(batch) >= STORIES_A_TASK:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _apply(attempt: Callable[[Story], T], batch: list[Story]) -> list[T]:
    return [attempt(story) for story in batch]


def _results(
    client: Any, attempt: Callable[[Story], T | Failure], batch: list[Story], task: Any, stage: str
) -> list[T | Failure]:
    """A batch that kills every worker it meets is tried story by story, to find the culprit."""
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
