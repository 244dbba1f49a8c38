"""Putting each kind of table into the shape that its boards read."""

from dataclasses import replace

import numpy as np
import pandas as pd

from storyeval.core import InputError, LabelTable, counted
from storyeval.core.label_table import DEFAULT_CRITERION
from storyeval.labels.scales import Scale, scales_of
from storyeval.labels.select import is_metric, mixes_people_and_machines
from storyeval.stats.resampling import UNIT_COLUMNS
from storyeval.stats.votes import row_keys

TOTAL = "total"


def for_boards(
    labels: LabelTable, notes: list[str], *, total: bool, as_rankings: bool
) -> LabelTable:
    rows = labels.frame
    if mixes_people_and_machines(rows[~is_metric(rows)]):
        notes.append(
            "Warning: people's labels and judges' are ranked together. Choose with --rater, or "
            "give the table as --human too, so that people correct the judge."
        )
    if labels.kind == "votes":
        return replace(labels, frame=_between_systems(labels, notes))
    if labels.kind == "ratings":
        if labels.wide and rows["criterion"].nunique() > 1:
            notes.append(
                "Where a column is a metric, its board says only which system has more of it."
            )
        rows = _metrics_apart(_with_systems(labels, notes))
        rows = _with_total(rows, notes) if total else rows
        if not as_rankings:
            return replace(labels, frame=rows)
        rows = _ranked_within_prompts(rows)
    return replace(labels, kind="rankings", frame=_whole_rankings(rows, labels.source, notes))


def scales_of_boards(ratings: LabelTable, stated: Scale | None) -> dict[str, Scale]:
    """Those of each criterion, and of their total. A metric has none."""
    scales = scales_of(replace(ratings, frame=ratings.frame[~is_metric(ratings.frame)]), stated)
    total = Scale(sum(s.low for s in scales.values()), sum(s.high for s in scales.values()))
    return {TOTAL: total} | scales if scales else {}


def unit_to_resample(labels: LabelTable, asked: str, notes: list[str]) -> str:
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


def _between_systems(table: LabelTable, notes: list[str]) -> pd.DataFrame:
    """Votes between two different systems, each with an `item` that its other order shares."""
    votes = table.frame
    own = votes["left"] == votes["right"]
    if own.all():
        raise InputError(
            f"{table.source}: every vote is between two stories of one system, so there is "
            "nothing to rank. Add votes between systems."
        )
    if own.any():
        notes.append(f"Left out {counted(int(own.sum()), 'vote')} of a system against itself.")
        votes = votes[~own]
    if _are_lone_stories(votes):
        raise InputError(
            f"{table.source}: it names stories but not their systems, so there is nothing to "
            "rank. Add system_a and system_b columns, or give the corpus with --stories."
        )
    item = np.arange(len(votes))
    if "pair_id" in votes:
        pair = pd.factorize(votes["pair_id"])[0]
        item = np.where(pair < 0, item, len(votes) + pair)
    return votes.assign(item=item)


def _are_lone_stories(votes: pd.DataFrame) -> bool:
    """Whether the sides are stories that each stay on one of several prompts, or in one pair."""
    if not all(votes[side].equals(votes.get(f"{side}_id")) for side in ("left", "right")):
        return False
    if "prompt_id" in votes and votes["prompt_id"].nunique() > 1:
        sides = votes[["prompt_id", "left", "right"]].melt("prompt_id")
        return bool(sides.groupby("value")["prompt_id"].nunique().max() == 1)
    pairs = set(map(frozenset, zip(votes["left"], votes["right"], strict=True)))
    return len(pairs) > 1 and len(frozenset().union(*pairs)) == 2 * len(pairs)


def _with_systems(table: LabelTable, notes: list[str]) -> pd.DataFrame:
    """Ratings whose system is known, each with its story as its `item`."""
    ratings = table.frame
    if "system" not in ratings:
        raise InputError(
            f"{table.source}: it does not say which system wrote each story. "
            "Add a system column, or give the corpus with --stories."
        )
    unknown = ratings["system"].isna()
    if unknown.any():
        notes.append(f"Left out {counted(int(unknown.sum()), 'rating')} of an unknown system.")
    ratings = ratings[~unknown]
    return ratings.assign(item=ratings["system"] + "/" + ratings["story_id"])


def _metrics_apart(ratings: pd.DataFrame) -> pd.DataFrame:
    """A metric that shares its criterion gets a board of its own, since its scale is its own."""
    metric = is_metric(ratings)
    if "rater" not in ratings or not metric.any():
        return ratings
    criterion, rater = ratings["criterion"], ratings["rater"]
    shares = metric & rater.notna() & (rater.groupby(criterion).transform("nunique") > 1)
    own = (rater + "/" + criterion).mask(criterion == DEFAULT_CRITERION, rater)
    return ratings.assign(criterion=criterion.mask(shares, own))


def _with_total(ratings: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Add the sum over the criteria that each rater gave each story."""
    rated = ratings[~is_metric(ratings)]
    if rated.empty:
        raise InputError("The table holds only metrics, which have no sum. Leave out --total.")
    if TOTAL in set(ratings["criterion"]):
        raise InputError(f"The table has a criterion named {TOTAL!r} already. Leave out --total.")
    sheet = pd.Series(row_keys(rated, ("item", "rater")), rated.index)
    scores = rated.groupby([sheet, "criterion"])["score"].mean().unstack()
    sums = scores.sum(axis=1, skipna=False)
    if partial := int(sums.isna().sum()):
        notes.append(f"Left out of the total: {counted(partial, 'rating')} lacking a criterion.")
    totals = rated.assign(criterion=TOTAL, score=sheet.map(sums))[~sheet.duplicated()]
    return pd.concat([totals.dropna(subset="score"), ratings], ignore_index=True)


def _ranked_within_prompts(ratings: pd.DataFrame) -> pd.DataFrame:
    """Each rater's order of the systems on each prompt, equal scores being tied."""
    group = row_keys(ratings, ("prompt_id", "rater", "criterion"))
    kept = [name for name in ("prompt_id", "rater", "criterion", "kind") if name in ratings]
    means = [name for name in ("score", "words") if name in ratings]
    rows = ratings.assign(group=group).groupby(["group", "system"], as_index=False)
    rankings = rows.agg(dict.fromkeys(kept, "first") | dict.fromkeys(means, "mean"))
    return rankings.assign(rank=rankings.groupby("group")["score"].rank(ascending=False))


def _whole_rankings(rankings: pd.DataFrame, source: str, notes: list[str]) -> pd.DataFrame:
    """Rankings of two systems or more, each with a `group` of its own."""
    group = row_keys(rankings, ("group", "prompt_id", "rater", "criterion"))
    rows = rankings.assign(group=group, item=group)
    twice = rows.duplicated(["group", "system"])
    if twice.any():
        first = rankings[twice].iloc[0]
        raise InputError(
            f"{source}: the group {first['group']!r} ranks {first['system']!r} twice. "
            "Give each ranking a group of its own, or add a rater column."
        )
    alone = ~rows.duplicated("group", keep=False)
    if alone.all():
        raise InputError(f"{source}: no group holds two systems, so there is nothing to rank.")
    if alone.any():
        notes.append(f"Left out {counted(int(alone.sum()), 'ranking')} of a single system.")
    return rows[~alone]
