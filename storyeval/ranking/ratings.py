"""Boards from ratings: means adjusted for prompts and raters."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from storyeval.core import counted
from storyeval.ranking import controls
from storyeval.ranking.board import Heading, Records, assemble, rating_records, share_of_prompts_won
from storyeval.ranking.result import Part
from storyeval.stats.adjusted_means import AdditiveModel
from storyeval.stats.arrays import Floats

FACTORS = {"prompt_id": "prompt", "rater": "rater"}


def rating_boards(ratings: pd.DataFrame, heading: Heading, *, controlled: bool) -> Iterator[Part]:
    rows, factors, notes = adjustments(ratings, tuple(FACTORS))
    groups = sorted(_comparable(rows, factors), key=lambda part: -part["system"].nunique())
    for number, group in enumerate(groups, start=1):
        part = replace(heading, group=number if len(groups) > 1 else None)
        (group,), weights = part.resampling.draw([group])
        model = AdditiveModel(group, factors)
        records = rating_records(group)
        yield assemble(
            part,
            model.estimate(weights),
            records,
            method="adjusted-mean",
            n=len(group),
            units=part.resampling.units_in(group),
            win_probability=share_of_prompts_won(group, model.systems),
            notes=notes,
            adjust=adjusted_for(factors),
        )
        if controlled and not part.metric:
            yield from _length_control(group, factors, part, weights, records)


def adjusted_for(factors: list[str]) -> str:
    return "+".join(name.removesuffix("_level") for name in factors) or "none"


def adjustments(
    ratings: pd.DataFrame, columns: tuple[str, ...]
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The ratings with a column for each factor that can be taken out, their names, and notes."""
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
            notes.append(
                f"Warning: no two systems share a {noun}, so the means cannot be adjusted for "
                f"{noun}s. They compare fairly only if {noun}s were dealt out at random."
            )
    return ratings, factors, notes


def _comparable(ratings: pd.DataFrame, factors: list[str]) -> Iterator[pd.DataFrame]:
    """The sets of systems whose gaps are not mixed up with their prompts or raters."""
    model = AdditiveModel(ratings, factors)
    groups = model.groups
    if not groups.any():
        yield ratings
        return
    for _, rows in ratings.groupby(
        ratings["system"].map(dict(zip(model.systems, groups, strict=True)))
    ):
        yield from _comparable(rows, factors)


def _length_control(
    ratings: pd.DataFrame, factors: list[str], heading: Heading, weights: Floats, records: Records
) -> Iterator[Part]:
    if "words" not in ratings or ratings["words"].isna().all():
        yield controls.unmeasured(heading, "length", controls.NO_LENGTHS)
        return
    known = ratings[ratings["words"].notna()]
    length = controls.doublings(known["words"].to_numpy(float))
    model = AdditiveModel(known, factors, length - length.mean())
    if model.control_is_confounded or model.groups.any():
        yield controls.unmeasured(heading, "length", controls.CONFOUNDED)
        return
    fit, units = model.estimate(weights), heading.resampling.units_in(known)
    assert fit.effect is not None
    lost = len(ratings) - len(known)
    evened = known.assign(score=known["score"] - fit.effect.value * (length - np.mean(length)))
    yield controls.measured(heading, "length", fit, units, odds=False)
    yield assemble(
        heading,
        fit,
        records,
        method="adjusted-mean",
        n=len(known),
        units=units,
        control="length",
        win_probability=share_of_prompts_won(evened, model.systems),
        notes=[f"Left out for want of a length: {counted(lost, 'rating')}."] if lost else [],
        adjust=adjusted_for(factors),
    )
