"""A table as CSV, Markdown or LaTeX. In each, users' text stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from storyeval.core.files import unguard_cell
from storyeval.reports.table import Table, fixed

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# An underscore inside a word is no emphasis, and metrics' names are full of them.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$!#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    # Braced, since after a line break these would be read as its options.
    **{char: f"{{{char}}}" for char in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
}
_OTHER_T1_LETTERS = "ßæÆøØœŒłŁðÐþÞ«»–—‘’“”…"


@dataclass(frozen=True, slots=True)
class Format:
    title: str
    suffix: str
    write: Callable[[Table, str], str]
    """Takes the table and a paragraph of methods to follow it, which may be empty."""


def _visible(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def _has_sizes(table: Table) -> bool:
    return any(size is not None for size in table.rows.values())


def _csv(table: Table, methods: str) -> str:
    def text(name: str) -> str:
        # Guarded just where the reader would take the guard off again.
        guarded = "'" + _visible(name)
        return guarded if unguard_cell(guarded) != guarded else guarded[1:]

    sheet = io.StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    names = [text(c.name + end) for c in table.columns for end in ("", "_low", "_high", "_n")]
    sized = _has_sizes(table)
    writer.writerow([table.heading, *["n"] * sized, *names])
    for row, size in table.rows.items():
        cells = (column.cell(row) for column in table.columns)
        figures = (part for c in cells for part in (c.value, c.low, c.high, c.n))
        writer.writerow([text(row), *[size] * sized, *figures])
    return sheet.getvalue()


def _grid(
    table: Table,
    escape: Callable[[str], str],
    minus: str,
    aside: str,
    arrows: dict[str | None, str],
) -> Iterator[list[str]]:
    """The heading and the rows. `aside` is the pattern for what follows a figure."""
    sized = _has_sizes(table)
    names = (escape(column.name) + arrows.get(column.better, "") for column in table.columns)
    yield [table.heading.capitalize(), *["n"] * sized, *names]
    for row, size in table.rows.items():
        line = [escape(row), *[fixed(size, 0)] * sized]
        for column in table.columns:
            cell = column.cell(row)
            value, low, high = (column.format(x, minus) for x in (cell.value, cell.low, cell.high))
            extras = [] if cell.low is None else [f"[{low}, {high}]"]
            if cell.value is not None and cell.n not in (size, None):
                extras.append(f"n={cell.n:,}")
            line.append(value + (aside % " ".join(extras) if extras else ""))
        yield line


def _markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _visible(text)).translate(_ENTITIES)


def _markdown(table: Table, methods: str) -> str:
    head, *body = _grid(table, _markdown_text, "-", " %s", {"higher": " ↑", "lower": " ↓"})
    rule = [":--", *["--:"] * (len(head) - 1)]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in (head, rule, *body))
    return "\n\n".join([grid, *map(_markdown_text, filter(None, (table.caption, methods)))]) + "\n"


def _pdflatex_has(char: str) -> bool:
    is_accented = ord(char) < 0x180 and unicodedata.normalize("NFD", char)[0].isascii()
    return is_accented or char in _OTHER_T1_LETTERS


def _latex_text(text: str) -> str:
    pieces = []
    for is_known, run in groupby(unicodedata.normalize("NFC", _visible(text)), _pdflatex_has):
        chars = "".join(run)
        if is_known:
            pieces.append("".join(_LATEX.get(char, char) for char in chars))
        else:
            # XeLaTeX and LuaLaTeX set these. pdfLaTeX would stop, so it gets their numbers.
            codes = "".join(f"(U+{ord(char):04X})" for char in chars)
            pieces.append(rf"\ifdefined\Umathcode {chars}\else {codes}\fi{{}}")
    return re.sub(r"([-,'])(?=\1)", r"\1{}", "".join(pieces))


def _latex(table: Table, methods: str) -> str:
    arrows: dict[str | None, str] = {"higher": r" $\uparrow$", "lower": r" $\downarrow$"}
    grid = _grid(table, _latex_text, "$-$", r" {\scriptsize %s}", arrows)
    head, *body = (" & ".join(line).replace("–", "--") + r" \\" for line in grid)
    lines = [
        r"% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}.",
        r"\begin{table*}[t]",
        r"\centering",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (len(table.columns) + _has_sizes(table))}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        rf"\caption{{{_latex_text(table.caption)}}}",
        r"\end{table*}",
    ]
    return "\n".join([*lines, *(["", _latex_text(methods)] if methods else []), ""])


FORMATS = {
    "csv": Format("CSV", ".csv", _csv),
    "markdown": Format("Markdown", ".md", _markdown),
    "latex": Format("LaTeX", ".tex", _latex),
}
