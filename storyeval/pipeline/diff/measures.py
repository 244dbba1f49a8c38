"""The people's labels that a run keeps, as a value for each story.

What a stored run says of each story, as the measures that two runs can be compared on.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from storyeval.core import Signature, Story
from storyeval.corpus import Corpus
from storyeval.labels.prepare import prepare_all
from storyeval.labels.scales import parse_scale, within_scale
from storyeval.labels.select import is_metric
from storyeval.reports.continuity import is_fully_checked
from storyeval.reports.signatures import parts_of
from storyeval.reports.verdicts import story_verdicts
from storyeval.runs.folder import Document, StoredRun
from storyeval.stats.votes import as_votes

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


_LABELS = "human.csv"
_FACTS = ("id", "text", "system", "prompt_id", "prompt")


def people_measures(folder: Path, run: StoredRun) -> Iterator[Measure]:
    """A rating, or the share of a pair won. Labels of stories outside the run are left out."""
    if _LABELS not in run.manifest["files"]:
        return
    stories = (Story(**{key: row[key] for key in _FACTS if key in row}) for row in run.stories)
    (table,) = prepare_all([folder / _LABELS], Corpus(tuple(stories)), None)
    given, used = (_scale_of(run, stage) for stage in ("rank_human", "validate"))
    rows = within_scale(table, parse_scale(given or used), "diff", [])[0].frame
    rows = rows[~is_metric(rows)]
    ids = {story["id"] for story in run.stories}
    by_prompt = {(story["system"], story.get("prompt_id")): story["id"] for story in run.stories}

    def story_of(row: dict[str, str], id_column: str, system_column: str) -> str | None:
        if row.get(id_column) in ids:
            return row[id_column]
        return row.get("prompt_id") and by_prompt.get((row.get(system_column), row["prompt_id"]))

    signature = str(Signature.of("people", 1, labels=table.kind, scale=given))
    for criterion, own in rows.groupby("criterion", sort=False):
        found: list[Observation]
        if table.kind == "ratings":
            found = [
                (story, None, rating["score"])
                for rating in own.to_dict("records")
                if (story := story_of(rating, "story_id", "system"))
            ]
        else:
            found = [
                (story, vote[rival], vote["outcome"] if side == "left" else 1 - vote["outcome"])
                for vote in as_votes(table.kind, own).to_dict("records")
                for side, rival in (("left", "right"), ("right", "left"))
                if vote[side] != vote[rival] and (story := story_of(vote, f"{side}_id", side))
            ]
        yield Measure(f"people:{criterion}", "rank_human", "higher", signature, found)


def _scale_of(run: StoredRun, stage: str) -> str | None:
    return parts_of(run.documents.get(stage, {}).get("signature", "")).get("scale")
