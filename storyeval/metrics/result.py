"""Scores by story and by system."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, LabelTable, NotApplicable, Result, Story, counted, listed
from storyeval.core.version import __version__
from storyeval.labels.reader import load_labels
from storyeval.metrics.compute import STAGE, Measurements
from storyeval.metrics.metric import Located, Metric, number
from storyeval.metrics.summaries import Listing
from storyeval.stats.means import MIN_PROMPTS, RESAMPLES, mean_with_interval

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]

RATING_COLUMNS = ("story_id", "system", "prompt_id", "rater", "criterion", "score")

_STORY_KEYS = ("id", "system", "prompt_id")


@dataclass(frozen=True, repr=False)
class ScoreResult(Result):
    """What `score` found. Each attribute holds the JSON key of its name.

    `stories` has a dict for each story, in the order given, and `systems` one for each system.
    """

    signature: str
    metrics: tuple[Row, ...]
    stories: tuple[Row, ...]
    systems: tuple[Row, ...]
    notes: tuple[str, ...]
    failures: tuple[Failure, ...]

    def __repr__(self) -> str:
        parts = {
            "story": self.stories,
            "system": self.systems,
            "metric": self.metrics,
            "failure": self.failures,
        }
        sizes = (counted(len(rows), noun) for noun, rows in parts.items())
        return f"<ScoreResult: {', '.join(sizes)}>"

    def to_dict(self) -> dict[str, Any]:
        return {
            "signature": self.signature,
            "metrics": list(self.metrics),
            "stories": list(self.stories),
            "systems": list(self.systems),
            "notes": list(self.notes),
            "failures": [failure.to_dict() for failure in self.failures],
            "pending": 0,
        }

    def to_frame(self) -> "pd.DataFrame":
        """One row a story and one column a metric."""
        import pandas as pd

        names = [metric["name"] for metric in self.metrics]
        frame = pd.DataFrame(list(self.stories), columns=[*_STORY_KEYS, *names])
        return frame.astype(dict.fromkeys(names, float))

    @property
    def tables(self) -> tuple[LabelTable, ...]:
        """What `rank` and `validate` read when they are given this result."""
        rows = as_ratings(self)
        if all(row["score"] is None for row in rows):
            return ()
        failed = (row for row in rows if row["score"] is None)
        failures = tuple(Failure(row["story_id"], STAGE, row["failure"]) for row in failed)
        return (replace(load_labels(rows), source="the metrics", failures=failures),)


def as_ratings(result: ScoreResult) -> list[Row]:
    """The ratings table, with each metric as a rater. A failure is a row with no score."""
    failed = {(failure.id, failure.reason) for failure in result.failures}
    rows = []
    for story in result.stories:
        for metric in result.metrics:
            name = metric["name"]
            reason = story["reasons"].get(name)
            if reason is None or (story["id"], reason) in failed:
                row = {"story_id": story["id"], **{key: story[key] for key in _STORY_KEYS[1:]}}
                row |= {"rater": name, "criterion": name, "score": story[name], "kind": "metric"}
                row |= {"words": story.get("words"), "signature": metric["signature"]}
                rows.append(row | ({"failure": reason} if reason else {}))
    return rows


def summarise(
    stories: Sequence[Story], metrics: Sequence[Metric], found: Measurements, seed: int
) -> ScoreResult:
    by_system: dict[str, list[Listing]] = defaultdict(list)
    for listing in found.listings:
        by_system[listing.system].append(listing)
    systems = tuple(_system_row(own, metrics, found, seed) for own in by_system.values())
    outcomes = (value for values in zip(*found.values.values(), strict=True) for value in values)
    head = f"storyeval:{__version__}|resamples:{RESAMPLES}|seed:{seed}"
    return ScoreResult(
        signature=" ".join([head, *(str(metric.signature) for metric in metrics)]),
        metrics=tuple(map(_declaration, metrics)),
        stories=tuple(_story_row(story, index, found) for index, story in enumerate(stories)),
        systems=systems,
        notes=(*_absences(found), *_interval_notes(by_system)),
        failures=tuple(dict.fromkeys(each for each in outcomes if isinstance(each, Failure))),
    )


def _declaration(metric: Metric) -> Row:
    declared = {"name": metric.name, "meaning": metric.meaning, "better": metric.better}
    return declared | {"scope": metric.scope, "signature": str(metric.signature)}


def _story_row(story: Story, index: int, found: Measurements) -> Row:
    values = {name: column[index] for name, column in found.values.items()}
    row: Row = {key: getattr(story, key) for key in _STORY_KEYS}
    row |= {name: number(value) for name, value in values.items()}
    row["reasons"] = {
        name: value.reason
        for name, value in values.items()
        if isinstance(value, Failure | NotApplicable)
    }
    row["evidence"] = {
        name: [{"start": s.start, "end": s.end, "quote": s.of(story.text)} for s in value.spans]
        for name, value in values.items()
        if isinstance(value, Located) and value.spans
    }
    return row


def _system_row(
    own: list[Listing], metrics: Sequence[Metric], found: Measurements, seed: int
) -> Row:
    row: Row = {"system": own[0].system, "stories": len(own)}
    intervals = {}
    for metric in metrics:
        values = [found.values[metric.name][story.index] for story in own]
        scored = [
            (value, story.cluster)
            for story, value in zip(own, map(number, values), strict=True)
            if value is not None
        ]
        numbers, prompts = [each[0] for each in scored], [each[1] for each in scored]
        mean = mean_with_interval(numbers, prompts, seed, yes_or_no=metric.yes_or_no)
        row[metric.name] = mean.mean
        failed = sum(isinstance(value, Failure) for value in values)
        intervals[metric.name] = {"low": mean.low, "high": mean.high, "n": mean.n, "failed": failed}
    return row | {"intervals": intervals, "details": found.details.get(own[0].system, {})}


def _absences(found: Measurements) -> list[str]:
    """The metrics that no story has, each with its commonest reason."""
    absent: dict[str, list[str]] = defaultdict(list)
    for name, column in found.values.items():
        if column and all(number(value) is None for value in column):
            [(reason, _)] = Counter(value.reason for value in column).most_common(1)
            absent[reason].append(name)
    return [f"No {', '.join(names)}: {reason}." for reason, names in absent.items()]


def _interval_notes(by_system: Mapping[str, list[Listing]]) -> list[str]:
    notes = []
    prompts = {system: {s.cluster for s in own} for system, own in by_system.items()}
    if few := [system for system, own in prompts.items() if len(own) < MIN_PROMPTS]:
        notes.append(f"No intervals for {listed(few, 3)}: they need {MIN_PROMPTS} prompts.")
    if any(story.prompt_id is None for own in by_system.values() for story in own):
        if len(few) < len(by_system):
            notes.append("Some stories have no prompt, so the intervals resample those stories.")
    elif len(set(map(frozenset, prompts.values()))) > 1:
        notes.append("The systems did not all answer the same prompts, which can move their means.")
    return notes
