"""The people's labels that a run keeps, as a value for each story."""

from collections.abc import Iterator
from pathlib import Path

from storyeval.core import Signature, Story
from storyeval.corpus import Corpus
from storyeval.labels.prepare import prepare_all
from storyeval.labels.scales import parse_scale, within_scale
from storyeval.labels.select import is_metric
from storyeval.pipeline.diffs.measures import Measure, Observation
from storyeval.reports.signatures import parts_of
from storyeval.runs.folder import StoredRun
from storyeval.stats.votes import as_votes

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
