"""Excel workbooks."""

import warnings
from collections.abc import Set
from contextlib import closing
from pathlib import Path
from typing import Any

from storyeval.core import InputError, listed
from storyeval.corpus.grid import Row, fit, sheet_of_grid
from storyeval.corpus.limits import unpacking
from storyeval.corpus.sheet import Sheet, as_name, is_blank

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")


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
        fits = {name: fit(rows, known)[0] for name, rows in grids.items()}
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
    sheet = sheet_of_grid(name, grids[chosen], known, "row")
    if title is None and len(grids) > 1:
        others = listed(repr(each) for each in grids if each != chosen)
        sheet.notes.append(f"{path}: read the sheet {chosen!r}, and not {others}.")
    return sheet


def _grids(path: Path) -> dict[str, list[Row]]:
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
                    grids[sheet.title] = [
                        (n, [*map(_text, cells), *[""] * (width - len(cells))]) for n, cells in rows
                    ]
    return grids


def _text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    return str(unescape(cell)) if isinstance(cell, str) else as_name(cell) or ""
