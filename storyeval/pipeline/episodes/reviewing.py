"""From transcripts, ours or anyone's, to results and a report."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from storyeval.core import Failure, InputError, Progress, Signature, counted, listed, silent
from storyeval.core.files import write_table, write_text
from storyeval.corpus import Source, load, load_labels
from storyeval.gym.episode import VERSION
from storyeval.gym.ratings import gym_rubric, rating_rows
from storyeval.gym.tallies import episode_results, tally
from storyeval.gym.transcript import Row, Sheet, Transcript
from storyeval.judges.panel import PanelLike
from storyeval.llm import CallOptions, Session, open_session
from storyeval.pipeline.episodes.panel import Examiners, Remarks
from storyeval.pipeline.episodes.result import GymResult
from storyeval.pipeline.ranking import RankResult, rank
from storyeval.pipeline.validating import validate
from storyeval.reports.episodes import episodes_page
from storyeval.runs import folder

EPISODES = "episodes.jsonl"

_NO_NAME = "anonymous"
_UNEVEN_PANEL = (
    "Warning: the episodes were not all rated by the same judges, so a harsh or lenient one moves "
    "only some of the means."
)
_TABLES = {"judge": "ratings.csv", "human": "human.csv"}


def review_episodes(
    source: Source,
    *,
    judges: PanelLike | None = None,
    human: Any = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> GymResult:
    """Sum up episodes, NARRA-Gym's logs or chats, by the scores they hold or by `judges` afresh.

    `human` is a table of people's ratings of them, besides any that they hold.
    """
    corpus = load(source)
    transcripts = [Transcript.of(story) for story in corpus]
    remarks = Remarks()
    if human is not None:
        _add_people(transcripts, human, remarks)
    inputs = [*corpus.files, *([Path(human)] if isinstance(human, str | os.PathLike) else [])]
    if out is not None and not calls.get("dry_run"):
        folder.claim(Path(out), inputs)
    with open_session(**calls) as session:
        if judges:
            Examiners(judges, session, progress, remarks).hear(transcripts)
    return conclude(transcripts, session, remarks, out, inputs, seed)


def conclude(
    transcripts: Sequence[Transcript],
    session: Session,
    remarks: Remarks,
    out: str | os.PathLike[str] | None,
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
    result = GymResult(
        " + ".join(dict.fromkeys(signatures)) or str(Signature.of("gym", VERSION, scores="logged")),
        tuple(episodes),
        tuple(tally(episodes, "system", seed)),
        tuple(tally(episodes, "persona", seed)),
        tuple(ratings),
        _ranked(composites, "The judges' scores", remarks, seed=seed),
        _ranked_by_people(people, remarks, seed),
        _validated(people, judged, remarks, seed),
        session.usage,
        session.dry_run,
        session.pending,
        tuple(dict.fromkeys([*remarks.notes, *session.notes])),
        (*broken, *unusable, *remarks.failures),
    )
    if out is not None and not session.dry_run:
        _write(Path(out), transcripts, result, inputs)
    return result


def _judges_differ(rows: Sequence[Row]) -> bool:
    heard = {(row["story_id"], row["rater"]) for row in rows}
    return len(heard) < len({story for story, _ in heard}) * len({rater for _, rater in heard})


def _add_people(transcripts: Sequence[Transcript], table: Any, remarks: Remarks) -> None:
    labels = load_labels(table)
    if labels.kind != "ratings":
        raise InputError(
            f"{labels.source} holds {labels.kind}, and episodes take ratings. "
            "Give this table to `storyeval rank` instead."
        )
    records = {each.story.id: each.record for each in transcripts}
    if strangers := sorted(set(labels.frame["story_id"]) - records.keys()):
        raise InputError(
            f"{labels.source}: no episode is called {strangers[0]!r}. "
            f"Use their ids as story_id: {listed(records, 3)}."
        )
    rows = labels.frame if "rater" in labels.frame else labels.frame.assign(rater=_NO_NAME)
    for (name, rater), given in rows.fillna({"rater": _NO_NAME}).groupby(["story_id", "rater"]):
        scores = given.groupby("criterion", sort=False)["score"].mean().to_dict()
        others = [s for s in records[name].ratings if (s.kind, s.rater) != ("human", rater)]
        records[name].ratings = [*others, Sheet(rater=rater, kind="human", scores=scores)]
    remarks.failures += labels.failures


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
    try:
        return validate(list(people), load_labels(judged), seed=seed).to_dict()
    except InputError as error:
        rated = counted(len({row["story_id"] for row in people}), "episode")
        remarks.notes.append(f"The judges could not be checked on people's {rated}: {error}")
        return None


def _write(
    out: Path, transcripts: Sequence[Transcript], result: GymResult, inputs: Sequence[Path]
) -> None:
    document = result.to_dict()
    shown = (*gym_rubric().show_columns, "error")
    stories = [
        replace(each.story, extra={n: v for n in shown if (v := each.story.extra.get(n))})
        for each in transcripts
    ]
    run = folder.describe_run(stories, {"gym": document}, inputs, title="Interactive episodes")
    with folder.writing(out, run) as staging:
        write_table(staging / EPISODES, [each.to_row() for each in transcripts])
        for kind, name in _TABLES.items():
            if rows := [row for row in result.ratings if row["kind"] == kind]:
                write_table(staging / name, rows)
        write_text(staging / folder.REPORT, episodes_page(document))
