"""CSV and its relatives, as spreadsheets and people write them."""

import csv
import io
import re
from collections.abc import Iterator, Set
from itertools import islice

from storyeval.core import InputError, counted
from storyeval.corpus.sheet import Sheet, header_key

Row = tuple[int, list[str]]

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?\n')
_ROWS_ABOVE_HEADER = 10
_LONGEST_CELL = 2**31 - 1


def read_delimited(name: str, text: str, known: Set[str]) -> Sheet:
    """Read a table whose delimiter and header row are found by the column names in `known`."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    delimiters = _DELIMITERS
    if hint := _EXCEL_HINT.match(text):
        delimiters, text = hint[1], "\n" + text[hint.end() :]
    delimiter = max(delimiters, key=lambda each: _fit(text, each, known))
    try:
        rows = list(_rows(name, text, delimiter))
    except InputError:
        if delimiter != "\t":
            raise
        # Tab-separated files often quote nothing, and stories are full of quotation marks.
        rows = list(_rows(name, text, delimiter, quoted=False))
    if not rows:
        return Sheet(name, {}, [])
    above = _header_index(rows, known)
    header = [cell.strip() for cell in rows[above][1]]
    sheet = _fill(name, header, rows[above + 1 :], known)
    sheet.decimal_comma = delimiter == ";"
    if above:
        sheet.notes.append(f"{name}: set aside {counted(above, 'line')} above the header.")
    return sheet


def _rows(
    name: str, text: str, delimiter: str, *, quoted: bool = True, strict: bool = True
) -> Iterator[Row]:
    """Each row that is not empty, with the line on which it starts."""
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a quoted cell is not closed, or holds a lone quotation mark. "
            'Close the cell, and double each " inside it.'
        ) from None


def _fit(text: str, delimiter: str, known: Set[str]) -> tuple[int, int]:
    rows = list(islice(_rows("", text[:100_000], delimiter, strict=False), _ROWS_ABOVE_HEADER))
    if not rows:
        return 0, 0
    header = rows[_header_index(rows, known)][1]
    return _recognised(header, known), len(header)


def _recognised(cells: list[str], known: Set[str]) -> int:
    return sum(len(cell) < 80 and header_key(cell) in known for cell in cells)


def _header_index(rows: list[Row], known: Set[str]) -> int:
    """The first row, unless a fuller one below it has more known names: then it was a title."""
    best = 0
    for index, (_, cells) in enumerate(rows[:_ROWS_ABOVE_HEADER]):
        above = rows[best][1]
        is_fuller = sum(map(bool, cells)) > sum(map(bool, above))
        if is_fuller and _recognised(cells, known) > _recognised(above, known):
            best = index
    return best


def _fill(name: str, header: list[str], rows: list[Row], known: Set[str]) -> Sheet:
    named = {index: title for index, title in enumerate(header) if title}
    keys = [header_key(title) for title in named.values()]
    for title in named.values():
        is_twice = header.count(title) > 1 or (
            header_key(title) in known and keys.count(header_key(title)) > 1
        )
        if is_twice:
            raise InputError(f"{name}: two columns are named {title!r}. Rename or remove one.")
    # Files joined end to end repeat their header.
    rows = [row for row in rows if row[1] != header or len(header) == 1]
    needed = max(named, default=0) + 1
    for line, cells in rows:
        if len(cells) < needed or any(map(str.strip, cells[len(header) :])):
            raise InputError(
                f"{name}, line {line}: {counted(len(cells), 'cell')} under a header of "
                f"{len(header)}. Fill in or remove the row, and put quotation marks around "
                "any cell that holds a delimiter or a line end."
            )
    columns = {title: [cells[index] for _, cells in rows] for index, title in named.items()}
    return Sheet(name, columns, [line for line, _ in rows], "line")
