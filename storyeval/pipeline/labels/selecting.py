"""The rows of a label table that the user asked for."""

from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from storyeval.core import InputError, LabelTable, listed
from storyeval.pipeline.labels.unlabelled import narrowed

_SYSTEM_AND_ID = (("system", "story_id"), ("left", "left_id"), ("right", "right_id"))


def as_names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def systems_in(*tables: LabelTable) -> set[str]:
    return {
        name
        for table in tables
        for column, _ in _SYSTEM_AND_ID
        if column in table.frame
        for name in table.frame[column].dropna().unique()
    }


def check_names(wanted: Iterable[str], known: Collection[str], what: str) -> None:
    for name in wanted:
        if name not in known:
            choices = f"Use one of: {listed(sorted(known), 20)}." if known else "They name none."
            raise InputError(f"The labels have no {what} named {name!r}. {choices}")


def without_systems(tables: Sequence[LabelTable], systems: Collection[str]) -> list[LabelTable]:
    """A table that names no systems loses the stories that the others give to those systems."""
    if not systems:
        return list(tables)
    check_names(systems, systems_in(*tables), "system")
    ids = {
        story
        for table in tables
        for system, column in _SYSTEM_AND_ID
        if {system, column} <= set(table.frame)
        for story in table.frame[column][table.frame[system].isin(list(systems))]
    }

    def others(frame: pd.DataFrame) -> pd.DataFrame:
        for system, column in _SYSTEM_AND_ID:
            if system in frame:
                frame = frame[~frame[system].isin(list(systems))]
            if column in frame:
                unnamed = frame.get(system, frame[column]) == frame[column]
                frame = frame[~(unnamed & frame[column].isin(ids))]
        return frame

    kept = [narrowed(table, others) for table in tables]
    for table in kept:
        if table.frame.empty:
            raise InputError(f"{table.source}: no rows are left without {listed(systems)}.")
    return kept


def only(table: LabelTable, column: str, names: Collection[str]) -> LabelTable:
    """The rows of some criteria or raters; all of them if none is named."""
    if not names:
        return table
    known = set(table.frame[column].dropna()) if column in table.frame else set()
    check_names(names, known, column)
    return narrowed(table, lambda rows: rows[rows[column].isin(list(names))])


def is_metric(frame: pd.DataFrame) -> pd.Series:
    if "kind" not in frame:
        return pd.Series(False, index=frame.index)
    return frame["kind"].str.casefold().eq("metric")
