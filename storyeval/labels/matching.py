"""People's labels by item, and finding the same story or pair of stories in another table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pandas as pd

from storyeval.core import InputError
from storyeval.stats.arrays import Bools, Ints
from storyeval.stats.votes import implied_votes, outcome_of, row_keys, swap_sides

STORY_KEY = ("story_id", "system", "prompt_id")
PAIR_KEY = ("prompt_id", "left", "right", "left_id", "right_id")

_BY_ID = (STORY_KEY, ("story_id", "system"), ("story_id",), ("name", "system"), ("name",))


def match_stories(items: pd.DataFrame, rows: pd.DataFrame, source: str) -> Ints:
    """For each row, the position of its story among `items`, or -1.

    Ids come first. Where none is shared, a system's only story on a prompt is that story.
    """
    story = row_keys(rows, STORY_KEY)
    stories = rows.iloc[np.unique(story, return_index=True)[1]]
    items, stories = _with_name(items), _with_name(stories)
    ways = sorted((_look_up(items, stories, key) for key in _BY_ID), key=lambda f: -(f >= 0).sum())
    # The full key is one of the ways, and it cannot disagree.
    found = next(way for way in ways if not _disagreement(items, stories, way))
    if 2 * (found >= 0).sum() < (ways[0] >= 0).sum():
        raise InputError(
            f"{source}: its ids name other stories than in the table it is joined to: "
            f"{_disagreement(items, stories, ways[0])}. Correct or remove the column that is wrong."
        )
    if (found < 0).all():
        found = _look_up(items, stories, ("system", "prompt_id"))
    return found[story]


def _disagreement(items: pd.DataFrame, stories: pd.DataFrame, found: Ints) -> str | None:
    """Describe a story to which the two tables give different systems or prompts, if any.

    That happens when ids are row numbers. A name that `items` lack may be another spelling, so it
    does not count.
    """
    joined = stories[found >= 0]
    for column in ("system", "prompt_id"):
        if column in items and column in joined:
            here = joined[column]
            there = items[column].iloc[found[found >= 0]].set_axis(joined.index)
            differ = (here != there) & there.notna() & here.isin(items[column].dropna())
            if differ.any():
                row = differ.argmax()
                return (
                    f"{joined['story_id'].iloc[row]!r} has the {column} {here.iloc[row]!r} here "
                    f"and {there.iloc[row]!r} there"
                )
    return None


def _with_name(frame: pd.DataFrame) -> pd.DataFrame:
    """A folder's stories are `system/name`, where a table is likely to say just `name`."""
    if "story_id" not in frame:
        return frame
    systems = frame["system"] if "system" in frame else [None] * len(frame)
    names = [
        story.removeprefix(f"{system}/") if isinstance(story, str) else None
        for story, system in zip(frame["story_id"], systems, strict=True)
    ]
    return frame.assign(name=names)


def _look_up(items: pd.DataFrame, rows: pd.DataFrame, key: Sequence[str]) -> Ints:
    """Each row's position among `items`, or -1 if its key is missing or ambiguous."""
    if not set(key) <= set(items) & set(rows):
        return np.full(len(rows), -1)
    both = pd.concat([items[list(key)], rows[list(key)]], ignore_index=True)
    codes, complete = row_keys(both, key), both.notna().all(axis=1).to_numpy()
    ours, theirs = codes[: len(items)], codes[len(items) :]
    position = np.full(len(both), -1)
    position[ours] = np.arange(len(items))
    once = [np.bincount(side, minlength=len(both)) == 1 for side in (ours, theirs)]
    return np.where((once[0] & once[1])[theirs] & complete[len(items) :], position[theirs], -1)


def _sort_sides(votes: pd.DataFrame, parts: Sequence[str]) -> tuple[pd.DataFrame, Bools]:
    """Each vote's prompt and its two sides in a fixed order, and whether that swapped them."""
    left, right = (
        reduce(add, (votes[f"{side}{part}"].fillna("") + "\x1f" for part in parts))
        for side in ("left", "right")
    )
    swap = left > right
    sides = {"first": left.mask(swap, right), "second": right.mask(swap, left)}
    return votes.filter(["prompt_id"]).assign(**sides), swap.to_numpy(bool)


def _side_suffixes(votes: pd.DataFrame) -> list[str]:
    return ["", "_id"] if {"left_id", "right_id"} <= set(votes) else [""]


def match_pairs(items: pd.DataFrame, votes: pd.DataFrame) -> tuple[Ints, Bools]:
    """For each vote, the position of its pair among `items` or -1, and whether it is reversed."""
    pair = row_keys(_sort_sides(votes, _side_suffixes(votes))[0], ("prompt_id", "first", "second"))
    example = np.unique(pair, return_index=True)[1]
    # From the most exact key to the loosest: the sides' columns, and whether to add the prompt.
    ways = [([""], "prompt_id" in items and "prompt_id" in votes)]
    if "_id" in _side_suffixes(items) and "_id" in _side_suffixes(votes):
        ways[:0] = [(parts, flag) for flag in (True, False) for parts in (["", "_id"], ["_id"])]
    for parts, by_prompt in ways:
        ours, ours_swapped = _sort_sides(items, parts)
        theirs, swapped = _sort_sides(votes, parts)
        key = ("first", "second", *(["prompt_id"] if by_prompt else []))
        found = _look_up(ours, theirs.iloc[example], key)[pair]
        if (found >= 0).any():
            break
    return found, swapped != ours_swapped[found]


@dataclass(frozen=True, eq=False)
class HumanLabels:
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

    def only(self, positions: Sequence[int]) -> "HumanLabels":
        """Just these items, numbered in this order."""
        item = self.labels["item"].map({old: new for new, old in enumerate(positions)}).dropna()
        labels = self.labels.loc[item.index].assign(item=item.astype(int))
        items = self.items.iloc[list(positions)].reset_index(drop=True)
        return HumanLabels(self.are_pairs, items, labels)


def from_ratings(ratings: pd.DataFrame) -> HumanLabels:
    item = pd.factorize(row_keys(ratings, STORY_KEY))[0]
    items = ratings.filter([*STORY_KEY, "words", "text"]).groupby(item).first()
    return HumanLabels(False, items, _labels(ratings, item, ratings["score"]))


def from_votes(votes: pd.DataFrame, *, as_shown: bool = True) -> HumanLabels:
    """People's votes, with their sides shuffled if the side would give the winner away.

    Kappa and alpha treat `left` and `right` as classes. The winner is always on one side in votes
    made from rankings, and in sheets that put the chosen story first.
    """
    decided = votes["outcome"][votes["outcome"] != 0.5]
    if not as_shown or decided.nunique() == 1:
        votes = swap_sides(votes, np.random.default_rng(0).random(len(votes)) < 0.5)
    sides, swapped = _sort_sides(votes, _side_suffixes(votes))
    item = pd.factorize(row_keys(sides, ("prompt_id", "first", "second")))[0]
    example = np.unique(item, return_index=True)[1]
    details = ["left_words", "right_words", "left_text", "right_text"]
    items = votes.filter([*PAIR_KEY, *details]).iloc[example]
    outcome = votes["outcome"].where(swapped == swapped[example][item], 1 - votes["outcome"])
    labels = _labels(votes, item, outcome)
    labels["value"] = outcome_of(labels["value"] - 0.5)
    return HumanLabels(True, items.reset_index(drop=True), labels)


def pairs_from_ratings(people: HumanLabels) -> HumanLabels:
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
