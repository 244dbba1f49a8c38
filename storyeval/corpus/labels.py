"""Ratings, votes and rankings, from a file or from memory."""

import logging
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, InputError, LabelTable, listed
from storyeval.core.tables import DEFAULT_CRITERION, NUMERIC_COLUMNS, REQUIRED_COLUMNS, LabelKind
from storyeval.corpus.identity import prompt_id_of, spelling_warnings, text_key
from storyeval.corpus.label_cells import (
    Sides,
    read_names,
    read_numbers,
    read_winners,
    unify_spellings,
)
from storyeval.corpus.label_columns import LABEL_COLUMNS
from storyeval.corpus.sheet import (
    Sheet,
    WrongColumnsError,
    as_name,
    check_chosen,
    header_key,
    known_headers,
)
from storyeval.corpus.tables import read_table, table_in_memory
from storyeval.corpus.wide_labels import flagged_winners, lengthen, score_headers, wide_winners

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, list[Any]]

log = logging.getLogger(__name__)

_LABEL: dict[LabelKind, str] = {"votes": "winner", "ratings": "score", "rankings": "rank"}
_TOTALS = frozenset({"total", "totals", "grandtotal", "sum", "mean", "average", "median"})
_CLOSING_ROWS = 3
_NAME_COLUMNS = (("system", "left", "right"), ("criterion",), ("rater",))


def load_labels(source: Any, *, columns: Mapping[str, str] | None = None) -> LabelTable:
    """Read a label table, telling its kind from its columns. Bad input raises InputError."""
    if isinstance(source, LabelTable):
        return source
    chosen = columns or {}
    known = known_headers(*LABEL_COLUMNS.values(), chosen=chosen)
    is_path = isinstance(source, str | os.PathLike)
    sheet = read_table(Path(source), known) if is_path else table_in_memory(source, known)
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

    columns = _standard_columns(sheet, taken)
    _refuse_totals(columns, sheet)
    notes = sheet.report(taken)
    for group in _NAME_COLUMNS:
        for usual, *rest in unify_spellings(*(columns[name] for name in group if name in columns)):
            notes.append(f"{sheet.name}: took {listed(map(repr, rest))} as {usual!r}.")
    if kind == "votes":
        _complete_votes(columns, sheet, taken)
    elif kind == "rankings" and "group" not in columns:
        keys = zip(*(columns[n] for n in ("prompt_id", "rater") if n in columns), strict=True)
        columns["group"] = ["/".join(map(str, key)) for key in keys]
    elif kind == "ratings" and "story_id" not in columns:
        keys = zip(columns["system"], columns.get("prompt_id", sheet.positions), strict=True)
        columns["story_id"] = [system and f"{system}/{prompt}" for system, prompt in keys]
    _refuse_blank_names(columns, kind, sheet)
    others = {
        h: cells for h, cells in sheet.columns.items() if h not in (*taken.values(), *columns)
    }
    is_wide = _LABEL[kind] not in columns
    failures: tuple[Failure, ...] = ()
    unlabelled = None
    if is_wide:
        frame = _read_wide(columns, kind, sheet, list(others), notes)
    else:
        rows = pd.DataFrame(columns | others)
        frame, failures = _split_failures(rows, _LABEL[kind], sheet)
        unlabelled = rows.drop(frame.index)
        if kind == "ratings" and "criterion" not in columns:
            notes += _unread_scores(sheet, taken["score"], list(others))
    if frame.empty:
        raise InputError(f"{sheet.name}: every {_LABEL[kind]} is blank. Fill some in.")
    criteria = (
        frame["criterion"].fillna(DEFAULT_CRITERION) if "criterion" in frame else DEFAULT_CRITERION
    )
    frame = frame.assign(criterion=criteria).reset_index(drop=True)
    notes += _spelling_warnings(frame)
    return LabelTable(kind, frame, sheet.name, tuple(notes), failures, is_wide, unlabelled)


