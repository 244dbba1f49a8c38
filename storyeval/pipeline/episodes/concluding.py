"""From rated transcripts to results and a report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from storyeval.core import Failure, InputError, Signature, counted
from storyeval.core.files import write_table, write_text
from storyeval.gym.episode import VERSION
from storyeval.gym.ratings import gym_rubric, rating_rows
from storyeval.gym.tallies import episode_results, tally
from storyeval.gym.transcript import Row, Transcript
from storyeval.labels.reader import load_labels
from storyeval.llm import Session
from storyeval.pipeline.episodes.panel import Remarks
from storyeval.pipeline.episodes.result import GymResult
from storyeval.ranking.api import RankResult, rank
from storyeval.reports.episodes import episodes_page
from storyeval.runs import folder
from storyeval.validation.api import validate

EPISODES = "episodes.jsonl"

_UNEVEN_PANEL = (
    "Warning: the episodes were not all rated by the same judges, so a harsh or lenient one moves "
    "only some of the means."
)
_TABLES = {"judge": "ratings.csv", "human": "human.csv"}


def conclude(
    transcripts: Sequence[Transcript],
    session: Session,
    remarks: Remarks,
    out: Path | None,
    inputs: Sequence[Path],
    seed: int,
) -> GymResult:
    ratings, unusable = rating_rows(transcripts)
    episodes = episode_results(transcripts, ratings)
    judged, people = ([row for row in ratings if row["kind"] == kind] for kind in _TABLES)
    composites = [row for row in judged if row["criterion"] in gym_rubric().averages]
    signatures = (s for t in transcripts for s in (t.record.signature, t.record.judged) if s)
    broken = [Failure(each.story.id, "episode", each.error) for each in transcripts if each.error]
    if _judges_differ(judged):
        remarks.notes.append(_UNEVEN_PANEL)
    logged = str(Signature.of("gym", VERSION, scores="logged"))
    result = GymResult(
        signature=" + ".join(dict.fromkeys(signatures)) or logged,
        episodes=tuple(episodes),
        models=tuple(tally(episodes, "system", seed)),
        personas=tuple(tally(episodes, "persona", seed)),
        ratings=tuple(ratings),
        leaderboards=_ranked(composites, "The judges' scores", remarks, seed=seed),
        people=_ranked_by_people(people, remarks, seed),
        validation=_validated(people, judged, remarks, seed),
        usage=session.usage,
        dry_run=session.dry_run,
        pending=session.pending,
        is_unfinished=session.is_unfinished,
        notes=tuple(dict.fromkeys([*remarks.notes, *session.notes])),
        failures=(*broken, *unusable, *remarks.failures),
    )
    if out is None or session.dry_run:
        return result
    return replace(result, report=_save(out, transcripts, result, inputs))


def _judges_differ(rows: Sequence[Row]) -> bool:
    heard = {(row["story_id"], row["rater"]) for row in rows}
    return len(heard) < len({story for story, _ in heard}) * len({rater for _, rater in heard})


def _ranked(rows: Sequence[Row], whose: str, remarks: Remarks, **how: Any) -> RankResult | None:
    if len({row["system"] for row in rows}) < 2:
        return None
    try:
        return rank(rows, controls=False, **how)
    except InputError as error:
        remarks.notes.append(f"{whose} could not be ranked: {error}")
        return None


def _ranked_by_people(rows: Sequence[Row], remarks: Remarks, seed: int) -> RankResult | None:
    """People use a scale differently, so only the order in which each puts the models is read."""
    models = Counter((rater, need) for rater, need, _ in {_occasion(row) for row in rows})
    if max(models.values(), default=0) < 2:
        # Nobody brought one need to two models, so all of a person's episodes are one ranking.
        rows = [row | {"prompt_id": "all"} for row in rows]
    how: Mapping[str, Any] = {"as_rankings": True, "resample": "raters", "seed": seed}
    return _ranked(rows, "People's ratings", remarks, **how)


def _occasion(row: Row) -> tuple[str, str | None, str]:
    return row["rater"], row["prompt_id"], row["system"]


def _validated(
    people: Sequence[Row], judged: Sequence[Row], remarks: Remarks, seed: int
) -> Row | None:
    if not (people and judged):
        return None
    human = replace(load_labels(people), source="people's ratings")
    judges = replace(load_labels(judged), source="the judges' scores")
    try:
        return validate(human, judges, seed=seed).to_dict()
    except InputError as error:
        rated = counted(len({row["story_id"] for row in people}), "episode")
        remarks.notes.append(f"The judges could not be checked on people's {rated}: {error}")
        return None


def _save(
    out: Path, transcripts: Sequence[Transcript], result: GymResult, inputs: Sequence[Path]
) -> Path | None:
    document = result.to_dict()
    shown = (*gym_rubric().show_columns, "error")
    stories = [
        replace(each.story, extra={n: v for n in shown if (v := each.story.extra.get(n))})
        for each in transcripts
    ]
    # A server that was down throughout leaves failures and no score.
    is_fruitless = bool(result.failures) and not result.ratings
    about = {
        "title": "Interactive episodes",
        "finished": not (result.is_unfinished or is_fruitless),
    }
    run = folder.describe_run(stories, {"gym": document}, inputs, **about)
    if folder.would_lose_finished(out, run):
        return None
    with folder.writing(out, run) as staging:
        write_table(staging / EPISODES, [each.to_row() for each in transcripts])
        for kind, name in _TABLES.items():
            if rows := [row for row in result.ratings if row["kind"] == kind]:
                write_table(staging / name, rows)
        write_text(staging / folder.REPORT, episodes_page(document))
    return out / folder.REPORT
