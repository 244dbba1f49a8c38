"""Selecting rows of a label table by system, criterion or rater, along with their failures."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

import pandas as pd

from storyeval.core import Failure, InputError, LabelTable, Note, counted, listed
from storyeval.core.formatting import bare_name
from storyeval.core.label_table import DEFAULT_CRITERION, REQUIRED_COLUMNS
from storyeval.labels.columns import ID_COLUMN

_PAIR = ("pair_id", "rater", "criterion")
_MACHINES = ("judge", "metric")


def unlabelled_rows(table: LabelTable) -> pd.DataFrame:
    """The rows whose label is blank, each with a `criterion` and its `failure_id`."""
    if table.unlabelled is None:
        return table.frame.iloc[:0].assign(failure_id=None)
    rows = table.unlabelled
    if "failure_id" not in rows:
        rows = rows.assign(failure_id=[failure.id for failure in table.failures])
    criteria = rows.get("criterion", pd.Series(None, rows.index, dtype=object))
    return rows.assign(criterion=criteria.fillna(DEFAULT_CRITERION))


def _keep_rows(table: LabelTable, keep: Callable[[pd.DataFrame], pd.DataFrame]) -> LabelTable:
    """The table with only the rows that `keep` returns, and only their failures."""
    rows = unlabelled_rows(table)
    kept = keep(rows)
    failures = failures_except(table, rows.drop(kept.index))
    return replace(table, frame=keep(table.frame), unlabelled=kept, failures=failures)


def failures_except(table: LabelTable, rows: pd.DataFrame) -> tuple[Failure, ...]:
    dropped = set(rows["failure_id"])
    return tuple(failure for failure in table.failures if failure.id not in dropped)


def one_row_per_pair(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep one of the two orders of a pair, which together are one verdict."""
    if "pair_id" not in rows:
        return rows
    return rows[rows["pair_id"].isna() | ~rows.filter(_PAIR).duplicated()]


def as_names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def systems_in(*tables: LabelTable) -> set[str]:
    return {
        name
        for table in tables
        for column in ID_COLUMN
        if column in table.frame
        for name in table.frame[column].dropna().unique()
    }


def check_names(wanted: Iterable[str], known: Collection[str], what: str) -> None:
    for name in wanted:
        if name not in known:
            choices = f"Use one of: {listed(sorted(known), 20)}." if known else "They name none."
            raise InputError(f"The labels have no {what} named {name!r}. {choices}")


def resolve_names(known: Collection[str], names: Iterable[str], what: str) -> list[str]:
    """The user's names as the labels spell them: `plot logic` finds `Plot logic`."""
    spelling = {bare_name(name): name for name in sorted(known)}
    found = [name if name in known else spelling.get(bare_name(name), name) for name in names]
    check_names(found, known, what)
    return found


def without_systems(tables: Sequence[LabelTable], systems: Collection[str]) -> list[LabelTable]:
    """Drop these systems. A table that names no systems loses their stories by id."""
    if not systems:
        return list(tables)
    check_names(systems, systems_in(*tables), "system")
    ids = {
        story
        for table in tables
        for system, column in ID_COLUMN.items()
        if {system, column} <= set(table.frame)
        for story in table.frame[column][table.frame[system].isin(list(systems))]
    }

    def others(frame: pd.DataFrame) -> pd.DataFrame:
        for system, column in ID_COLUMN.items():
            if system in frame:
                frame = frame[~frame[system].isin(list(systems))]
            if column in frame:
                unnamed = frame.get(system, frame[column]) == frame[column]
                frame = frame[~(unnamed & frame[column].isin(ids))]
        return frame

    kept = [_keep_rows(table, others) for table in tables]
    for table in kept:
        if table.frame.empty:
            raise InputError(f"{table.source}: no rows are left without {listed(systems)}.")
    return kept


def filter_rows(table: LabelTable, column: str, names: Collection[str]) -> LabelTable:
    """The rows of some criteria or raters; all of them if none is named."""
    if not names:
        return table
    known = set(table.frame[column].dropna()) if column in table.frame else set()
    wanted = resolve_names(known, names, column)
    return _keep_rows(table, lambda rows: rows[rows[column].isin(wanted)])


def separate_human_labels(
    human: LabelTable, tables: Sequence[LabelTable], notes: list[Note]
) -> list[LabelTable]:
    """People's table and then the judges', each without rows whose `kind` is the other's."""

    machines = _is_of(human.frame, *_MACHINES)
    if machines.all():
        notes.append(
            Note.warning(
                "no_human_labels",
                f"by its kind column, {human.source} holds no label from a person. "
                "Read “people” as its judges or metrics.",
            )
        )
    elif machines.any():
        if not is_among(human, tables):
            rows = counted(int(machines.sum()), "row")
            text = f"{human.source}: left out {rows} of kind judge or metric."
            notes.append(Note.info("machine_labels_excluded", text))
        human = _without_kinds(human, *_MACHINES)
    judges = (
        _without_kinds(table, "human") if mixes_people_and_machines(table.frame) else table
        for table in tables
    )
    return [human, *(_without_people(table, human, notes) for table in judges)]


def _are_people(table: LabelTable, human: LabelTable) -> pd.Series:
    """For each of the table's raters, whether all their labels are among people's."""
    columns = [*REQUIRED_COLUMNS[table.kind], "rater", "criterion"]
    if table.kind != human.kind or not all("rater" in each.frame for each in (table, human)):
        return pd.Series(dtype=bool)
    rows, theirs = (pd.MultiIndex.from_frame(each.frame[columns]) for each in (table, human))
    return pd.Series(rows.isin(theirs)).groupby(table.frame["rater"].to_numpy()).all()


def check_not_peoples(table: LabelTable, human: LabelTable) -> None:
    """Refuse a judge's table that only copies rows of people's."""
    is_person = _are_people(table, human)
    if is_person.any() and is_person.all() and not _is_of(table.frame, *_MACHINES).any():
        raise InputError(
            f"{table.source} would set people's labels against themselves: all its labels, by "
            f"{listed(is_person.index)}, are in {human.source} too. To test a person as a judge, "
            "take their rows out of people's table."
        )


def _without_people(table: LabelTable, human: LabelTable, notes: list[Note]) -> LabelTable:
    """A table of everyone's labels, less the raters who are people."""
    is_person = _are_people(table, human)
    if is_person.all() or not is_person.any():
        return table
    people = list(is_person.index[is_person])
    text = f"{table.source}: left out {listed(people)}, whose labels are people's own."
    notes.append(Note.info("people_among_judges", text))
    return _keep_rows(table, lambda rows: rows[~rows["rater"].isin(people)])


def _without_kinds(table: LabelTable, *kinds: str) -> LabelTable:
    return _keep_rows(table, lambda rows: rows[~_is_of(rows, *kinds)])


def is_among(human: LabelTable, tables: Sequence[LabelTable]) -> bool:
    """Whether people's table is one of the judges' too. Tables in memory all have one name."""
    return any(table.frame.equals(human.frame) for table in tables)


def mixes_people_and_machines(rows: pd.DataFrame) -> bool:
    return bool(_is_of(rows, "human").any() and _is_of(rows, *_MACHINES).any())


def is_metric(rows: pd.DataFrame) -> pd.Series:
    return _is_of(rows, "metric")


def _is_of(rows: pd.DataFrame, *kinds: str) -> pd.Series:
    return rows["kind"].isin(kinds) if "kind" in rows else pd.Series(False, rows.index)