def _standard_columns(sheet: Sheet, taken: Mapping[str, str]) -> Columns:
    columns: Columns = {}
    for name, header in taken.items():
        if name in NUMERIC_COLUMNS:
            columns[name] = read_numbers(sheet, header, whole=name.endswith("words"))
        elif name != "winner":
            columns[name] = read_names(sheet.columns[header])
    if "kind" in columns:
        columns["kind"] = [kind and kind.casefold() for kind in columns["kind"]]
    if "prompt" in columns and "prompt_id" not in columns:
        # Worded prompts get the id that they have in a corpus; `8` or `p03` is an id already.
        prompts = columns["prompt"]
        is_worded = _is_prose(prompts)
        columns["prompt_id"] = [p and prompt_id_of(p) for p in prompts] if is_worded else prompts
        if not is_worded:
            del columns["prompt"]
    optional = columns.keys() - {name for names in REQUIRED_COLUMNS.values() for name in names}
    return {n: cells for n, cells in columns.items() if n not in optional or any(cells)}


def _is_prose(cells: list[str | None]) -> bool:
    return any(cell and (" " in cell or len(cell) > 80) for cell in cells)


def _complete_votes(columns: Columns, sheet: Sheet, taken: Mapping[str, str]) -> None:
    """Sides given as texts get ids from them, and sides with no system are named by their ids."""
    for side in ("left", "right"):
        if texts := columns.get(f"{side}_text"):
            is_text = _is_prose(texts)
            ids = [text and f"t{text_key(text)}" for text in texts] if is_text else texts
            columns.setdefault(f"{side}_id", ids)
            if not is_text:
                del columns[f"{side}_text"]
        columns.setdefault(side, columns.get(f"{side}_id", [None] * len(sheet)))
    if "winner" in taken:
        numbered = any(taken.get(name, "").endswith("2") for name in ("right", "right_text"))
        sides = Sides(columns["left"], columns["right"], numbered)
        columns["winner"] = read_winners(sheet, taken["winner"], sides)
    elif winners := flagged_winners(sheet):
        columns["winner"] = winners


def _refuse_totals(columns: Columns, sheet: Sheet) -> None:
    """A spreadsheet's closing rows of sums or means, which name nothing but themselves."""
    for row in range(max(1, len(sheet) - _CLOSING_ROWS), len(sheet)):
        names = (columns[name][row] for name in ("story_id", "system", "rater") if name in columns)
        filled = [name for name in names if name]
        if len(filled) == 1 and header_key(filled[0]) in _TOTALS:
            raise InputError(
                f"{sheet.place(row)}: {filled[0]!r} looks like a summary of the rows above, "
                "and would count as a story. Remove the row, or rename it."
            )


def _refuse_blank_names(columns: Columns, kind: LabelKind, sheet: Sheet) -> None:
    for name in dict.fromkeys([*REQUIRED_COLUMNS[kind], "system"]):
        if name != _LABEL[kind] and None in columns.get(name, ()):
            place = sheet.place(columns[name].index(None))
            raise InputError(f"{place}: {name} is blank. Fill it in, or remove the row.")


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
    columns: Columns, kind: LabelKind, sheet: Sheet, headers: list[str], notes: list[str]
) -> "pd.DataFrame":
    import pandas as pd

    if kind == "votes":
        labels = wide_winners(sheet, headers, Sides(columns["left"], columns["right"]))
        problem = "it has the two sides of a vote but no winner"
    else:
        labels = {header: read_numbers(sheet, header) for header in score_headers(sheet, headers)}
        problem = "no column holds scores"
    if not labels:
        raise _unrecognised(sheet, problem)
    frame, note = lengthen(pd.DataFrame(columns), _LABEL[kind], labels)
    notes.append(f"{sheet.name}: {note}.")
    if unread := [repr(header) for header in headers if header not in labels]:
        notes.append(f"{sheet.name}: read no {_LABEL[kind]}s from {listed(unread, 12)}.")
    return frame


def _unread_scores(sheet: Sheet, score: str, headers: list[str]) -> Iterator[str]:
    if unread := score_headers(sheet, headers):
        yield (
            f"{sheet.name}: read no scores from {listed(map(repr, unread))}. If each is a "
            f"criterion, rename {score!r} to 'overall'."
        )


def _spelling_warnings(frame: "pd.DataFrame") -> Iterator[str]:
    for group in _NAME_COLUMNS:
        names = (
            name for column in group if column in frame for name in frame[column].dropna().unique()
        )
        yield from spelling_warnings(names)
