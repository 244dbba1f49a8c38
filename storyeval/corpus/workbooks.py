"""Excel workbooks."""

import warnings
from bisect import bisect_left
from collections.abc import Set
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from storyeval.core import InputError, listed
from storyeval.corpus.grid import Row, fit, sheet_of_grid
from storyeval.corpus.limits import unpacking
from storyeval.corpus.sheet import Sheet, as_name, is_blank

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")

_LONGEST_CELL = 32_767


@dataclass
class _Grid:
    rows: list[Row]
    is_hidden: bool
    uncomputed: str | None = None
    """The first cell whose formula no spreadsheet program has run."""


def split_sheet_name(path: Path) -> tuple[Path, str | None]:
    """`labels.xlsx#Round 2` names a sheet."""
    file, mark, sheet = path.name.partition("#")
    is_sheet = mark and file.lower().endswith(WORKBOOK_SUFFIXES) and not path.exists()
    return (path.with_name(file), sheet) if is_sheet else (path, None)


def read_workbook(path: Path, title: str | None, known: Set[str]) -> Sheet:
    """The sheet named, or the only one whose header looks like the table that is wanted."""
    grids = _grids(path)
    if title is not None and title not in grids:
        raise InputError(
            f"{path}: no sheet with rows is named {title!r}. Use {listed(map(repr, grids), 12)}."
        )
    if title is None:
        shown = {name: grid for name, grid in grids.items() if not grid.is_hidden} or grids
        fits = {name: fit(grid.rows, known)[0] for name, grid in shown.items()}
        best = [name for name in fits if fits[name] == max(fits.values())]
        if len(best) > 1:
            raise InputError(
                f"{path}: the sheets {listed(map(repr, best))} could each be the table. "
                f"Name one, as in '{path}#{best[0]}'."
            )
        if not best:
            return Sheet(str(path), {}, [])
    chosen = title or best[0]
    name = str(path) if len(grids) == 1 else f"{path}#{chosen}"
    if cell := grids[chosen].uncomputed:
        raise InputError(
            f"{name}, cell {cell}: the formula has no saved result. "
            "Open the workbook in a spreadsheet program and save it again."
        )
    sheet = sheet_of_grid(name, grids[chosen].rows, known, "row")
    if full := [str(n) for n, cells in grids[chosen].rows if _LONGEST_CELL in map(len, cells)]:
        sheet.notes.append(
            f"Warning: {name}, row {listed(full, 3)}: a cell has {_LONGEST_CELL:,} characters, "
            "which is where Excel cuts longer texts."
        )
    if title is None and len(grids) > 1:
        others = listed(repr(each) for each in grids if each != chosen)
        sheet.notes.append(f"{path}: read the sheet {chosen!r}, and not {others}.")
    return sheet


def _grids(path: Path) -> dict[str, _Grid]:
    from openpyxl import load_workbook

    grids = {}
    with unpacking(path, "an Excel workbook"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and validations, which do not matter here.
        with closing(load_workbook(path, read_only=True, data_only=True)) as workbook:
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()  # Some programs record them wrongly, and lose rows.
                numbered = enumerate(sheet.iter_rows(values_only=True), start=1)
                rows = [(n, cells) for n, cells in numbered if not all(map(is_blank, cells))]
                if rows:
                    width = max(len(cells) for _, cells in rows)
                    texts = [
                        (n, [*map(_text, cells), *[""] * (width - len(cells))]) for n, cells in rows
                    ]
                    grids[sheet.title] = _Grid(texts, sheet.sheet_state != "visible")
                    _read_markup(sheet, grids[sheet.title])
    return grids


def _read_markup(sheet: Any, grid: _Grid) -> None:
    """Merges and formulas, which openpyxl shows only by building every cell of the sheet."""
    from defusedxml.ElementTree import iterparse

    with sheet._get_source() as source:
        for _, element in iterparse(source):
            tag = element.tag.rpartition("}")[2]
            if tag == "mergeCell":
                _fill_down(grid.rows, element.get("ref"))
            elif tag == "c" and element.find("{*}f") is not None:
                if not element.findtext("{*}v") and element.get("t") not in ("str", "inlineStr"):
                    grid.uncomputed = grid.uncomputed or element.get("r", "?")
            elif tag == "row":
                element.clear()


def _fill_down(rows: list[Row], merged: str) -> None:
    """A cell merged over several rows belongs to each of them."""
    from openpyxl.utils import range_boundaries

    column, top, _, bottom = (edge or 0 for edge in range_boundaries(merged))
    first, end = (bisect_left(rows, n, key=lambda row: row[0]) for n in (top, bottom + 1))
    if first < end and rows[first][0] == top and column <= len(rows[first][1]):
        for _, cells in rows[first + 1 : end]:
            cells[column - 1] = rows[first][1][column - 1]


def _text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    return str(unescape(cell)) if isinstance(cell, str) else as_name(cell) or ""
