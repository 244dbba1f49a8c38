"""`gym review`: transcripts that were logged earlier, ours or anyone's.

Every model with every persona.

From rated transcripts to results and a report.
"""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from storyeval.core import Failure, InputError, Progress, Signature, counted, listed, silent
from storyeval.core.files import write_table, write_text
from storyeval.corpus import load
from storyeval.gym.episode import VERSION, Rules
from storyeval.gym.panel import EpisodeJudges, Remarks
from storyeval.gym.persona import PersonaLike, load_personas
from storyeval.gym.ratings import HIGHEST, LOWEST, gym_rubric, rating_rows
from storyeval.gym.result import GymResult
from storyeval.gym.simulation import USER_STEP, Simulation
from storyeval.gym.tallies import episode_results, tally
from storyeval.gym.transcript import RatingSheet, Row, Transcript
from storyeval.judges.panel import PanelLike, open_panel
from storyeval.labels.reader import load_labels
from storyeval.llm import CallOptions, Model, ModelLike, Session, open_session
from storyeval.ranking.api import RankResult, rank
from storyeval.reports.gym import episodes_page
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


# For each judge's two calls about an episode: both instructions, and both replies.
_JUDGING_TOKENS = 1500, 900


def run_episodes(
    models: ModelLike | Sequence[ModelLike],
    *,
    user_model: ModelLike,
    judges: PanelLike | None = None,
    personas: Sequence[PersonaLike] = (),
    turns: int | None = None,
    repeats: int = 1,
    pacing: str = "benchmark",
    refine: bool = False,
    out: Path | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> GymResult:
    """Have each model tell a story with each persona, played by `user_model`, and judge them.

    `personas` are bundled names, files or folders; by default all eight. `turns` overrides their
    own limits. Replies are cached, so the same call again resumes a sweep that was cut short.
    """
    rules = Rules(pacing, turns, refine)
    cast = load_personas([personas] if isinstance(personas, str | os.PathLike) else personas)
    remarks = Remarks()
    with open_session(**calls) as session:
        tellers, user = open_storytellers(session, models), session.model(user_model)
        panel = open_panel(session, judges) if judges else None
        # Persona by persona, so that a budget which runs out leaves episodes that compare.
        sweep = [
            Simulation(teller, user, persona, rules, repeat, seed)
            for repeat in range(1, repeats + 1)
            for persona in cast
            for teller in tellers
        ]
        if session.dry_run:
            length = sum(simulation.estimate() for simulation in sweep)
            for member in panel.judges if panel else ():
                tokens_in, tokens_out = (len(sweep) * each for each in _JUDGING_TOKENS)
                member.expect(2 * len(sweep), 2 * length + tokens_in, tokens_out)
            remarks.notes.append("That is for typical episodes, and counts cached replies too.")
            return conclude([], session, remarks, None, [], seed)
        if out is not None:
            folder.claim(out, [])
        played = session.map(Simulation.play, sweep, stage="episodes", progress=progress)
        transcripts = [Transcript.of_episode(row) for row in played if isinstance(row, dict)]
        if judges:
            EpisodeJudges(judges, session, progress, remarks).assess(transcripts)
    turns_taken = [s for t in transcripts for s in t.record.steps if s.step == USER_STEP]
    if lapses := sum(step.degraded for step in turns_taken):
        remarks.notes.append(
            f"Warning: the simulated user's reply was malformed in {lapses:,} of "
            f"{counted(len(turns_taken), 'turn')}. Those turns may be out of character."
        )
    return conclude(transcripts, session, remarks, out, [], seed)


def open_storytellers(session: Session, models: ModelLike | Sequence[ModelLike]) -> list[Model]:
    given = [models] if isinstance(models, str) or not isinstance(models, Sequence) else models
    tellers = [session.model(model) for model in given]
    if not tellers:
        raise InputError("No model was named. Add --models, such as --models openai:gpt-4.1.")
    name, count = Counter(teller.name for teller in tellers).most_common(1)[0]
    if count > 1:
        raise InputError(f"Two models are called {name!r}. Give each a name in a model file.")
    return tellers


_NO_NAME = "anonymous"


def review_episodes(
    logs: Sequence[Any],
    *,
    judges: PanelLike | None = None,
    human: Any = None,
    columns: Mapping[str, str] | None = None,
    out: Path | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> GymResult:
    """Sum up episodes, NARRA-Gym's logs or chats, by the scores they hold or by `judges` afresh.

    `logs` are paths or rows. `human` is a table of people's ratings, besides any that they hold.
    """
    corpus = load([_episodes_in(log) for log in logs], columns=columns)
    transcripts = [Transcript.of(story) for story in corpus]
    remarks = Remarks()
    if human is not None:
        _add_people(transcripts, human, remarks)
    inputs = [*corpus.files, *([Path(human)] if isinstance(human, str | os.PathLike) else [])]
    if out is not None and not calls.get("dry_run"):
        folder.claim(out, inputs)
    with open_session(**calls) as session:
        if judges:
            EpisodeJudges(judges, session, progress, remarks).assess(transcripts)
    return conclude(transcripts, session, remarks, out, inputs, seed)


def _episodes_in(log: Any) -> Any:
    """Of a sweep's folder only the episodes are read, since its other files repeat them."""
    return log / EPISODES if isinstance(log, Path) and (log / EPISODES).is_file() else log


def _add_people(transcripts: Sequence[Transcript], table: Any, remarks: Remarks) -> None:
    labels = load_labels(table)
    if labels.kind != "ratings":
        raise InputError(
            f"{labels.source} holds {labels.kind}, and episodes take ratings. "
            "Give this table to `storyeval rank` instead."
        )
    if off := [score for score in labels.frame["score"] if not LOWEST <= score <= HIGHEST]:
        raise InputError(
            f"{labels.source}: it holds a score of {off[0]:g}, and episodes are rated from "
            f"{LOWEST} to {HIGHEST}. Rescale it, or give it to `storyeval validate`."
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
        records[name].ratings = [*others, RatingSheet(rater=rater, kind="human", scores=scores)]
    remarks.failures += labels.failures
