"""Ratings given in words, such as Poor, Fair and Good, which the user lists in order."""

from collections.abc import Sequence
from dataclasses import replace

from storyeval.core import InputError, listed
from storyeval.corpus.spelling import name_key
from storyeval.formats.sheet import Sheet
from storyeval.labels.cells import is_missing


def with_numbers(sheet: Sheet, categories: Sequence[str]) -> Sheet:
    """The sheet with each category's number, from 1, in the columns that mostly hold them."""
    numbers = {name_key(name): number for number, name in enumerate(categories, start=1)}
    columns = dict(sheet.columns)
    for header, cells in sheet.columns.items() if numbers else ():
        found = {
            row: numbers.get(name_key(str(cell)))
            for row, cell in enumerate(cells)
            # A category may be called None, which would otherwise mean a blank.
            if not is_missing(cell) or (isinstance(cell, str) and name_key(cell) in numbers)
        }
        if 2 * sum(map(bool, found.values())) <= len(found):
            continue
        if strays := [row for row, number in found.items() if number is None]:
            raise InputError(
                f"{sheet.place(strays[0])}: {str(cells[strays[0]])[:40]!r} in {header!r} is not "
                f"one of the categories ({listed(categories, 12)}). Correct it, or list it too."
            )
        columns[header] = [found.get(row) for row in range(len(cells))]
    return replace(sheet, columns=columns)
