"""Apply one stage to every story, so that no story's trouble costs the others their results."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from storyeval.core import Failure, InputError, Progress, Story, silent

T = TypeVar("T")

log = logging.getLogger(__name__)


def map_stories(
    work: Callable[[Story], T],
    stories: Sequence[Story],
    *,
    stage: str,
    jobs: int = 1,
    progress: Progress = silent,
) -> Iterator[T | Failure]:
    """Yield each story's result, or its Failure, in order. `jobs=1` starts no process.

    An InputError from `work` stops the map: a missing model would fail every story alike.
    """
    progress(stage, 0, len(stories))
    outcomes: Iterable[T | Failure]
    if min(jobs, len(stories)) > 1:
        from joblib import Parallel, delayed

        pool = Parallel(n_jobs=min(jobs, len(stories)), return_as="generator")
        outcomes = pool(delayed(_attempt)(work, story, stage) for story in stories)
    else:
        outcomes = (_attempt(work, story, stage) for story in stories)
    for done, outcome in enumerate(outcomes, start=1):
        progress(stage, done, len(stories))
        yield outcome


def _attempt(work: Callable[[Story], T], story: Story, stage: str) -> T | Failure:
    if reason := story.unreadable:
        return Failure(story.id, stage, reason)
    try:
        return work(story)
    except InputError:
        raise
    except Exception as error:
        log.debug("%s failed on %s", stage, story.id, exc_info=True)
        return Failure(story.id, stage, f"{type(error).__name__}: {error}")
