"""From a user's table to rows that have all that is known about their stories."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd

from storyeval.core import InputError, LabelTable, Result, counted, listed
from storyeval.corpus import load_labels
from storyeval.corpus.label_choices import read_sheet, share_out
from storyeval.corpus.paths import as_path
from storyeval.corpus.sources import Source
from storyeval.corpus.spelling import spelt_alike
from storyeval.pipeline.labels.completing import complete, story_facts, with_blanks_filled
from storyeval.pipeline.labels.unlabelled import unlabelled_rows
from storyeval.stats.votes import OUTCOMES
from storyeval.text.words import count_words

Labels: TypeAlias = str | os.PathLike[str] | Iterable[Any] | LabelTable | Result
"""A path, rows, a DataFrame, what `judge` or `score` returned, or a list of any of these."""


def several(tables: Labels | None) -> list[Any]:
    """One table or a list of them, as a list. A list of rows is one table."""
    if isinstance(tables, list | tuple) and all(
        isinstance(each, str | os.PathLike | list | pd.DataFrame | LabelTable | Result)
        for each in tables
    ):
        return list(tables)
    return [] if tables is None else [tables]


def prepare_all(
    sources: Sequence[Labels], stories: Source | None, columns: Mapping[str, str] | None
) -> list[LabelTable]:
    """Read tables and complete them from the stories. Votes gain `outcome`.

    A source that is a list of tables becomes one table.
    """
    facts = None if stories is None else story_facts(stories)
    parts = [several(source) or [source] for source in sources]
    for each in parts:
        paths = Counter(as_path(p).resolve() for p in each if isinstance(p, str | os.PathLike))
        if twice := [path.name for path, count in paths.items() if count > 1]:
            raise InputError(f"{twice[0]} is given twice, and would count double. Give it once.")
    loaded = _load_all([part for each in parts for part in each], columns or {})
    tables = iter(spelt_alike(loaded, () if facts is None else facts["system"]))
    return [
        with_blanks_filled(_as_one([_prepare(next(tables), facts) for _ in each])) for each in parts
    ]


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

    raters = [table.source for table in tables]
    if len(set(raters)) < len(raters):
        raters = [f"{source} {number}" for number, source in enumerate(raters, start=1)]

    def stacked(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
        sourced = zip(frames, raters, strict=True)
        named = [rows if "rater" in rows else rows.assign(rater=rater) for rows, rater in sourced]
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
    sheets = {
        index: read_sheet(each, columns)
        for index, each in enumerate(sources)
        if not isinstance(each, LabelTable | Result)
    }
    shares = dict(zip(sheets, share_out(columns, list(sheets.values())), strict=True))
    return [load_labels(each, columns=shares.get(index)) for index, each in enumerate(sources)]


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
