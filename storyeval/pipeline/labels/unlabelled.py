"""The rows whose label is blank: whose failures they are, and which are still of interest."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from storyeval.core import Failure, LabelTable
from storyeval.core.label_table import DEFAULT_CRITERION

_PAIR = ("pair_id", "rater", "criterion")


def unlabelled_rows(table: LabelTable) -> pd.DataFrame:
    """With a `criterion`, and the `failure_id` of each one's own failure if it has one."""
    if table.unlabelled is None:
        return table.frame.iloc[:0].assign(failure_id=None)
    rows = table.unlabelled
    if "failure_id" not in rows:
        rows = rows.assign(failure_id=[failure.id for failure in table.failures])
    criteria = rows.get("criterion", pd.Series(None, rows.index, dtype=object))
    return rows.assign(criterion=criteria.fillna(DEFAULT_CRITERION))


def narrowed(table: LabelTable, keep: Callable[[pd.DataFrame], pd.DataFrame]) -> LabelTable:
    """Some of its rows. The failures of the others go with them."""
    rows = unlabelled_rows(table)
    kept = keep(rows)
    failures = failures_but(table, rows.drop(kept.index))
    return replace(table, frame=keep(table.frame), unlabelled=kept, failures=failures)


def failures_but(table: LabelTable, rows: pd.DataFrame) -> tuple[Failure, ...]:
    dropped = set(rows["failure_id"])
    return tuple(failure for failure in table.failures if failure.id not in dropped)


def once_a_pair(rows: pd.DataFrame) -> pd.DataFrame:
    """The two orders of a pair are one verdict, so they are one failure."""
    if "pair_id" not in rows:
        return rows
    return rows[rows["pair_id"].isna() | ~rows.filter(_PAIR).duplicated()]


def failures_by_system(table: LabelTable) -> pd.DataFrame:
    """`criterion` and `system`, for each system in each blank label."""
    rows = once_a_pair(unlabelled_rows(table))
    sides = ["left", "right"] if table.kind == "votes" else ["system"]
    named = rows.reindex(columns=["criterion", *sides])
    return named.melt("criterion", value_name="_name").rename(columns={"_name": "system"})
