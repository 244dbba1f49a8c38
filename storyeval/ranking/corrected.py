"""Boards on which a small sample of people's labels corrects a judge's many."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from storyeval.core import InputError, LabelTable, counted, listed
from storyeval.labels.join import JudgeLabels
from storyeval.labels.joined import JoinedLabels, join_labels
from storyeval.labels.scales import Scale
from storyeval.labels.select import is_metric, people_apart, unlabelled_rows
from storyeval.ranking.board import (
    Heading,
    assemble,
    groups_of,
    rating_records,
    share_of_prompts_won,
    vote_records,
)
from storyeval.ranking.ratings import adjusted_for, adjustments
from storyeval.ranking.result import Board
from storyeval.stats import luce, prediction_powered
from storyeval.stats.adjusted_means import AdditiveModel
from storyeval.stats.arrays import Floats, ratio
from storyeval.stats.bradley_terry import pairwise_counts
from storyeval.stats.estimate import Estimate
from storyeval.stats.resampling import Resampling
from storyeval.stats.votes import as_votes, connected_groups, row_keys


def against_people(
    labels: LabelTable, human: LabelTable, scale: Scale | None, notes: list[str]
) -> tuple[JoinedLabels, LabelTable, pd.DataFrame]:
    """The two tables joined, the judge's without its off-scale ratings, and those ratings."""
    human, labels = people_apart(human, [labels], notes)
    joined = join_labels(human, [_as_one_judge(labels)], stage="rank", scale=scale)
    judge, *others = joined.judges
    if others:
        raise InputError(
            "--human corrects one judge or metric, and the table has "
            f"{listed(each.name for each in joined.judges)}. "
            "Choose with --rater or --criteria, or combine them with `storyeval calibrate`."
        )
    notes += [note for note in joined.notes if note not in notes]
    if judge.join.human_only:
        lost = counted(judge.join.human_only, judge.people.noun)
        examples = listed(judge.join.human_only_examples[:3])
        notes.append(f"Unused: {lost} that people labelled and {judge.name} did not ({examples}).")
    failed = labels.frame.loc[judge.table.off_scale.index]
    kept = replace(labels, frame=labels.frame.drop(failed.index), failures=joined.failures)
    return joined, kept, failed


def _as_one_judge(labels: LabelTable) -> LabelTable:
    """A panel's judges are corrected together, as they are ranked together."""
    rows = labels.frame
    if "rater" not in rows or rows["rater"].nunique() < 2 or is_metric(rows).any():
        return labels
    apart = {
        name: rows["rater"] + "/" + rows[name] for name in ("pair_id", "group") if name in rows
    }
    blank = unlabelled_rows(labels).assign(rater="the panel")
    return replace(labels, frame=rows.assign(**apart, rater="the panel"), unlabelled=blank)


def corrected_boards(joined: JoinedLabels, resampling: Resampling) -> Iterator[Board]:
    (judge,) = joined.judges
    people = judge.people
    for criterion, labels in people.labels.groupby("criterion", sort=False):
        if (values := judge.on(criterion)) is None:
            continue
        rows = labels.join(people.items, on="item").assign(judged=values[labels["item"]])
        rows = rows.dropna(subset=["judged", "left" if people.are_pairs else "system"])
        build = _of_votes if people.are_pairs else _of_ratings
        if len(rows):
            heading = Heading(criterion, resampling, scale=joined.scales.get(criterion))
            yield from build(judge, rows, heading)


