"""What joined and what did not, counted and put in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from storyeval.core import counted, listed
from storyeval.core.formatting import clipped
from storyeval.pipeline.labels.judges import JudgeTable
from storyeval.pipeline.labels.matching import match_pairs, match_stories
from storyeval.pipeline.labels.people import People
from storyeval.stats.arrays import Floats, Ints

_EXAMPLES = 10
_OPENING = 40
_NOTED_JOINS = 5


@dataclass(frozen=True, slots=True)
class Join:
    """How one judge's rows met people's. Each list holds the first few of those counted."""

    judge: str
    source: str
    rows: int
    joined: int
    blank: int
    off_scale: int
    other_criteria: int
    judge_only: int
    human_only: int
    """Stories or pairs, where the other counts are of rows."""
    judge_only_examples: tuple[str, ...]
    human_only_examples: tuple[str, ...]


def describe(rows: pd.DataFrame) -> list[str]:
    """Stories or pairs, as a person would look them up."""
    if "left" not in rows:
        return list(rows["story_id"])
    if {"left_text", "right_text"} <= set(rows):
        # Ids made from the texts stand nowhere in the user's sheet.
        texts = zip(rows["left_text"], rows["right_text"], strict=True)
        return [" v. ".join(f"“{clipped(str(text), _OPENING)}”" for text in pair) for pair in texts]
    left, right = (
        rows.get(f"{side}_id", rows[side]).fillna(rows[side]) for side in ("left", "right")
    )
    prompt = (" on " + rows["prompt_id"]).fillna("") if "prompt_id" in rows else ""
    return list(left + " v. " + right + prompt)


def _items_of(rows: pd.DataFrame, table: JudgeTable, people: People) -> Ints:
    """The items that these rows label directly, or -1."""
    if len(rows) and table.kind == "ratings" and not people.are_pairs:
        return match_stories(people.items, rows, table.source)
    if len(rows) and table.kind == "votes":
        return match_pairs(people.items, rows)[0]
    return np.full(len(rows), -1)


def account(
    name: str, table: JudgeTable, rows: pd.DataFrame, people: People, values: dict[str, Floats]
) -> Join:
    relevant = rows[rows["criterion"].notna()]
    stray = relevant[relevant["item"] < 0]
    covered = np.zeros(len(people.items), dtype=bool)
    for labels in values.values():
        covered |= ~np.isnan(labels)
    refused, blank = (each[each["judge"] == name] for each in (table.off_scale, table.blank))
    for failed in (refused, blank):
        attempted = _items_of(failed, table, people)
        covered[attempted[attempted >= 0]] = True
    return Join(
        judge=name,
        source=table.source,
        rows=len(rows) + len(refused) + len(blank),
        joined=len(relevant) - len(stray),
        blank=len(blank),
        off_scale=len(refused),
        other_criteria=len(rows) - len(relevant),
        judge_only=len(stray),
        human_only=int((~covered).sum()),
        judge_only_examples=tuple(dict.fromkeys(describe(stray.head(1000))))[:_EXAMPLES],
        human_only_examples=tuple(describe(people.items[~covered].head(_EXAMPLES))),
    )


def join_notes(joins: Sequence[tuple[Join, People]]) -> Iterator[str]:
    """One line for all the judges that failed to join in the same way."""
    alike: dict[str, list[str]] = {}
    for each, people in joins:
        parts = []
        if each.judge_only:
            examples = f"such as {each.judge_only_examples[0]}"
            parts.append(
                f"{counted(each.judge_only, 'row')} that people did not label ({examples})"
            )
        if each.human_only:
            examples = f"such as {each.human_only_examples[0]}"
            parts.append(
                f"{counted(each.human_only, people.noun)} that only people labelled ({examples})"
            )
        if each.other_criteria:
            parts.append(f"{counted(each.other_criteria, 'row')} on criteria that people lack")
        if parts:
            alike.setdefault("; ".join(parts), []).append(each.judge)
    for text, names in list(alike.items())[:_NOTED_JOINS]:
        yield f"Not joined for {listed(names, 3)}: {text}."
    if rest := sum(map(len, list(alike.values())[_NOTED_JOINS:])):
        yield f"Some rows did not join for {counted(rest, 'more judge')} too; `joins` has them."
