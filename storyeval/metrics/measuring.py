"""Take metrics over stories: each story alone, then the merges of wider scope."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from storyeval.core import Failure, InputError, NotApplicable, Progress, Story
from storyeval.metrics.metric import Located, Metric, Value
from storyeval.metrics.sample import Sample
from storyeval.runs.mapping import map_stories

STAGE = "score"


@dataclass
class Measurements:
    values: dict[str, dict[str, Value | Failure]]
    """By story id, then by metric."""
    details: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    """By system, then by metric."""


def measure(
    stories: Sequence[Story], metrics: Sequence[Metric], *, jobs: int, progress: Progress
) -> Measurements:
    with_model = load_models(stories, metrics)
    found = Measurements({story.id: {} for story in stories})

    def apply(group: list[Metric], order: Sequence[Story], jobs: int, report: Progress) -> None:
        work = partial(_measure_story, group)
        outcomes = map_stories(work, order, stage=STAGE, jobs=jobs, progress=report)
        for story, outcome in zip(order, outcomes, strict=True):
            if isinstance(outcome, Failure):
                outcome = {metric.name: outcome for metric in group}
            found.values[story.id] |= outcome

    apply([metric for metric in metrics if metric not in with_model], stories, jobs, progress)
    for metric in with_model:
        by_reference = sorted(stories, key=lambda story: story.reference or "")
        apply([metric], by_reference, 1, partial(_renamed, progress, metric.name))
    for metric in metrics:
        _merge(metric, stories, found)
    return found


def load_models(stories: Sequence[Story], metrics: Sequence[Metric]) -> list[Metric]:
    """Load the models that will be needed, so that a mistyped name costs no work."""
    loaded = []
    for metric in metrics:
        if metric.load and not all(map(metric.lacks, stories)):
            metric.load()
            loaded.append(metric)
    return loaded


def _renamed(progress: Progress, name: str, stage: str, done: int, total: int) -> None:
    progress(name, done, total)


def _measure_story(metrics: Sequence[Metric], story: Story) -> dict[str, Any]:
    sample = Sample(story)
    return {metric.name: metric.lacks(story) or _attempt(metric, sample) for metric in metrics}


def _attempt(metric: Metric, sample: Sample) -> Any:
    """One metric's trouble leaves the story's other values standing."""
    try:
        value = metric.compute(sample)
        if metric.merge or isinstance(value, NotApplicable | Located):
            return value
        if not isinstance(value, str) and math.isfinite(value):
            return value if type(value) is int else float(value)
        reason = f"gave {value!r:.40}, which is not a finite number"
    except InputError:
        raise
    except Exception as error:
        reason = f"raised {type(error).__name__}: {error}"
    return Failure(sample.story.id, STAGE, f"{metric.name} {reason}")


def _merge(metric: Metric, stories: Sequence[Story], found: Measurements) -> None:
    """Replace the stories' summaries with their values."""
    if metric.merge is None:
        return
    groups: dict[str, list[Story]] = defaultdict(list)
    for story in stories:
        if not isinstance(found.values[story.id][metric.name], Failure | NotApplicable):
            groups[story.system if metric.scope == "system" else ""].append(story)
    for group in groups.values():
        merged = metric.merge([found.values[story.id][metric.name] for story in group], group)
        for story, value in zip(group, merged.values, strict=True):
            found.values[story.id][metric.name] = value
        for system, details in merged.details.items():
            found.details[system][metric.name] = details
