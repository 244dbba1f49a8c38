"""`rank`: leaderboards from votes, ratings or rankings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from storyeval.core import (
    Failure,
    InputError,
    LabelTable,
    Progress,
    Signature,
    choose,
    listed,
    silent,
)
from storyeval.core.version import __version__
from storyeval.pipeline.boards import shaping
from storyeval.pipeline.boards.corrected import corrected_boards, unused_labels
from storyeval.pipeline.boards.from_ratings import rating_boards
from storyeval.pipeline.boards.from_votes import ranking_boards, vote_boards
from storyeval.pipeline.boards.heading import Heading
from storyeval.pipeline.boards.result import Board, Control, Part, RankResult
from storyeval.pipeline.labels import preparing, selecting
from storyeval.pipeline.labels.scales import Scale, off_scale, parse_scale
from storyeval.pipeline.labels.study import study
from storyeval.pipeline.labels.unlabelled import failures_by_system, unlabelled_rows
from storyeval.stats.resampling import UNIT_COLUMNS, Resampling

__all__ = ["RankResult", "rank"]

_BUILDERS = {"votes": vote_boards, "ratings": rating_boards, "rankings": ranking_boards}


def rank(
    table: Any,
    *,
    human: Any = None,
    stories: Any = None,
    columns: Mapping[str, str] | None = None,
    criteria: Sequence[str] = (),
    raters: Sequence[str] = (),
    exclude_systems: Sequence[str] = (),
    scale: str | tuple[float, float] | None = None,
    total: bool = False,
    as_rankings: bool = False,
    controls: bool = True,
    resample: str = "prompts",
    resamples: int = 1000,
    seed: int = 0,
    progress: Progress = silent,
) -> RankResult:
    """Rank the systems in a table of votes, ratings or rankings: a path, rows or a DataFrame.

    `human` is a random sample of the same labels by people, which corrects the table's bias.
    `stories` supplies lengths, and the systems and prompts that the table lacks. Ratings outside
    `scale` are failures; `total` adds a board of their sum over the criteria, and `as_rankings`
    reads them only for each rater's order on each prompt. Intervals resample `prompts`, `raters`
    or `items`.
    """
    choose(resample, UNIT_COLUMNS, "unit to resample")
    labels, *people = preparing.prepare_all(
        [table, *([] if human is None else [human])], stories, columns
    )
    labels, *people = selecting.without_systems([labels, *people], exclude_systems)
    labels = selecting.only(selecting.only(labels, "rater", raters), "criterion", criteria)
    notes, limits = list(labels.notes), parse_scale(scale)
    if labels.kind != "ratings" and (total or as_rankings or limits):
        raise InputError(
            f"{labels.source} holds {labels.kind}; --scale, --total and --as-rankings are for "
            "ratings. Leave them out."
        )
    joined = None
    if people:
        if total or as_rankings or resample == "raters":
            raise InputError(
                "--human does not go with --total, --as-rankings or --resample raters."
            )
        joined = study(people[0], [_as_one_judge(labels)], stage="rank", scale=limits)
        notes = [note for note in joined.notes if not note.startswith("Not joined")]
        notes += unused_labels(joined)
        failed = labels.frame.loc[joined.judges[0].table.off_scale.index]
        labels = replace(labels, frame=labels.frame.drop(failed.index), failures=joined.failures)
    else:
        labels, failed = _on_scale(labels, limits, notes)
    failed = pd.concat(
        [failed.reindex(columns=["criterion", "system"]), failures_by_system(labels)]
    )
    if mute := set(failed["system"].dropna()) - selecting.systems_in(labels):
        notes.append(f"Warning: no rank for {listed(sorted(mute))}: every label failed.")
    if labels.wide and labels.frame["criterion"].nunique() > 1:
        notes.append("Where a column is a metric, its board says only which system has more of it.")
    shaped = _shape(labels, notes, total=total, as_rankings=as_rankings)
    resampling = Resampling(_unit(shaped, resample, notes), resamples, seed)
    parts = list(_fit(shaped, failed, resampling, controls, progress))
    if joined is not None:
        parts = [*corrected_boards(joined, resampling), *parts]
    boards = sorted((p for p in parts if isinstance(p, Board)), key=lambda b: b.control is not None)
    signature = Signature.of(
        "rank", 1, storyeval=__version__, scale=limits, without=",".join(exclude_systems) or None
    )
    return RankResult(
        labels.kind,
        str(signature),
        tuple(boards),
        tuple(part for part in parts if isinstance(part, Control)),
        (*notes, *_notes_on(boards)),
        labels.failures,
    )


def _as_one_judge(labels: LabelTable) -> LabelTable:
    """A panel's judges are corrected together, as they are ranked together."""
    rows = labels.frame
    if "rater" not in rows or rows["rater"].nunique() < 2 or selecting.is_metric(rows).any():
        return labels
    if "pair_id" in rows:
        rows = rows.assign(pair_id=rows["rater"] + "/" + rows["pair_id"])
    if "group" in rows:
        rows = rows.assign(group=rows["rater"] + "/" + rows["group"])
    rows, blank = (each.assign(rater="the panel") for each in (rows, unlabelled_rows(labels)))
    return replace(labels, frame=rows, unlabelled=blank)


