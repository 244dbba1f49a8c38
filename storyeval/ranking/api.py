"""`rank`: leaderboards from votes, ratings or rankings."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from storyeval.core import (
    InputError,
    LabelTable,
    Progress,
    Signature,
    choose,
    listed,
    silent,
)
from storyeval.core.version import __version__
from storyeval.corpus.sources import Source
from storyeval.labels.prepare import Labels, prepare_all
from storyeval.labels.scales import Scale, parse_scale, within_scale
from storyeval.labels.select import (
    as_names,
    failures_by_system,
    filter_rows,
    is_metric,
    systems_in,
    without_systems,
)
from storyeval.ranking import prepare
from storyeval.ranking.board import Heading
from storyeval.ranking.corrected import against_people, corrected_boards
from storyeval.ranking.notes import notes_on
from storyeval.ranking.ratings import rating_boards
from storyeval.ranking.result import Board, Control, Part, RankResult
from storyeval.ranking.votes import ranking_boards, vote_boards
from storyeval.stats.resampling import UNIT_COLUMNS, Resampling

__all__ = ["RankResult", "rank"]

_BUILDERS = {"votes": vote_boards, "ratings": rating_boards, "rankings": ranking_boards}


def rank(
    table: Labels,
    *,
    human: Labels | None = None,
    stories: Source | None = None,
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
    """Rank systems on each criterion, with intervals. Bad input raises InputError.

    Args:
        table: Votes, ratings or rankings: a path, rows, a DataFrame, or what `judge` or `score`
            returned. A list of these is read as one table.
        human: People's labels on a random sample, which correct the table's bias.
        stories: The corpus, for lengths and for the systems and prompts that the table lacks.
        columns: Which column is which, as in `{"score": "Stars"}`.
        criteria: Only these criteria.
        raters: Only these raters' labels.
        exclude_systems: Systems whose stories are left out.
        scale: As in `"1-5"`; ratings outside it are failures.
        total: Add a board of each rater's sum over the criteria.
        as_rankings: Read ratings only for each rater's order of the systems on each prompt.
        controls: Add boards that are net of length and of position.
        resample: What the intervals generalise over: `"prompts"`, `"raters"` or `"items"`.
        resamples: How many lie behind each interval; 0 gives no intervals.
        seed: Of the resamples.
        progress: Called with the stage, the steps done and their total.
    """
    choose(resample, UNIT_COLUMNS, "unit to resample")
    limits, excluded = parse_scale(scale), as_names(exclude_systems)
    tables = prepare_all([table, *([] if human is None else [human])], stories, columns)
    labels, *people = without_systems(tables, excluded)
    if labels.kind != "ratings" and (total or as_rankings or limits):
        raise InputError(
            f"{labels.source} holds {labels.kind}; --scale, --total and --as-rankings are for "
            "ratings. Leave them out."
        )
    if people and (as_rankings or resample == "raters"):
        raise InputError("--human does not go with --as-rankings or --resample raters.")
    labels = filter_rows(
        filter_rows(labels, "rater", as_names(raters)), "criterion", as_names(criteria)
    )
    notes: list[str] = []
    joined = None
    if people:
        joined, labels, failed = against_people(labels, people[0], limits, notes)
    else:
        notes += labels.notes
        labels, failed = within_scale(labels, limits, "rank", notes)
    failed = pd.concat(
        [failed.reindex(columns=["criterion", "system"]), failures_by_system(labels)]
    )
    if unranked := set(failed["system"].dropna()) - systems_in(labels):
        notes.append(f"Warning: no rank for {listed(sorted(unranked))}: every label failed.")
    shaped = prepare.for_boards(labels, notes, total=total, as_rankings=as_rankings)
    resampling = Resampling(prepare.unit_to_resample(shaped, resample, notes), resamples, seed)
    scales = prepare.scales_of_boards(labels, limits) if shaped.kind == "ratings" else {}
    parts = list(_fit(shaped, failed, scales, resampling, controls, progress))
    if joined is not None:
        parts = [*corrected_boards(joined, resampling), *parts]
    boards = sorted((p for p in parts if isinstance(p, Board)), key=lambda b: b.control is not None)
    signature = Signature.of(
        "rank", 1, storyeval=__version__, scale=limits, without=",".join(excluded) or None
    )
    return RankResult(
        kind=labels.kind,
        signature=str(signature),
        boards=tuple(boards),
        controls=tuple(part for part in parts if isinstance(part, Control)),
        notes=(*notes, *notes_on(boards, corrected=joined is not None)),
        failures=labels.failures,
    )


def _fit(
    labels: LabelTable,
    failed: pd.DataFrame,
    scales: Mapping[str, Scale],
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
            metric=bool(is_metric(rows).all()),
            failures=lost["system"].value_counts().to_dict(),
            scale=scales.get(criterion),
        )
        yield from _BUILDERS[labels.kind](rows, heading, controlled=controlled)
        if by_criterion.ngroups > 1:
            progress("rank", done, by_criterion.ngroups)
