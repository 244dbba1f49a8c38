"""The rows of a label table that the user asked for."""

from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from storyeval.core import InputError, LabelTable, counted, listed
from storyeval.core.formatting import bare_name
from storyeval.pipeline.labels.unlabelled import narrowed

_SYSTEM_AND_ID = (("system", "story_id"), ("left", "left_id"), ("right", "right_id"))
_MACHINES = ("judge", "metric")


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


def as_spelt_in(known: Collection[str], names: Iterable[str], what: str) -> list[str]:
    """The user's names as the labels spell them: `plot logic` finds `Plot logic`."""
    spelling = {bare_name(name): name for name in sorted(known)}
    found = [name if name in known else spelling.get(bare_name(name), name) for name in names]
    check_names(found, known, what)
    return found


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
    wanted = as_spelt_in(known, names, column)
    return narrowed(table, lambda rows: rows[rows[column].isin(wanted)])


def people_apart(
    human: LabelTable, tables: Sequence[LabelTable], notes: list[str]
) -> list[LabelTable]:
    """People's table and then the judges', where `kind` shows that one holds the other's rows."""

    def of_people(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[~_is_of(rows, *_MACHINES)]

    def of_judges(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[~_is_of(rows, "human")]

    machines = _is_of(human.frame, *_MACHINES)
    if machines.all():
        notes.append(
            f"Warning: by its kind column, {human.source} holds no label from a person. "
            "Read “people” as its judges or metrics."
        )
    elif machines.any():
        rows = counted(int(machines.sum()), "row")
        notes.append(f"{human.source}: not counted as people's, {rows} of kind judge or metric.")
        human = narrowed(human, of_people)
    return [
        human,
        *(narrowed(t, of_judges) if mixes_people_and_machines(t.frame) else t for t in tables),
    ]


def mixes_people_and_machines(rows: pd.DataFrame) -> bool:
    return bool(_is_of(rows, "human").any() and _is_of(rows, *_MACHINES).any())


def is_metric(rows: pd.DataFrame) -> pd.Series:
    return _is_of(rows, "metric")


def _is_of(rows: pd.DataFrame, *kinds: str) -> pd.Series:
    return rows["kind"].isin(kinds) if "kind" in rows else pd.Series(False, rows.index)
