"""What a stored run says of each story, as the measures that two runs can be compared on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from storyeval.reports.findings import is_fully_checked
from storyeval.reports.signatures import parts_of
from storyeval.reports.verdicts import story_verdicts
from storyeval.runs.folder import Document, StoredRun

# These move a figure's noise or which pairs were sampled, but not what a figure means. A change
# of storyeval that does alter a figure raises that figure's own `v`.
_IMMATERIAL = ("storyeval", "seed", "resamples", "repeats", "budget", "pairs", "baseline")
_PER = 10_000

Observation = tuple[str, str | None, float]
"""A story's id, the system that it met if it was judged in a pair, and its value."""


@dataclass(frozen=True, slots=True)
class Measure:
    name: str
    stage: str | None
    """Whose failures leave it without values."""
    better: str | None
    signature: str
    observations: list[Observation]
    is_pooled: bool = False
    """A story's value depends on how many other stories the run holds."""


def measures_of(run: StoredRun, people: Iterable[Measure]) -> dict[str, Measure]:
    documents = run.documents
    found = [
        *people,
        *(_judged(documents["judge"]) if "judge" in documents else ()),
        *([_contradictions(documents["check"])] if "check" in documents else ()),
        *(_metrics(documents["score"]) if "score" in documents else ()),
    ]
    # A failure is no score, so without this a system that stopped writing would seem unchanged.
    empty: list[Observation] = [
        (story["id"], None, float(not any(map(str.isalnum, story["text"]))))
        for story in run.stories
    ]
    found.append(Measure("empty", None, "lower", "empty", empty))
    return {measure.name: measure for measure in found if measure.observations}


def unlike(one: Measure, other: Measure) -> list[str]:
    """How two signatures differ, in the parts that change what a figure means."""
    before, after = parts_of(one.signature), parts_of(other.signature)
    names = {"v": "version", "name": "method", "prompt": "prompt hash"}
    return [
        f"{names.get(key, key)} {before.get(key, 'unset')} became {after.get(key, 'unset')}"
        for key in before | after
        if key not in _IMMATERIAL and before.get(key) != after.get(key)
    ]


def _judged(judge: Document) -> Iterator[Measure]:
    by_criterion: dict[str, list[Observation]] = defaultdict(list)
    for each in story_verdicts(judge):
        by_criterion[each.criterion].append((each.story_id, each.rival, each.value))
    for criterion, observations in by_criterion.items():
        yield Measure(f"judge:{criterion}", "judge", "higher", judge["signature"], observations)


def _contradictions(check: Document) -> Measure:
    rates: list[Observation] = [
        (story["id"], None, _PER * len(story["findings"]) / story["words"])
        for story in check["stories"]
        if is_fully_checked(story) and story["words"]
    ]
    return Measure("contradictions", "check", "lower", check["signature"], rates)


def _metrics(score: Document) -> Iterator[Measure]:
    for metric in score["metrics"]:
        name = metric["name"]
        values = [(row["id"], None, row[name]) for row in score["stories"] if row[name] is not None]
        is_pooled = metric["scope"] != "story"
        yield Measure(name, "score", metric["better"], metric["signature"], list(values), is_pooled)