def _on_scale(
    labels: LabelTable, scale: Scale | None, notes: list[str]
) -> tuple[LabelTable, pd.DataFrame]:
    """The table without its off-scale ratings, and those ratings."""
    rows = labels.frame
    if labels.kind != "ratings":
        return labels, rows.iloc[:0]
    rated = rows[~selecting.is_metric(rows)]
    failures: list[Failure] = []
    failed = rated.iloc[:0]
    if scale is not None:
        outside, failures = off_scale(rated, scale, "rank")
        failed = rated[outside]
        if len(failed) == len(rows):
            raise InputError(f"{labels.source}: every score is outside {scale}. Check --scale.")
    elif not labels.wide and 0 < (rated["score"] < 0).mean() < 0.05:
        notes.append(
            "Warning: a few scores are negative. If they stand for failed replies, "
            "give --scale to have them left out and counted."
        )
    kept = replace(labels, frame=rows.drop(failed.index), failures=(*labels.failures, *failures))
    return kept, failed


def _shape(labels: LabelTable, notes: list[str], *, total: bool, as_rankings: bool) -> LabelTable:
    if labels.kind == "votes":
        return replace(labels, frame=shaping.between_systems(labels, notes))
    rows = labels.frame
    if labels.kind == "ratings":
        rows = shaping.with_systems(labels, notes)
        rows = shaping.with_total(rows, notes) if total else rows
        if not as_rankings:
            return replace(labels, frame=rows)
        rows = shaping.ranked_within_prompts(rows)
    return replace(
        labels, kind="rankings", frame=shaping.whole_rankings(rows, labels.source, notes)
    )


def _unit(labels: LabelTable, asked: str, notes: list[str]) -> str:
    if UNIT_COLUMNS[asked] in labels.frame:
        return asked
    if asked == "raters":
        raise InputError(f"{labels.source} names no raters to resample. Add a rater column.")
    item = {"votes": "votes", "ratings": "stories", "rankings": "rankings"}[labels.kind]
    notes.append(
        f"Warning: the table has no prompts, so single {item} are resampled. "
        "If some share a prompt, the intervals are too narrow: add a prompt_id column."
    )
    return "items"


def _fit(
    labels: LabelTable,
    failed: pd.DataFrame,
    resampling: Resampling,
    controlled: bool,
    progress: Progress,
) -> Iterator[Part]:
    by_criterion = labels.frame.groupby("criterion", sort=False)
    for done, (criterion, rows) in enumerate(by_criterion, start=1):
        lost = failed[failed["criterion"] == criterion]
        heading = Heading(
            criterion,
            resampling,
            metric=bool(selecting.is_metric(rows).all()),
            failures=lost["system"].value_counts().to_dict(),
        )
        yield from _BUILDERS[labels.kind](rows, heading, controlled=controlled)
        if by_criterion.ngroups > 1:
            progress("rank", done, by_criterion.ngroups)


def _notes_on(boards: Sequence[Board]) -> Iterator[str]:
    if any(board.metric for board in boards):
        yield "A metric's board says which system has more of it, not which writes better."
    split: dict[str, list[str]] = {}
    for board in boards:
        if board.group is not None and board.control is None:
            names = listed(standing.system for standing in board.systems)
            split.setdefault(board.criterion, []).append(f"group {board.group} is {names}")
    for criterion, groups in split.items():
        yield (
            f"Warning: on {criterion} the systems fall into {len(groups)} disconnected groups, "
            f"which cannot be ranked against each other: {'; '.join(groups[:8])}"
            f"{'; and so on' if len(groups) > 8 else ''}. Label some pairs across them."
        )
