"""Take metrics over stories: each story alone, then the merges of wider scope.

A story's metric values as the cache holds them.
"""

import math
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, SupportsFloat

import numpy as np

from storyeval.core import Context, Failure, InputError, NotApplicable, Span, Story
from storyeval.core.spill_buffer import Slot, SpillBuffer
from storyeval.metrics.metric import Located, Metric
from storyeval.metrics.sample import Sample
from storyeval.metrics.summaries import Listing, Summaries
from storyeval.runs.cache import Memo, code_version
from storyeval.runs.parallel import map_stories

Values = dict[str, Any]


def memo_for(metrics: Sequence[Metric], folder: Path | None) -> Memo[Values] | None:
    if folder is None or not all(metric.cacheable for metric in metrics):
        return None
    signatures = sorted(str(metric.signature) for metric in metrics)
    inputs = sorted({name for metric in metrics for name in (*metric.needs, *metric.consults)})
    signature = " ".join([code_version("metrics"), *signatures])
    return Memo(folder, signature, tuple(inputs), _encode, _decode)


def _encode(values: Values) -> Values | None:
    if any(isinstance(value, Failure) for value in values.values()):
        return None
    return {name: _encode_value(value) for name, value in values.items()}


def _encode_value(value: Any) -> Any:
    if isinstance(value, NotApplicable):
        return {"reason": value.reason}
    if isinstance(value, Located):
        return {"value": value.value, "spans": [(span.start, span.end) for span in value.spans]}
    if isinstance(value, np.ndarray):
        return {"hashes": b64encode(value.astype("<u8").tobytes()).decode()}
    return value


def _decode(story: Story, kept: Values) -> Values:
    return {name: _decode_value(value) for name, value in kept.items()}


def _decode_value(kept: Any) -> Any:
    match kept:
        case {"reason": reason}:
            return NotApplicable(reason)
        case {"value": value, "spans": spans}:
            return Located(value, tuple(Span(*span) for span in spans))
        case {"hashes": hashes}:
            return np.frombuffer(b64decode(hashes), "<u8")
    return kept


STAGE = "score"

# Below this, starting the processes takes longer than the work.
CHARACTERS_FOR_PROCESSES = 5_000_000


@dataclass
class Measurements:
    listings: list[Listing]
    values: dict[str, list[Any]]
    """By metric, a Value or a Failure for each story."""
    details: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    """By system, then by metric."""


@dataclass(frozen=True)
class _Reordered(Sequence[Story]):
    """Unlike a sorted list, this leaves the texts of a large corpus on disk."""

    stories: Sequence[Story]
    order: Sequence[int]

    def __len__(self) -> int:
        return len(self.order)

    def __getitem__(self, position: Any) -> Any:
        return self.stories[self.order[position]]


def measure(stories: Sequence[Story], metrics: Sequence[Metric], context: Context) -> Measurements:
    listings, references, characters = [], [], 0
    for index, story in enumerate(stories):
        listings.append(Listing(index, story.id, story.system, story.prompt_id))
        references.append(hash(story.reference))
        characters += len(story.text)
    found = Measurements(listings, {metric.name: [None] * len(stories) for metric in metrics})
    shelf = SpillBuffer()

    def apply(group: list[Metric], order: Sequence[int], jobs: int, label: str) -> None:
        outcomes = map_stories(
            partial(_measure_story, group),
            _Reordered(stories, order),
            stage=STAGE,
            context=replace(
                context,
                jobs=jobs,
                progress=lambda _, done, total: context.progress(label, done, total),
            ),
            memo=memo_for(group, context.cache_folder),
        )
        for index, outcome in zip(order, outcomes, strict=True):
            for metric in group:
                value: Any = outcome if isinstance(outcome, Failure) else outcome[metric.name]
                is_summary = isinstance(value, np.ndarray)
                found.values[metric.name][index] = (
                    shelf.put(value.tobytes()) if is_summary else value
                )

    jobs = context.jobs if characters >= CHARACTERS_FOR_PROCESSES else 1
    plain = [metric for metric in metrics if not metric.load]
    for cacheable, label in ((True, STAGE), (False, "your metrics")):
        if group := [metric for metric in plain if metric.cacheable == cacheable]:
            apply(group, range(len(stories)), jobs, label)
    for metric in metrics:
        if metric.load:
            apply([metric], sorted(range(len(stories)), key=references.__getitem__), 1, metric.name)
        _merge(metric, stories, shelf, found)
    return found


def _measure_story(metrics: Sequence[Metric], story: Story) -> dict[str, Any]:
    sample = Sample(story)
    return {metric.name: metric.lacks(story) or _attempt(metric, sample) for metric in metrics}


def _attempt(metric: Metric, sample: Sample) -> Any:
    """One metric's trouble leaves the story's other values standing."""
    try:
        value = metric.compute(sample)
        if metric.merge or isinstance(value, NotApplicable | Located):
            return value
        if isinstance(value, SupportsFloat) and math.isfinite(value):
            return value if type(value) is int else float(value)
        reason = f"gave {value!r:.40}, which is not a finite number"
    except InputError:
        raise
    except Exception as error:
        reason = f"raised {type(error).__name__}: {error}"
    return Failure(sample.story.id, STAGE, f"{metric.name} {reason}")


def _merge(
    metric: Metric, stories: Sequence[Story], shelf: SpillBuffer, found: Measurements
) -> None:
    """Replace the stories' summaries with their values."""
    if metric.merge is None:
        return
    column = found.values[metric.name]
    groups: dict[str, list[Listing]] = defaultdict(list)
    for listing in found.listings:
        if isinstance(column[listing.index], Slot):
            groups[listing.system if metric.scope == "system" else ""].append(listing)
    for group in groups.values():
        merged = metric.merge(Summaries(stories, group, shelf, [column[e.index] for e in group]))
        for listing, value in zip(group, merged.values, strict=True):
            column[listing.index] = value
        for system, details in merged.details.items():
            found.details[system][metric.name] = details
