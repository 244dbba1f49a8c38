"""Running a stage on every story, in parallel and with caching. Each story fails on its own."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from functools import partial
from typing import TypeVar

from storyeval.core import Context, Failure, InputError, Story, counted, option
from storyeval.core.options import OptionStyle, naming_options, option_style
from storyeval.runs.cache import Memo, ResultCache

T = TypeVar("T")

log = logging.getLogger(__name__)


def map_stories(
    work: Callable[[Story], T],
    stories: Sequence[Story],
    *,
    stage: str,
    context: Context = Context(),
    memo: Memo[T] | None = None,
) -> Iterator[T | Failure]:
    """Yield each story's result, or its Failure, in order. One job starts no process.

    If the context has a scheduler, that Dask cluster does the work. With a `memo`, each result is
    cached as it arrives. An InputError from `work` stops the map: a missing model would fail
    every story alike.
    """
    context.progress(stage, 0, len(stories))
    attempt = partial(_attempt, work, stage, option_style())
    with closing(ResultCache(memo.folder if memo else None)) as cache:
        keys = [memo.key(story) for story in stories] if memo else []
        cached = {index for index, key in enumerate(keys) if cache.has(key)}
        if cached:
            log.info("%s: %s from the cache.", stage, counted(len(cached), "story"))
        uncached = (stories[index] for index in range(len(stories)) if index not in cached)
        jobs = min(context.jobs, len(stories) - len(cached))
        outcomes = _distribute(attempt, uncached, stage, jobs, context.scheduler)
        for index in range(len(stories)):
            if memo and index in cached:
                stored = cache.get(keys[index])
                story = stories[index]
                outcome = attempt(story) if stored is None else memo.decode(story, stored)
            else:
                outcome = next(outcomes)
                if memo and not isinstance(outcome, Failure) and (value := memo.encode(outcome)):
                    cache.put(keys[index], value)
            context.progress(stage, index + 1, len(stories))
            yield outcome
        next(outcomes, None)  # Lets the pool or the cluster's client finish.


def _distribute(
    attempt: Callable[[Story], T | Failure],
    stories: Iterable[Story],
    stage: str,
    jobs: int,
    scheduler: str | None,
) -> Iterator[T | Failure]:
    if scheduler is not None and jobs > 0:
        from storyeval.runs.cluster import map_on_cluster

        yield from map_on_cluster(attempt, stories, stage, scheduler)
    elif jobs > 1:
        from joblib import Parallel, delayed, parallel_config

        try:
            with parallel_config("loky", inner_max_num_threads=1):
                pool = Parallel(n_jobs=jobs, return_as="generator", max_nbytes=None)
            yield from pool(map(delayed(attempt), stories))
        except BrokenExecutor:
            raise InputError(
                f"A worker process died during {stage}, most likely for lack of memory. "
                f"Run it again with fewer {option('jobs')}."
            ) from None
    else:
        yield from map(attempt, stories)


def _attempt(
    work: Callable[[Story], T], stage: str, style: OptionStyle, story: Story
) -> T | Failure:
    if reason := story.unreadable:
        return Failure(story.id, stage, reason)
    try:
        # A worker process does not inherit the caller's style.
        with naming_options(style):
            return work(story)
    except InputError:
        raise
    except Exception as error:
        log.debug("%s failed on %s", stage, story.id, exc_info=True)
        return Failure(story.id, stage, f"{type(error).__name__}: {error}")
