"""Boards from ratings: means adjusted for prompts and raters."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from storyeval.core import Note, counted, listed, option
from storyeval.labels.direction import opposed_pairs
from storyeval.ranking import controls
from storyeval.ranking.board import BoardSpec, build_board
from storyeval.ranking.failed import unseen_ratings
from storyeval.ranking.raw_stats import StatsBySystem, rating_stats, share_of_prompts_won
from storyeval.ranking.result import Board, Control
from storyeval.stats.adjusted_means import AdditiveModel
from storyeval.stats.arrays import Floats
from storyeval.stats.estimate import Estimate

FACTORS = {"prompt_id": "prompt", "rater": "rater"}
# A smaller minority with a reversed scale only narrows the gaps.
_MIN_OPPOSED_SHARE = 0.25
_UNSHARED = {
    "prompt": "They compare fairly only if prompts were assigned at random.",
    "rater": (
        "The tests allow for lenient and harsh raters, which takes several for each system. "
        "If one rater gave all the labels, say so in a rater column."
    ),
}


def rating_boards(ratings: pd.DataFrame, spec: BoardSpec) -> Iterator[Board | Control]:
    rows, factors, notes = add_factors(ratings, tuple(FACTORS))
    if "rater" in rows and (opposed := [rater for rater, _ in opposed_pairs(rows)]):
        share = rows["rater"].isin(opposed).mean()
        spec = replace(spec, raters_opposed=bool(share >= _MIN_OPPOSED_SHARE))
        text = (
            f"the raters run against each other: the ratings by {listed(opposed)} fall as the "
            "others' rise. One side may have read the scale in reverse. Find out which, and "
            f"reverse its ratings or keep to the others with {option('raters')}."
        )
        notes.append(Note.warning("opposed_raters", text))
    groups = sorted(_comparable_groups(rows, factors), key=lambda part: -part["system"].nunique())
    for number, group in enumerate(groups, start=1):
        part = replace(spec, group=number if len(groups) > 1 else None)
        (group,), weights = part.resampling.draw([group])
        fit, stats = (
            AdditiveModel(group, factors).estimate(weights),
            rating_stats(group, spec.better),
        )
        yield means_board(part, fit, group, stats, factors, notes=notes)
        if part.controlled and not part.metric:
            yield from _length_control(group, factors, part, weights, stats)


def means_board(
    spec: BoardSpec,
    fit: Estimate,
    ratings: pd.DataFrame,
    stats: StatsBySystem,
    factors: list[str],
    **details: Any,
) -> Board:
    """A board of means adjusted for `factors`. `details` are keywords of `build_board`."""
    won = share_of_prompts_won(ratings, fit.systems)
    adjust = "+".join(name.removesuffix("_level") for name in factors) or "none"
    details["unseen"] = unseen_ratings(spec.failed, ratings, fit.systems)
    return build_board(
        spec, fit, ratings, stats, "adjusted-mean", win_probability=won, adjust=adjust, **details
    )


def add_factors(
    ratings: pd.DataFrame, columns: tuple[str, ...]
) -> tuple[pd.DataFrame, list[str], list[Note]]:
    """Add a column for each factor that can be adjusted for. Also returns their names and notes."""
    factors, notes = [], []
    for column in columns:
        if column not in ratings or ratings[column].nunique() < 2:
            continue
        noun, levels = FACTORS[column], ratings[column]
        by_level = ratings.groupby(column)
        if by_level["system"].nunique().max() > 1:
            if column == "rater":
                # One story says nothing of its rater's leniency; fitting it would erase the rating.
                levels = levels.where(by_level["story_id"].transform("nunique") > 1)
            ratings = ratings.assign(**{f"{noun}_level": levels})
            factors.append(f"{noun}_level")
        elif ratings["system"].nunique() > 1:
            text = f"no two systems share a {noun}, so the means cannot be adjusted for {noun}s. "
            text += _UNSHARED[noun]
            notes.append(Note.warning(f"no_shared_{noun}", text))
    return ratings, factors, notes


def _comparable_groups(ratings: pd.DataFrame, factors: list[str]) -> Iterator[pd.DataFrame]:
    """The sets of systems whose gaps are not confounded with their prompts or raters."""
    model = AdditiveModel(ratings, factors)
    groups = model.groups
    if not groups.any():
        yield ratings
        return
    group_of = dict(zip(model.systems, groups, strict=True))
    for _, rows in ratings.groupby(ratings["system"].map(group_of)):
        yield from _comparable_groups(rows, factors)


def _length_control(
    ratings: pd.DataFrame,
    factors: list[str],
    spec: BoardSpec,
    weights: Floats,
    stats: StatsBySystem,
) -> Iterator[Board | Control]:
    if "words" not in ratings or ratings["words"].isna().all():
        yield controls.no_lengths(spec)
        return
    known = ratings[ratings["words"].notna()]
    length = controls.log_length(known["words"])
    length -= length.mean()
    model = AdditiveModel(known, factors, length)
    if model.control_is_confounded or model.groups.any():
        yield controls.unmeasured(spec, "length", controls.CONFOUNDED)
        return
    fit = model.estimate(weights)
    assert fit.effect is not None
    notes = []
    if lost := len(ratings) - len(known):
        text = f"Left out {counted(lost, 'rating')} of stories whose length is unknown."
        notes.append(Note.info("ratings_without_length", text))
    adjusted = known.assign(score=known["score"] - fit.effect.value * length)
    yield controls.measured(spec, "length", fit, known, odds=False)
    yield means_board(spec, fit, adjusted, stats, factors, control="length", notes=notes)
