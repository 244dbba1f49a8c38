"""Ratings, votes and rankings, from a file or from memory."""

import logging
import os
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, InputError, LabelTable, Result, listed
from storyeval.core.files import unguard_cell
from storyeval.core.tables import DEFAULT_CRITERION, REQUIRED_COLUMNS, LabelKind
from storyeval.corpus.label_cells import NUMBER_THEM, read_numbers
from storyeval.corpus.label_columns import LABEL, LABEL_COLUMNS, NAME_COLUMNS
from storyeval.corpus.label_rows import Columns, read_columns
from storyeval.corpus.paths import as_path
from storyeval.corpus.results import labels_of
from storyeval.corpus.sheet import (
    Sheet,
    WrongColumnsError,
    as_name,
    check_chosen,
    known_headers,
)
from storyeval.corpus.spelling import spelling_warnings
from storyeval.corpus.tables import read_table, table_in_memory
from storyeval.corpus.wide_labels import lengthen, score_headers, wide_winners, worded_headers
from storyeval.corpus.winners import Sides

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


def load_labels(source: Any, *, columns: Mapping[str, str] | None = None) -> LabelTable:
    """Read a label table, telling its kind from its columns. Bad input raises InputError."""
    if isinstance(source, LabelTable):
        return source
    if isinstance(source, Result):
        return labels_of(source)
    chosen = columns or {}
    known = known_headers(*LABEL_COLUMNS.values(), chosen=chosen)
    is_path = isinstance(source, str | os.PathLike)
    sheet = read_table(as_path(source), known) if is_path else table_in_memory(source, known)
    check_chosen(
        chosen, dict.fromkeys(n for names in LABEL_COLUMNS.values() for n in names), [sheet]
    )
    kind, taken = _recognise(sheet, chosen)
    table = _build(sheet, kind, taken)
    for line in table.notes:
        log.info(line)
    return table


def _recognise(sheet: Sheet, chosen: Mapping[str, str]) -> tuple[LabelKind, dict[str, str]]:
    votes, rankings, ratings = (sheet.match(names, chosen) for names in LABEL_COLUMNS.values())
    sides = [{f"left{part}", f"right{part}"} for part in ("", "_id", "_text")]
    if any(pair <= votes.keys() for pair in sides):
        return "votes", votes
    if {"system", "rank"} <= rankings.keys() and "group" in rankings:
        return "rankings", rankings
    if {"system", "rank"} <= rankings.keys() and "score" not in ratings:
        if rankings.keys() & {"prompt_id", "prompt", "rater"}:
            return "rankings", rankings
        problem = "it has ranks but no group within which they were given"
    elif "story_id" in ratings or "system" in ratings:
        return "ratings", ratings
    else:
        problem = "this is not a table of labels"
    raise _unrecognised(sheet, problem)


def _unrecognised(sheet: Sheet, problem: str) -> InputError:
    shapes = "; ".join(f"{kind}: {', '.join(names)}" for kind, names in REQUIRED_COLUMNS.items())
    return WrongColumnsError(
        f"{sheet.name}: {problem}; its columns are {sheet.headers()}. "
        f"Name them as one of these ({shapes}), or use --column NAME=COLUMN."
    )


def _build(sheet: Sheet, kind: LabelKind, taken: dict[str, str]) -> LabelTable:
    import pandas as pd

    sheet.notes = sheet.report(taken)
    columns = read_columns(sheet, kind, taken)
    # A column with a standard name that was not taken, such as a blank `system`, would mislead.
    used = {*taken.values(), *columns, *LABEL_COLUMNS[kind], *chain(*NAME_COLUMNS)}
    others = {
        header: [unguard_cell(cell) if isinstance(cell, str) else cell for cell in cells]
        for header, cells in sheet.columns.items()
        if header not in used
    }
    is_wide = LABEL[kind] not in columns
    failures: tuple[Failure, ...] = ()
    unlabelled = None
    if is_wide:
        frame = _read_wide(columns, kind, sheet, list(others))
    else:
        rows = pd.DataFrame(columns | others)
        frame, failures = _split_failures(rows, LABEL[kind], sheet)
        unlabelled = rows.drop(frame.index)
        if kind == "ratings" and "criterion" not in columns:
            sheet.notes += _unread_scores(sheet, taken["score"], list(others))
    if frame.empty:
        raise InputError(f"{sheet.name}: every {LABEL[kind]} is blank. Fill some in.")
    criteria = (
        frame["criterion"].fillna(DEFAULT_CRITERION) if "criterion" in frame else DEFAULT_CRITERION
    )
    frame = frame.assign(criterion=criteria).reset_index(drop=True)
    notes = [*sheet.notes, *_spelling_warnings(frame)]
    return LabelTable(kind, frame, sheet.name, tuple(notes), failures, is_wide, unlabelled)


def _split_failures(
    frame: "pd.DataFrame", label: str, sheet: Sheet
) -> tuple["pd.DataFrame", tuple[Failure, ...]]:
    """A row with no label is a failure, whose reason a `failure` column may give."""
    blank = frame[label].isna()
    reasons = sheet.columns.get("failure", [None] * len(sheet))
    failures = tuple(
        Failure(sheet.place(row), "labels", as_name(reasons[row]) or f"the {label} is blank")
        for row in frame.index[blank]
    )
    return frame[~blank], failures


def _read_wide(
    columns: Columns, kind: LabelKind, sheet: Sheet, headers: list[str]
) -> "pd.DataFrame":
    import pandas as pd

    if kind == "votes":
        labels = wide_winners(sheet, headers, Sides(columns["left"], columns["right"]))
        problem = "it has the two sides of a vote but no winner"
    else:
        labels = {header: read_numbers(sheet, header) for header in score_headers(sheet, headers)}
        problem = "no column holds scores"
    worded = [] if kind == "votes" else worded_headers(sheet, set(headers) - set(labels))
    if not labels:
        raise InputError(_in_words(sheet, worded)) if worded else _unrecognised(sheet, problem)
    frame, note = lengthen(pd.DataFrame(columns), LABEL[kind], labels)
    sheet.notes.append(f"{sheet.name}: {note}.")
    if unread := [repr(header) for header in headers if header not in (*labels, *worded)]:
        sheet.notes.append(f"{sheet.name}: read no {LABEL[kind]}s from {listed(unread, 12)}.")
    if worded:
        sheet.notes.append(f"Warning: {_in_words(sheet, worded)}")
    return frame


def _in_words(sheet: Sheet, headers: list[str]) -> str:
    names = listed(map(repr, headers))
    return f"{sheet.name}: read no scores from {names}, since the answers are words. {NUMBER_THEM}"


def _unread_scores(sheet: Sheet, score: str, headers: list[str]) -> Iterator[str]:
    if unread := score_headers(sheet, headers):
        yield (
            f"{sheet.name}: read no scores from {listed(map(repr, unread))}. If each is a "
            f"criterion, rename {score!r} to 'overall'."
        )
    if worded := worded_headers(sheet, set(headers) - set(unread)):
        yield f"Warning: {_in_words(sheet, worded)}"


def _spelling_warnings(frame: "pd.DataFrame") -> Iterator[str]:
    for group in NAME_COLUMNS:
        names = (name for each in group if each in frame for name in frame[each].dropna().unique())
        yield from spelling_warnings(names)
