"""Excel workbooks."""

import warnings
from bisect import bisect_left
from collections.abc import Set
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from storyeval.core import InputError, Note, listed
from storyeval.formats.binary import open_binary
from storyeval.formats.decoding import suffix_of
from storyeval.formats.sheet import Row, Sheet, as_name, header_score, sheet_from_rows

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")

_MAX_CELL_CHARACTERS = 32_767
_MAX_ROWS = 1_048_576


@dataclass
class _Grid:
    rows: list[Row]
    is_hidden: bool
    uncomputed: str | None = None
    """The first cell whose formula no spreadsheet program has run."""


def split_sheet_name(path: Path) -> tuple[Path, str | None]:
    """`labels.xlsx#Round 2` names a sheet."""
    file, mark, sheet = path.name.partition("#")
    is_sheet = mark and suffix_of(Path(file)) in WORKBOOK_SUFFIXES and not path.exists()
    return (path.with_name(file), sheet) if is_sheet else (path, None)


def read_workbook(path: Path, title: str | None, known: Set[str]) -> Sheet:
    """The sheet named, or the only one whose header looks like the table that is wanted."""
    grids = _grids(path)
    if title is not None and title not in grids:
        raise InputError(
            f"{path}: no sheet with rows is named {title!r}. Use {listed(map(repr, grids), 12)}."
        )
    if not grids:
        return Sheet(str(path), {}, [])
    chosen, notes = (title, []) if title is not None else _choose_sheet(path, grids, known)
    name = str(path) if len(grids) == 1 else f"{path}#{chosen}"
    grid = grids[chosen]
    if cell := grid.uncomputed:
        raise InputError(
            f"{name}, cell {cell}: the formula has no saved result. "
            "Open the workbook in a spreadsheet program and save it again."
        )
    sheet = sheet_from_rows(name, grid.rows, known, "row")
    if full := [str(n) for n, cells in grid.rows if _MAX_CELL_CHARACTERS in map(len, cells)]:
        text = (
            f"{name}, row {listed(full, 3)}: a cell has {_MAX_CELL_CHARACTERS:,} characters, "
            "which is where Excel cuts longer texts."
        )
        sheet.notes.append(Note.warning("truncated_cell", text))
    sheet.notes += notes
    return sheet


def _choose_sheet(path: Path, grids: dict[str, _Grid], known: Set[str]) -> tuple[str, list[Note]]:
    """The visible sheet with the most known headers, and a note on the others."""
    shown = {name: grid for name, grid in grids.items() if not grid.is_hidden} or grids
    fits = {name: header_score(grid.rows, known)[0] for name, grid in shown.items()}
    best, *equals = (name for name in fits if fits[name] == max(fits.values()))
    if equals:
        raise InputError(
            f"{path}: the sheets {listed(map(repr, [best, *equals]))} could each be the table. "
            f"Name one, as in '{path}#{best}'."
        )
    others = listed(repr(name) for name in grids if name != best)
    text = f"{path}: read the sheet {best!r}, and not {others}."
    if rivals := [name for name in fits if name != best and fits[name] > 1]:
        text += f" To read another, name it, as in '{path}#{rivals[0]}'."
        return best, [Note.warning("ambiguous_sheet", text)]
    return best, [Note.info("sheet_chosen", text)] if others else []


def _grids(path: Path) -> dict[str, _Grid]:
    from openpyxl import load_workbook

    grids = {}
    with open_binary(path, "an Excel workbook") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and validations, which do not matter here.
        with closing(load_workbook(file, read_only=True, data_only=True)) as workbook:
            for sheet in workbook.worksheets:
                if rows := _rows(sheet):
                    grids[sheet.title] = _Grid(rows, sheet.sheet_state != "visible")
                    _read_markup(sheet, grids[sheet.title])
    return grids


def _rows(sheet: Any) -> list[Row]:
    """The rows that are not empty, padded to the width of the widest."""
    sheet.reset_dimensions()  # Some programs record them wrongly, and lose rows.
    filled = {}
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        if number > _MAX_ROWS:
            raise ValueError("more rows than a workbook can have")
        texts = {at: _text(cell) for at, cell in enumerate(cells) if cell.value is not None}
        if any(map(str.strip, texts.values())):
            filled[number] = texts
    columns = range(max(map(max, filled.values()), default=0) + 1)
    return [(number, [texts.get(at, "") for at in columns]) for number, texts in filled.items()]


def _read_markup(sheet: Any, grid: _Grid) -> None:
    """Find merged cells and formulas. openpyxl shows them only by building every cell."""
    from defusedxml.ElementTree import iterparse

    with sheet._get_source() as source:
        for _, element in iterparse(source):
            tag = element.tag.rpartition("}")[2]
            if tag == "mergeCell":
                _fill_merged(grid.rows, element.get("ref"))
            elif tag == "c" and element.find("{*}f") is not None:
                if not element.findtext("{*}v") and element.get("t") not in ("str", "inlineStr"):
                    grid.uncomputed = grid.uncomputed or element.get("r", "?")
            elif tag == "row":
                element.clear()


def _fill_merged(rows: list[Row], merged: str) -> None:
    """A cell merged over several rows belongs to each of them."""
    from openpyxl.utils import range_boundaries

    column, top, _, bottom = (edge or 0 for edge in range_boundaries(merged))
    first, end = (bisect_left(rows, n, key=lambda row: row[0]) for n in (top, bottom + 1))
    if first < end and rows[first][0] == top and column <= len(rows[first][1]):
        for _, cells in rows[first + 1 : end]:
            cells[column - 1] = rows[first][1][column - 1]


def _text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, str):
        return str(unescape(value))
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    text = as_name(value) or ""
    # An id shown as 007 is stored as 7, with the format 000.
    is_padded = text.isdigit() and set(cell.number_format) == {"0"}
    return text.zfill(len(cell.number_format)) if is_padded else text
