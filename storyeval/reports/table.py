"""A table of figures with their intervals, in no format yet."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from storyeval.core import listed
from storyeval.runs.folder import Document


@dataclass(frozen=True, slots=True)
class Cell:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int | None = None

    @classmethod
    def of(cls, row: Document, value: str) -> "Cell":
        """From a document's row, which has `low`, `high` and `n` beside the value.

        Values that are all alike resample to an interval of no width, which is no certainty.
        """
        if row["low"] == row["high"]:
            return cls(row[value], n=row["n"])
        return cls(row[value], row["low"], row["high"], row["n"])


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    cells: Mapping[str, Cell]
    better: str | None = None
    meaning: str = ""
    """For the caption, where the name does not say enough."""
    alias: str | None = None

    def cell(self, row: str) -> Cell:
        return self.cells.get(row, Cell())


@dataclass(frozen=True, slots=True)
class Table:
    heading: str
    rows: Mapping[str, int | None]
    """Each row's name, and its number of stories where that applies."""
    columns: Sequence[Column]
    remarks: str

    @property
    def caption(self) -> str:
        names = defaultdict(list)
        for column in self.columns:
            names[column.meaning].append(column.name)
        said = (f"{listed(own, 3)}: {meaning}." for meaning, own in names.items() if meaning)
        return " ".join([self.remarks, *said])