def _of_ratings(judge: JudgeLabels, rows: pd.DataFrame, heading: Heading) -> Iterator[Board]:
    everything = judge.rows_on(heading.criterion).dropna(subset="system")
    rows = rows[rows["item"].isin(everything["item"])]
    if rows.empty:
        return
    rows = _named_as_by(everything, rows, ("system", "prompt_id", "story_id"))
    rows = rows.assign(score=rows["value"])
    (rows, everything), weights = heading.resampling.draw([rows, _with_items(everything)])
    # A small sample has too few stories on a prompt to measure it; the judge's side does that.
    rows, factors, _ = adjustments(rows, ("rater",))
    if (model := AdditiveModel(rows, factors)).groups.any():
        model, factors = AdditiveModel(rows, []), []
    everything, prompts, _ = adjustments(everything, ("prompt_id",))
    if (whole := AdditiveModel(everything, prompts)).groups.any():
        whole, prompts = AdditiveModel(everything, []), []
    people, judged = model.estimate(weights), rows["judged"].to_numpy(float)
    correction = prediction_powered.correction_of_means(
        whole.estimate(weights), model.estimate(weights, judged)
    )
    most = float(np.nan_to_num(ratio(rows["score"].std(), everything["score"].std())))
    fit, weight = prediction_powered.corrected(people, correction, 2 * most)
    yield assemble(
        heading,
        fit,
        rating_records(rows),
        method="adjusted-mean",
        n=len(rows),
        units=heading.resampling.units_in(rows),
        control="human",
        win_probability=share_of_prompts_won(rows, fit.systems),
        notes=list(_notes(judge, people, fit, set(everything["system"]), len(everything))),
        adjust=adjusted_for([*prompts, *factors]),
        estimator="ppi++",
        weight=f"{weight:.3g}",
    )


def _of_votes(judge: JudgeLabels, rows: pd.DataFrame, heading: Heading) -> Iterator[Board]:
    everything = judge.rows_on(heading.criterion)
    if judge.table.kind == "ratings":
        everything = as_votes("ratings", everything.drop(columns="value")).assign(item=-1)
    else:
        rows = _named_as_by(everything, rows, ("prompt_id",))
    everything = _with_items(everything[everything["left"] != everything["right"]])
    known = {*everything["left"], *everything["right"]}
    rows = rows[
        (rows["left"] != rows["right"]) & rows["left"].isin(known) & rows["right"].isin(known)
    ]
    if rows.empty:
        return
    rows = rows.assign(outcome=rows["value"])
    for part, group in groups_of(rows, connected_groups(rows["left"], rows["right"]), heading):
        (part, whole), weights = group.resampling.draw([part, everything])
        people = luce.estimate(pairwise_counts(part, len(weights)), weights)
        correction = prediction_powered.correction_of_strengths(
            whole, part.assign(outcome=part["judged"]), people, weights
        )
        fit, weight = prediction_powered.corrected(people, correction, 1.0)
        yield assemble(
            group,
            fit,
            vote_records(part),
            method="bradley-terry",
            n=len(part),
            units=group.resampling.units_in(part),
            control="human",
            notes=list(_notes(judge, people, fit, known, len(whole))),
            ties="half",
            estimator="ppi++",
            weight=f"{weight:.3g}",
        )


def _named_as_by(
    judged: pd.DataFrame, rows: pd.DataFrame, columns: tuple[str, ...]
) -> pd.DataFrame:
    """People's rows under the judge's names, so that both resample the same prompts."""
    names = judged.filter(["item", *columns]).groupby("item").first()
    return rows.assign(**{column: rows["item"].map(names[column]) for column in names})


def _with_items(judged: pd.DataFrame) -> pd.DataFrame:
    """What people did not label gets item numbers of its own."""
    own = row_keys(
        judged, ("story_id", "system", "prompt_id", "left", "right", "left_id", "right_id")
    )
    return judged.assign(item=judged["item"].where(judged["item"] >= 0, -1 - own))


def _notes(
    judge: JudgeLabels, people: Estimate, fit: Estimate, systems: set[str], n: int
) -> Iterator[str]:
    yield (
        f"These are estimates of what people would say, from their labels and {judge.name}'s "
        f"{n:,}. They hold if what people labelled was drawn at random from what it did."
    )
    if (gain := _narrowing(people, fit)) is not None:
        how_much = f"{gain:.0%}" if gain >= 0.01 else "no"
        yield f"Intervals are {how_much} narrower than from people's labels alone."
    if left_out := sorted(systems - set(fit.systems)):
        yield f"Left off for want of people's labels: {listed(left_out)}."


def _narrowing(people: Estimate, fit: Estimate) -> float | None:
    def widths(estimate: Estimate) -> Floats:
        low, high = estimate.limits()
        return high - low

    shares = ratio(widths(fit), widths(people))
    return None if np.isnan(shares).all() else 1 - float(np.nanmean(shares))
