"""Ratings, votes and rankings, from a file or from memory."""

import logging
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, InputError, LabelTable, Result, counted, listed
from storyeval.core.files import unguard_cell
from storyeval.core.label_table import DEFAULT_CRITERION, LabelKind
from storyeval.corpus.label_cells import NUMBER_THEM, read_numbers
from storyeval.corpus.label_choices import Choices, Spread, choices_for, read_sheet
from storyeval.corpus.label_columns import LABEL, LABEL_COLUMNS, NAME_COLUMNS
from storyeval.corpus.label_kinds import recognise, recognise_spread, unrecognised
from storyeval.corpus.label_rows import Columns, read_columns, sides_of
from storyeval.corpus.results import labels_of
from storyeval.corpus.spelling import spelling_warnings
from storyeval.corpus.wide_labels import (
    describe_meanings,
    guess_meanings,
    lengthen,
    score_headers,
    winner_headers,
    worded_headers,
)
from storyeval.corpus.winners import read_winners
from storyeval.formats.sheet import Sheet, as_name

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


def load_labels(source: Any, *, columns: Choices | None = None) -> LabelTable:
    """Read a label table, telling its kind from its columns. Bad input raises InputError."""
    if isinstance(source, LabelTable):
        return source
    if isinstance(source, Result):
        return labels_of(source)
    sheet = read_sheet(source, columns or {})
    chosen, spread = choices_for(sheet, columns or {})
    kind, taken = recognise_spread(sheet, chosen, spread) if spread else recognise(sheet, chosen)
    table = _build(sheet, kind, taken, spread)
    for line in table.notes:
        log.info(line)
    return table


def _build(
    sheet: Sheet, kind: LabelKind, taken: dict[str, str], spread: Spread | None
) -> LabelTable:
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
    is_wide = LABEL[kind] not in columns or spread is not None
    if is_wide:
        headers = [h for h in sheet.columns if h in others or h == LABEL[kind]]
        rows = _read_wide(columns, kind, sheet, taken, headers, spread)
    else:
        rows = pd.DataFrame(columns | others)
        if kind == "ratings" and "criterion" not in columns:
            sheet.notes += _unread_scores(sheet, taken["score"], list(others))
    frame, failures, unlabelled = _split_failures(rows, LABEL[kind], sheet)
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
) -> tuple["pd.DataFrame", tuple[Failure, ...], "pd.DataFrame"]:
    """A row with no label is a failure, whose reason a `failure` column may give."""
    blank = frame[label].isna()
    reasons = sheet.columns.get("failure", [None] * len(sheet))
    failures = []
    for index in frame.index[blank]:
        header, row = index if isinstance(index, tuple) else (None, index)
        place = sheet.place(row) if header is None else f"{sheet.place(row)}, {header!r}"
        failures.append(Failure(place, "labels", as_name(reasons[row]) or f"the {label} is blank"))
    return frame[~blank], tuple(failures), frame[blank].reset_index(drop=True)


def _read_wide(
    columns: Columns,
    kind: LabelKind,
    sheet: Sheet,
    taken: Mapping[str, str],
    headers: list[str],
    spread: Spread | None,
) -> "pd.DataFrame":
    """A row a cell. Few rate everything, so blanks stay only for an item with no label at all."""
    import pandas as pd

    if kind == "votes":
        sides = sides_of(columns, taken)
        found, worded = winner_headers(sheet, headers, sides), []
        problem = "it has the two sides of a vote but no winner"
    else:
        found = score_headers(sheet, headers)
        worded = [] if spread else worded_headers(sheet, set(headers) - set(found))
        problem = "no column holds scores"
    if spread:
        found = spread.headers
        meanings = {header: {spread.role: header.strip()} for header in found}
        sheet.notes.append(describe_meanings(sheet, meanings))
    elif found:
        meanings = guess_meanings(sheet, found, columns.keys())
    else:
        raise InputError(_in_words(sheet, worded)) if worded else unrecognised(sheet, problem)
    cells = [
        read_winners(sheet, h, sides) if kind == "votes" else read_numbers(sheet, h)
        for h in meanings
    ]
    long = lengthen(pd.DataFrame(columns), LABEL[kind], meanings, cells)
    filled = long[LABEL[kind]].notna()
    item = ["header", "row"] if spread and spread.role == "system" else ["row"]
    gaps = ~filled & filled.groupby(item).transform("any")
    if gaps.any():
        sheet.notes.append(f"{sheet.name}: left out {counted(int(gaps.sum()), 'blank cell')}.")
    if unread := [repr(header) for header in headers if header not in (*found, *worded)]:
        sheet.notes.append(f"{sheet.name}: read no {LABEL[kind]}s from {listed(unread, 12)}.")
    if worded:
        sheet.notes.append(f"Warning: {_in_words(sheet, worded)}")
    return long[~gaps]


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
