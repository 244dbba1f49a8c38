"""A label table's columns under their standard names, with the ids that it leaves out."""

from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from storyeval.core import InputError
from storyeval.core.formatting import bare_name
from storyeval.core.label_table import NUMERIC_COLUMNS, REQUIRED_COLUMNS, LabelKind
from storyeval.corpus.identity import prompt_id_of, text_key
from storyeval.corpus.label_cells import read_numbers
from storyeval.corpus.label_columns import LABEL, NAME_COLUMNS
from storyeval.corpus.spelling import describe, respellings
from storyeval.corpus.wide_labels import flagged_winners
from storyeval.corpus.winners import Sides, read_winners
from storyeval.formats.sheet import Sheet, as_name

Columns = dict[str, list[Any]]

_TOTALS = frozenset({"total", "totals", "grandtotal", "sum", "mean", "average", "median"})
_CLOSING_ROWS = 3


def read_columns(sheet: Sheet, kind: LabelKind, taken: dict[str, str]) -> Columns:
    """`taken` maps each standard name to the sheet's header."""
    columns = _standard_columns(sheet, taken)
    _refuse_totals(columns, sheet)
    for group in NAME_COLUMNS:
        present = [name for name in group if name in columns]
        if respelt := respellings(chain(*(columns[name] for name in present))):
            columns |= {name: [respelt.get(c, c) for c in columns[name]] for name in present}
            sheet.notes.append(f"{sheet.name}: took {describe(respelt)}.")
    if kind == "votes":
        _complete_votes(columns, sheet, taken)
    elif kind == "rankings" and "group" not in columns:
        keys = zip(*(columns[n] for n in ("prompt_id", "rater") if n in columns), strict=True)
        columns["group"] = ["/".join(key) if all(key) else None for key in keys] or [None]
    elif kind == "ratings" and "story_id" not in columns and "system" in columns:
        columns["story_id"] = _story_ids(columns, sheet)
    _refuse_blank_names(columns, kind, sheet)
    if kind == "ratings" and "story_id" not in columns:
        # Each system has a column. Its name goes before these when the table is made long.
        columns["story_id"] = _row_keys(columns, sheet)
    return columns


def _standard_columns(sheet: Sheet, taken: Mapping[str, str]) -> Columns:
    columns: Columns = {}
    for name, header in taken.items():
        if name in NUMERIC_COLUMNS:
            columns[name] = read_numbers(sheet, header, whole=name.endswith("words"))
        elif name != "winner":
            columns[name] = list(map(as_name, sheet.columns[header]))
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


def _story_ids(columns: Columns, sheet: Sheet) -> list[str | None]:
    """As a corpus builds them, except that a row's number must not join it to another file's."""
    systems = columns["system"]
    if "prompt_id" not in columns and len(set(systems)) == len(systems):
        return list(systems)
    rows = zip(systems, _row_keys(columns, sheet), strict=True)
    return [system and f"{system}/{key}" for system, key in rows]


def _row_keys(columns: Columns, sheet: Sheet) -> list[str]:
    rows = zip(columns.get("prompt_id", [None] * len(sheet)), sheet.positions, strict=True)
    file = Path(sheet.name).name
    return [prompt or f"{file}:{row}" for prompt, row in rows]


def _is_prose(cells: list[str | None]) -> bool:
    return any(cell and (" " in cell or len(cell) > 80) for cell in cells)


def sides_of(columns: Columns, taken: Mapping[str, str]) -> Sides:
    ends = (taken.get(name, "")[-1:] for name in ("right", "right_text"))
    return Sides(columns["left"], columns["right"], next(filter(str.isdigit, ends), ""))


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
        columns["winner"] = read_winners(sheet, taken["winner"], sides_of(columns, taken))
    elif winners := flagged_winners(sheet):
        columns["winner"] = winners


def _is_by_prompt(columns: Columns) -> bool:
    """Only the prompt says what a row is about, since the systems head the columns."""
    return columns.keys().isdisjoint(("story_id", "system", "left", "left_id", "left_text"))


def _refuse_totals(columns: Columns, sheet: Sheet) -> None:
    """A spreadsheet's closing rows of sums or means, which name nothing but themselves."""
    naming = ["story_id", "system", "rater"]
    if _is_by_prompt(columns):
        naming.append("prompt" if "prompt" in columns else "prompt_id")
    for row in range(max(1, len(sheet) - _CLOSING_ROWS), len(sheet)):
        names = (columns[name][row] for name in naming if name in columns)
        filled = [name for name in names if name]
        if len(filled) == 1 and bare_name(filled[0]) in _TOTALS:
            raise InputError(
                f"{sheet.place(row)}: {filled[0]!r} looks like a summary of the rows above, "
                "and would count as a story. Remove the row, or rename it."
            )


def _refuse_blank_names(columns: Columns, kind: LabelKind, sheet: Sheet) -> None:
    about = "prompt_id" if _is_by_prompt(columns) else "system"
    for name in dict.fromkeys([*REQUIRED_COLUMNS[kind], about]):
        if name != LABEL[kind] and None in columns.get(name, ()):
            place = sheet.place(columns[name].index(None))
            raise InputError(f"{place}: {name} is blank. Fill it in, or remove the row.")
