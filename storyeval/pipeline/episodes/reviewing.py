"""`gym review`: transcripts that were logged earlier, ours or anyone's."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from storyeval.core import InputError, Progress, listed, silent
from storyeval.corpus import load
from storyeval.gym.ratings import HIGHEST, LOWEST
from storyeval.gym.transcript import Sheet, Transcript
from storyeval.judges.panel import PanelLike
from storyeval.labels.reader import load_labels
from storyeval.llm import CallOptions, open_session
from storyeval.pipeline.episodes.concluding import EPISODES, conclude
from storyeval.pipeline.episodes.panel import EpisodeJudges, Remarks
from storyeval.pipeline.episodes.result import GymResult
from storyeval.runs import folder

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
        records[name].ratings = [*others, Sheet(rater=rater, kind="human", scores=scores)]
    remarks.failures += labels.failures
