"""Rows of cells, from a CSV file or a workbook, as a Sheet."""

from collections import Counter
from collections.abc import Set
from itertools import zip_longest

from storyeval.core import InputError, counted
from storyeval.core.formatting import bare_name
from storyeval.corpus.sheet import Sheet

Row = tuple[int, list[str]]
"""A row that is not empty, with its number."""

ROWS_ABOVE_HEADER = 10


def sheet_of_grid(name: str, rows: list[Row], known: Set[str], unit: str) -> Sheet:
    """The header row is found by the column names in `known`."""
    if not rows:
        return Sheet(name, {}, [])
    above = _header_index(rows, known)
    header = [cell.strip() for cell in rows[above][1]]
    sheet = _fill(name, header, rows[above + 1 :], known, unit)
    if above:
        sheet.notes.append(f"{name}: set aside {counted(above, unit)} above the header.")
    return sheet


def fit(rows: list[Row], known: Set[str]) -> tuple[int, int]:
    """How many of the header's names are known, and how many it has."""
    header = rows[_header_index(rows, known)][1] if rows else []
    return _recognised(header, known), len(header)


def _recognised(cells: list[str], known: Set[str]) -> int:
    return sum(len(cell) < 80 and bare_name(cell) in known for cell in cells)


def _header_index(rows: list[Row], known: Set[str]) -> int:
    """The first row, unless a fuller one below it has more known names: then it was a title."""
    best = 0
    for index, (_, cells) in enumerate(rows[:ROWS_ABOVE_HEADER]):
        above = rows[best][1]
        is_fuller = sum(map(bool, cells)) > sum(map(bool, above))
        if is_fuller and _recognised(cells, known) > _recognised(above, known):
            best = index
    return best


def _fill(name: str, header: list[str], rows: list[Row], known: Set[str], unit: str) -> Sheet:
    named = {index: title for index, title in enumerate(header) if title}
    titles, keys = Counter(header), Counter(map(bare_name, named.values()))
    for title in named.values():
        is_twice = titles[title] > 1 or (bare_name(title) in known and keys[bare_name(title)] > 1)
        if is_twice:
            raise InputError(f"{name}: two columns are named {title!r}. Rename or remove one.")
    # Files joined end to end repeat their header.
    rows = [row for row in rows if len(header) == 1 or not _repeats(row[1], header)]
    needed = max(named, default=0) + 1
    for line, cells in rows:
        if len(cells) < needed or any(map(str.strip, cells[len(header) :])):
            raise InputError(
                f"{name}, {unit} {line}: {counted(len(cells), 'cell')} under a header of "
                f"{len(header)}. Fill in or remove the row, and put quotation marks around "
                "any cell that holds a delimiter or a line end."
            )
    columns = {title: [cells[index] for _, cells in rows] for index, title in named.items()}
    sheet = Sheet(name, columns, [line for line, _ in rows], unit, is_spreadsheet=True)
    # The first column may be the row numbers that pandas and R write under no name.
    for index in range(1, len(header)):
        if index not in named and any("".join(row[index : index + 1]).strip() for _, row in rows):
            sheet.notes.append(
                f"Warning: {name}: column {index + 1} has no header, so is not read."
            )
    return sheet


def _repeats(cells: list[str], header: list[str]) -> bool:
    return all(a.strip().lstrip("\ufeff") == b for a, b in zip_longest(cells, header, fillvalue=""))
