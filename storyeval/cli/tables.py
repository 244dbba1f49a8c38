"""Printing one of the reports' tables."""

from typing import TYPE_CHECKING

from storyeval.cli import console

if TYPE_CHECKING:
    from storyeval.reports.table import Table


def show_table(table: "Table") -> None:
    """To fit a terminal, only the first column has its intervals."""
    lead = table.columns[0]
    has_intervals = any(cell.low is not None for cell in lead.cells.values())
    lines = [[table.heading.capitalize(), *(c.short_name or c.name for c in table.columns)]]
    if has_intervals:
        lines[0].insert(2, "95% interval")
    for row in table.rows:
        cells = ((column, column.cell(row)) for column in table.columns)
        figures = (_with_note(column.format(cell.value, "-"), cell.note) for column, cell in cells)
        lines.append([_with_note(row, table.row_notes.get(row, "")), *figures])
        if has_intervals:
            ends = lead.cell(row).low, lead.cell(row).high
            span = " to ".join(lead.format(end, "-") for end in ends if end is not None)
            lines[-1].insert(2, span or "–")
    console.table(lines[0], lines[1:])


def _with_note(text: str, note: str) -> str:
    return f"{text} ({note})" if note else text
