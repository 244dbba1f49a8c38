"""Finding the same story, or the same pair of stories, in two tables."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np
import pandas as pd

from storyeval.core import InputError
from storyeval.stats.arrays import Bools, Ints
from storyeval.stats.votes import row_keys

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
    """A story that the two tables give to different systems or prompts, as when ids are row
    numbers. A name that `items` lack may be another spelling, and is no disagreement."""
    joined = stories[found >= 0]
    for column in ("system", "prompt_id"):
        if column in items and column in joined:
            here, there = (
                joined[column],
                items[column].iloc[found[found >= 0]].set_axis(joined.index),
            )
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
    """A key that fits two items, or two rows, fits none."""
    if not set(key) <= set(items) & set(rows):
        return np.full(len(rows), -1)
    both = pd.concat([items[list(key)], rows[list(key)]], ignore_index=True)
    codes, complete = row_keys(both, key), both.notna().all(axis=1).to_numpy()
    ours, theirs = codes[: len(items)], codes[len(items) :]
    position = np.full(len(both), -1)
    position[ours] = np.arange(len(items))
    once = [np.bincount(side, minlength=len(both)) == 1 for side in (ours, theirs)]
    return np.where((once[0] & once[1])[theirs] & complete[len(items) :], position[theirs], -1)


def unordered(votes: pd.DataFrame, parts: Sequence[str]) -> tuple[pd.DataFrame, Bools]:
    """Each vote's prompt and its two sides in a fixed order, and whether that swapped them."""
    left, right = (
        reduce(add, (votes[f"{side}{part}"].fillna("") + "\x1f" for part in parts))
        for side in ("left", "right")
    )
    swap = left > right
    sides = {"first": left.mask(swap, right), "second": right.mask(swap, left)}
    return votes.filter(["prompt_id"]).assign(**sides), swap.to_numpy(bool)


def side_parts(votes: pd.DataFrame) -> list[str]:
    return ["", "_id"] if {"left_id", "right_id"} <= set(votes) else [""]


def match_pairs(items: pd.DataFrame, votes: pd.DataFrame) -> tuple[Ints, Bools]:
    """For each vote, the position of its pair among `items` or -1, and whether it is reversed."""
    pair = row_keys(unordered(votes, side_parts(votes))[0], ("prompt_id", "first", "second"))
    example = np.unique(pair, return_index=True)[1]
    has_ids = "_id" in side_parts(items) and "_id" in side_parts(votes)
    lacks_prompts = "prompt_id" not in items or "prompt_id" not in votes
    ways = [(parts, True) for parts in (["", "_id"], ["_id"]) if has_ids]
    ways += [(parts, False) for parts in (["", "_id"], ["_id"]) if has_ids]
    ways += [([""], not lacks_prompts)]
    for parts, by_prompt in ways:
        (ours, ours_swapped), (theirs, swapped) = unordered(items, parts), unordered(votes, parts)
        key = ("first", "second", *(["prompt_id"] if by_prompt else []))
        found = _look_up(ours, theirs.iloc[example], key)[pair]
        if (found >= 0).any():
            break
    return found, swapped != ours_swapped[found]
