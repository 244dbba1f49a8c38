"""From a user's table to rows that have all that is known about their stories."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from storyeval.core import InputError, LabelTable, Result, counted, listed
from storyeval.core.wording import bare_name
from storyeval.corpus import load_labels
from storyeval.corpus.label_columns import LABEL_COLUMNS
from storyeval.corpus.sheet import check_chosen, known_headers
from storyeval.corpus.tables import read_table, table_in_memory
from storyeval.pipeline.labels.completing import complete, story_facts
from storyeval.pipeline.labels.unlabelled import narrowed, unlabelled_rows
from storyeval.stats.votes import OUTCOMES, implied_votes, merge_orders, row_keys
from storyeval.text.words import count_words

_SYSTEM_AND_ID = (("system", "story_id"), ("left", "left_id"), ("right", "right_id"))


def several(tables: Any) -> list[Any]:
    """One table or a list of them, as a list. A list of rows is one table."""
    is_many = isinstance(tables, list | tuple) and all(
        isinstance(each, str | os.PathLike | list | pd.DataFrame | LabelTable | Result)
        for each in tables
    )
    return list(tables) if is_many else [] if tables is None else [tables]


def prepare_all(
    sources: Sequence[Any], stories: Any, columns: Mapping[str, str] | None
) -> list[LabelTable]:
    """Read tables and complete them from the stories. Votes gain `outcome`.

    A source that is a list of tables becomes one table.
    """
    facts = None if stories is None else story_facts(stories)
    parts = [several(source) or [source] for source in sources]
    tables = iter(_load_all([part for each in parts for part in each], columns or {}))
    return [_as_one([_prepare(next(tables), facts) for _ in each]) for each in parts]


def _as_one(tables: Sequence[LabelTable]) -> LabelTable:
    """Several raters' files as one table. A file that names no rater is one rater."""
    first = tables[0]
    if len(tables) == 1:
        return first
    for table in tables:
        if table.kind != first.kind:
            raise InputError(
                f"{first.source} holds {first.kind} and {table.source} holds {table.kind}. "
                "Give one kind of label at a time."
            )

    def stacked(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
        sourced = zip(frames, tables, strict=True)
        named = [rows if "rater" in rows else rows.assign(rater=t.source) for rows, t in sourced]
        return pd.concat(named, ignore_index=True)

    return LabelTable(
        first.kind,
        stacked(table.frame for table in tables),
        listed((table.source for table in tables), 2),
        tuple(note for table in tables for note in table.notes),
        tuple(failure for table in tables for failure in table.failures),
        all(table.wide for table in tables),
        stacked(map(unlabelled_rows, tables)),
    )


def _load_all(sources: Sequence[Any], columns: Mapping[str, str]) -> list[LabelTable]:
    """Each chosen column goes to the tables that have it, which at least one must."""
    if not columns or len(sources) == 1:
        return [load_labels(source, columns=columns) for source in sources]
    sources = [list(each) if isinstance(each, Iterator) else each for each in sources]
    known = known_headers(*LABEL_COLUMNS.values(), chosen=columns)
    sheets = {
        index: read_table(Path(each), known)
        if isinstance(each, str | os.PathLike)
        else table_in_memory(each, known)
        for index, each in enumerate(sources)
        if not isinstance(each, LabelTable | Result)
    }
    names = dict.fromkeys(name for each in LABEL_COLUMNS.values() for name in each)
    check_chosen(columns, names, list(sheets.values()))
    headers = {index: set(map(bare_name, sheet.columns)) for index, sheet in sheets.items()}
    return [
        load_labels(
            each, columns={n: h for n, h in columns.items() if bare_name(h) in headers.get(i, ())}
        )
        for i, each in enumerate(sources)
    ]


def _prepare(table: LabelTable, facts: pd.DataFrame | None) -> LabelTable:
    frame, blank = table.frame.copy(deep=False), unlabelled_rows(table)
    notes = [note for note in table.notes if note.startswith("Warning")]
    if table.kind == "votes":
        frame["outcome"] = frame["winner"].map(OUTCOMES).astype(float)
        for side in ("left", "right"):
            if f"{side}_text" in frame and f"{side}_words" not in frame:
                texts = frame[f"{side}_text"]
                frame[f"{side}_words"] = texts.map({t: count_words(t) for t in texts.dropna()})
    if facts is not None:
        sides = ("left", "right") if table.kind == "votes" else ("",)
        unknown = {name for side in sides for name in complete(frame, facts, side)}
        for side in sides if len(blank) else ():
            complete(blank, facts, side)
        if unknown:
            notes.append(
                f"{table.source}: {counted(len(unknown), 'story')} not found among the stories "
                f"given ({listed(sorted(unknown), 3)})."
            )
    return replace(table, frame=frame, notes=tuple(notes), unlabelled=blank)


def default_rater(table: LabelTable) -> str:
    return Path(table.source).stem


def systems_in(table: LabelTable) -> set[str]:
    columns = [name for name in ("system", "left", "right") if name in table.frame]
    return {name for column in columns for name in table.frame[column].dropna().unique()}


def check_names(wanted: Iterable[str], known: Collection[str], what: str) -> None:
    for name in wanted:
        if name not in known:
            choices = f"Use one of: {listed(sorted(known), 20)}." if known else "They name none."
            raise InputError(f"The labels have no {what} named {name!r}. {choices}")


def without_systems(tables: Sequence[LabelTable], systems: Collection[str]) -> list[LabelTable]:
    """A table that names no systems loses the stories that the others give to those systems."""
    if not systems:
        return list(tables)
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


def as_votes(kind: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Any labels as votes: each rater's own, between stories on one prompt or in one ranking."""
    if kind == "votes":
        return merge_orders(frame)
    if kind == "rankings":
        scored = frame.assign(score=-frame["rank"])
        return implied_votes(scored, ("group", "prompt_id", "rater", "criterion"))
    story = row_keys(frame, ("story_id", "system", "rater", "criterion"))
    means = frame.assign(score=frame["score"].groupby(story).transform("mean"))
    once = means[~pd.Series(story).duplicated().to_numpy()]
    return implied_votes(once, ("prompt_id", "rater", "criterion"))
