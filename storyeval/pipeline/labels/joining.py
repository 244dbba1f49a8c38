"""Laying each judge's labels beside people's."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from storyeval.pipeline.labels.accounting import Join, account
from storyeval.pipeline.labels.judges import EVERY, JudgeTable
from storyeval.pipeline.labels.matching import match_pairs, match_stories
from storyeval.pipeline.labels.people import People
from storyeval.pipeline.labels.unlabelled import once_a_pair
from storyeval.stats.arrays import Floats, Ints, ratio
from storyeval.stats.votes import as_votes, outcome_of, row_keys

_LENGTHS = ("words", "text length", "length", "word count", "word_count")


@dataclass(frozen=True, eq=False)
class Judge:
    name: str
    metric: bool
    own_scale: bool
    people: People
    values: dict[str, Floats]
    """For each criterion (or EVERY), its label for each of people's items; NaN for none."""
    scores: dict[str, Floats]
    sides: Ints | None
    """Where ratings meet people's pairs: its scores for the stories, and each pair's two."""
    rows: pd.DataFrame
    """Its own rows, with `item`: -1 where they did not join."""
    table: JudgeTable
    join: Join

    def on(self, criterion: str) -> Floats | None:
        return self.values.get(criterion, self.values.get(EVERY))

    def scores_on(self, criterion: str) -> Floats | None:
        return self.scores.get(criterion, self.scores.get(EVERY))

    def rows_on(self, criterion: str, rows: pd.DataFrame | None = None) -> pd.DataFrame:
        rows = self.rows if rows is None else rows
        return rows[(rows["judge"] == self.name) & rows["criterion"].isin([criterion, EVERY])]

    def failures_on(self, criterion: str) -> int:
        failed = self.table.off_scale, once_a_pair(self.table.blank)
        return sum(len(self.rows_on(criterion, rows)) for rows in failed)


def join(table: JudgeTable, people: People) -> Iterator[Judge]:
    """Also fills the blanks in people's items with the systems, prompts and lengths found."""
    sides: Ints | None = None
    if table.kind != "ratings":
        rows, size = _join_votes(table, people.items), len(people.items)
    elif people.are_pairs:
        rows, sides = _join_sides(table, people.items)
        size = int(sides.max()) + 1
    else:
        rows, size = _join_ratings(table, people.items), len(people.items)
    for name, own in rows.groupby("judge", sort=False):
        values, scores = {}, {}
        for criterion, part in own[own["item"] >= 0].groupby("criterion", sort=False):
            item = part["item"].to_numpy()
            means = ratio(np.bincount(item, part["value"], size), np.bincount(item, minlength=size))
            scores[criterion] = means
            if people.are_pairs:
                lean = means - 0.5 if sides is None else means[sides[0]] - means[sides[1]]
                means = outcome_of(lean)
            values[criterion] = means
        counts = account(name, table, own, people, values)
        metric, own_scale = bool(own["metric"].all()), bool(own["own_scale"].all())
        yield Judge(name, metric, own_scale, people, values, scores, sides, own, table, counts)


def _join_ratings(table: JudgeTable, stories: pd.DataFrame) -> pd.DataFrame:
    item = match_stories(stories, table.rows, table.source)
    rows = table.rows.assign(item=item, value=table.rows["score"])
    found = rows[rows["item"] >= 0]
    for column in {"system", "prompt_id", "words"} & set(rows):
        _fill(stories, column, found["item"], found[column])
    counts = found[found["metric"] & found["judge"].str.casefold().isin(_LENGTHS)]
    _fill(stories, "words", counts["item"], counts["score"])
    return rows


def _join_sides(table: JudgeTable, pairs: pd.DataFrame) -> tuple[pd.DataFrame, Ints]:
    """Join ratings to the stories in people's pairs; also, each pair's two stories."""
    names = {"": "system", "_id": "story_id", "_words": "words"}
    halves = [
        pairs.rename(columns={side + part: name for part, name in names.items()})
        for side in ("left", "right")
    ]
    both = pd.concat(halves, ignore_index=True).filter([*names.values(), "prompt_id"])
    if "story_id" not in both:
        # A sheet of two columns may name stories as well as systems.
        both["story_id"] = both["system"]
    story = row_keys(both, ("story_id", "system", "prompt_id"))
    stories = both.groupby(story).first()
    rows, sides = _join_ratings(table, stories), story.reshape(2, -1)
    if "words" in stories:
        for side, index in zip(("left", "right"), sides, strict=True):
            _fill(pairs, f"{side}_words", pairs.index.to_series(), stories["words"].iloc[index])
    return rows, sides


def _join_votes(table: JudgeTable, pairs: pd.DataFrame) -> pd.DataFrame:
    rows = table.rows
    # Criteria that people lack are all missing, and must not be merged as if they were one.
    apart = rows.assign(rater=rows["judge"], criterion=rows["asked"], shared=rows["criterion"])
    votes = as_votes(table.kind, apart)
    votes = votes.assign(criterion=votes["shared"])
    item, is_reversed = match_pairs(pairs, votes)
    votes = votes.assign(item=item, value=votes["outcome"].mask(is_reversed, 1 - votes["outcome"]))
    found, is_reversed = votes[item >= 0], is_reversed[item >= 0]
    if "prompt_id" in found:
        _fill(pairs, "prompt_id", found["item"], found["prompt_id"])
    for side, other in (("left", "right"), ("right", "left")):
        if {"left_words", "right_words"} <= set(found):
            words = found[f"{side}_words"].mask(is_reversed, found[f"{other}_words"])
            _fill(pairs, f"{side}_words", found["item"], words)
        if f"{side}_id" in pairs:
            # Sides that are named only by their ids take the judge's names for the systems.
            named = found[side].mask(is_reversed, found[other]).groupby(found["item"]).first()
            unnamed = (pairs[side] == pairs[f"{side}_id"]) & pairs.index.isin(named.index)
            pairs[side] = pairs[side].mask(unnamed, named)
    return votes


def _fill(items: pd.DataFrame, column: str, item: pd.Series, values: pd.Series) -> None:
    known = values.groupby(item.to_numpy()).first().dropna()
    if not known.empty:
        items[column] = items[column].fillna(known) if column in items else known
