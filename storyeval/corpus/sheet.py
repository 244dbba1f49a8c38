"""A table as it was read, before its columns mean anything."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from storyeval.core import InputError, listed
from storyeval.core.files import unguard_cell
from storyeval.core.formatting import bare_name
from storyeval.corpus.decoding import mend

Names = Mapping[str, Sequence[str]]
"""Each standard column name, with the names that stand for it, the likeliest first."""


class WrongColumnsError(InputError):
    """The table may be sound, but it is not of the kind that was asked for."""


class UnnamedValuesError(InputError):
    """A row is a tuple, a list or a number, which does not say what its values are."""


@dataclass
class Sheet:
    name: str
    columns: dict[str, list[Any]]
    positions: Sequence[int]
    """The line, or the row, from which each record came."""
    unit: str = "row"
    decimal_comma: bool = False
    notes: list[str] = field(default_factory=list)
    is_spreadsheet: bool = False
    """Its cells may have the apostrophe that keeps a text from running as a formula."""

    @classmethod
    def of_records(
        cls,
        name: str,
        records: Iterable[Any],
        positions: Sequence[int] | None = None,
        unit: str = "row",
    ) -> "Sheet":
        """From mappings, where a bare string is a story's text. Keys may vary in case by row."""
        rows = [{"text": record} if isinstance(record, str) else record for record in records]
        sheet = cls(name, {}, positions or range(1, len(rows) + 1), unit)
        spellings: dict[str, str] = {}
        for index, row in enumerate(rows):
            if is_blank(row):
                continue
            if not isinstance(row, Mapping):
                raise UnnamedValuesError(
                    f"{sheet.place(index)}: expected an object with a key for each column, "
                    f"not {type(row).__name__}. Mend or remove it."
                )
            for key, value in row.items():
                header = spellings.setdefault(bare_name(key), str(key))
                if header != key and header in row:
                    header = str(key)
                if header not in sheet.columns:
                    sheet.columns[header] = [None] * len(rows)
                sheet.columns[header][index] = value
        return sheet

    def __len__(self) -> int:
        return len(self.positions)

    def extend(self, more: "Sheet") -> None:
        for header in dict.fromkeys([*self.columns, *more.columns]):
            cells = self.columns.setdefault(header, [None] * len(self))
            cells += more.columns.get(header) or [None] * len(more)
        self.positions = [*self.positions, *more.positions]
        self.notes += [note for note in more.notes if note not in self.notes]

    def place(self, index: int) -> str:
        return f"{self.name}, {self.unit} {self.positions[index]}"

    def match(self, names: Names, chosen: Mapping[str, str]) -> dict[str, str]:
        """Which of this sheet's columns stands for each standard one; `chosen` overrides."""
        by_key: dict[str, str] = {}
        for header in self.columns:
            by_key.setdefault(bare_name(header), header)
        taken = {}
        for name, header in chosen.items():
            found = header if header in self.columns else by_key.get(bare_name(header))
            if name in names and found is not None:
                taken[name] = found
        for name, aliases in names.items():
            found_all = (by_key.get(bare_name(alias)) for alias in (name, *aliases))
            free = [each for each in found_all if each is not None and each not in taken.values()]
            if free and name not in taken:
                # A column of blanks, such as `input` beside `instruction`, hides no other.
                filled = (each for each in free if not all(map(is_blank, self.columns[each])))
                taken[name] = next(filled, free[0]) if name == "prompt" else free[0]
        if "system" in taken and all(map(is_blank, self.columns[taken["system"]])):
            del taken["system"]
        return taken

    def report(self, taken: Mapping[str, str]) -> list[str]:
        """This sheet's notes, with one on the columns that were taken under another name."""
        renamed = [f"{header!r} as {name}" for name, header in taken.items() if header != name]
        return self.notes + ([f"{self.name}: took {listed(renamed, 12)}."] if renamed else [])

    def headers(self) -> str:
        return listed(map(repr, self.columns), 12) or "none"


def known_headers(*names: Names, chosen: Mapping[str, str]) -> set[str]:
    spelt = [each for table in names for name in table for each in (name, *table[name])]
    return set(map(bare_name, [*spelt, *chosen.values()]))


def check_chosen(chosen: Mapping[str, str], names: Iterable[str], sheets: Sequence[Sheet]) -> None:
    """Refuse a `--column` that names no standard column, or a column that no table has."""
    names = list(names)
    present = {bare_name(header) for sheet in sheets for header in sheet.columns}
    for name, header in chosen.items():
        if name not in names:
            raise WrongColumnsError(
                f"--column {name}={header}: the name must be one of {listed(names, 30)}."
            )
        if sheets and bare_name(header) not in present:
            raise InputError(
                f"{sheets[0].name}: there is no column {header!r} to take as {name}. "
                f"Use one of its columns: {sheets[0].headers()}."
            )


def is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    if isinstance(cell, float):
        return math.isnan(cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def as_name(cell: Any) -> str | None:
    """An id or a name as text: `007` and `NA` stay as they are, and 7.0 is `7`."""
    if is_blank(cell):
        return None
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return unguard_cell(mend(str(cell).strip()))
