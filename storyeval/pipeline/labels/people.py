"""People's labels, as the items that they labelled and a row for each label."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from storyeval.pipeline.labels.matching import PAIR_KEY, STORY_KEY, side_parts, unordered
from storyeval.stats.votes import implied_votes, outcome_of, row_keys, swap_sides


@dataclass(frozen=True, eq=False)
class People:
    """`items` are stories, or pairs in the order first seen. Joining fills blanks in them.

    `labels` has `item` (a position), `criterion`, `rater` (a number) and `value`: a score, or
    the share of the win that goes to the item's left side.
    """

    are_pairs: bool
    items: pd.DataFrame
    labels: pd.DataFrame

    @property
    def noun(self) -> str:
        return "pair" if self.are_pairs else "story"


def from_ratings(ratings: pd.DataFrame) -> People:
    item = pd.factorize(row_keys(ratings, STORY_KEY))[0]
    items = ratings.filter([*STORY_KEY, "words"]).groupby(item).first()
    return People(False, items, _labels(ratings, item, ratings["score"]))


def from_votes(votes: pd.DataFrame, *, as_shown: bool = True) -> People:
    """Kappa and alpha take `left` and `right` for classes, so the sides must not give the winner
    away. They do in votes made from rankings, and in sheets that put the chosen story first."""
    decided = votes["outcome"][votes["outcome"] != 0.5]
    if not as_shown or decided.nunique() == 1:
        votes = swap_sides(votes, np.random.default_rng(0).random(len(votes)) < 0.5)
    sides, swapped = unordered(votes, side_parts(votes))
    item = pd.factorize(row_keys(sides, ("prompt_id", "first", "second")))[0]
    example = np.unique(item, return_index=True)[1]
    details = ["left_words", "right_words", "left_text", "right_text"]
    items = votes.filter([*PAIR_KEY, *details]).iloc[example]
    outcome = votes["outcome"].where(swapped == swapped[example][item], 1 - votes["outcome"])
    labels = _labels(votes, item, outcome)
    labels["value"] = outcome_of(labels["value"] - 0.5)
    return People(True, items.reset_index(drop=True), labels)


def pairs_from_ratings(people: People) -> People:
    """Each two stories on a prompt, won by the one with the higher mean rating."""
    means = people.labels.groupby(["criterion", "item"], sort=False, as_index=False)["value"].mean()
    rows = means.join(people.items, on="item").rename(columns={"value": "score"})
    rows["system"] = rows.get("system", rows["story_id"]).fillna(rows["story_id"])
    votes = implied_votes(rows.drop(columns="item"), ("prompt_id", "criterion"))
    return from_votes(votes, as_shown=False)


def _labels(rows: pd.DataFrame, item: np.ndarray, value: pd.Series) -> pd.DataFrame:
    """A rater's repeats are averaged; labels with no rater are each from someone else."""
    labels = pd.DataFrame(
        {"item": item, "criterion": rows["criterion"].to_numpy(), "value": value.to_numpy(float)}
    )
    rater = pd.factorize(rows["rater"], sort=True)[0] if "rater" in rows else np.full(len(rows), -1)
    slot = labels.groupby(["item", "criterion", rater]).cumcount().to_numpy()
    labels["rater"] = np.where(rater < 0, rater.max(initial=0) + 1 + slot, rater)
    return labels.groupby(["criterion", "item", "rater"], sort=False, as_index=False).mean()
