"""What the cells of a label table mean."""

import math
import re
from collections.abc import Sequence
from typing import Any

from storyeval.core import InputError
from storyeval.core.files import unguard_cell
from storyeval.corpus.sheet import Sheet, as_name, header_key, is_blank

_MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"})
_ANSWERS = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}
_NUMBER = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[+-]?[0-9]+)?")
_OUT_OF = re.compile(r" ?(?:/|out of) ?([0-9]+)$")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:[,. '’][0-9]{3})+")

_PLAIN_SIGNS = str.maketrans("−０１２３４５６７８９．", "-0123456789.")

_SIDES = {
    **dict.fromkeys(("left", "a", "modela", "systema", "storya", "texta", "first"), "left"),
    **dict.fromkeys(("right", "b", "modelb", "systemb", "storyb", "textb", "second"), "right"),
    **dict.fromkeys(("tie", "tied", "draw", "same", "equal", "both", "neither"), "tie"),
    **dict.fromkeys(("tiebothbad", "bothbad", "bothgood"), "tie"),
}


def is_missing(cell: Any) -> bool:
    """Blank, or one of the ways to write that. For labels only: an id may well be `NA`."""
    return is_blank(cell) or (isinstance(cell, str) and cell.strip().casefold() in _MISSING)


def read_names(cells: Sequence[Any]) -> list[str | None]:
    names = map(as_name, cells)
    return [name and unguard_cell(name) for name in names]


def read_numbers(sheet: Sheet, header: str, *, whole: bool = False) -> list[float]:
    """A column as floats, NaN where missing. `whole` columns are counts, so 1,234 is no decimal."""
    cells = sheet.columns[header]
    texts = dict.fromkeys(cell for cell in cells if isinstance(cell, str))
    comma_is_decimal = sheet.decimal_comma or any(
        "," in text and _NUMBER.fullmatch(text.strip()) and not _GROUPED.fullmatch(text.strip())
        for text in texts
    )
    scales = {match[1] for text in texts if (match := _OUT_OF.search(text.strip()))}
    if len(scales) > 1:
        raise InputError(
            f"{sheet.name}: {header!r} mixes scores out of {' and '.join(sorted(scales))}. "
            "Put them on one scale."
        )
    parsed = {text: _parse(text, whole, comma_is_decimal) for text in texts}
    values = [parsed[cell] if isinstance(cell, str) else _convert(cell) for cell in cells]
    if None in values:
        index = values.index(None)
        raise InputError(
            f"{sheet.place(index)}: {str(cells[index])[:40]!r} in {header!r} is not a clear "
            "number. Write it like 4 or 3.5, or leave the cell blank if there is none."
        )
    return [value for value in values if value is not None]


def _convert(cell: Any) -> float | None:
    if is_blank(cell):
        return math.nan
    try:
        value = float(cell)
    except (TypeError, ValueError, OverflowError):
        return None
    return value if math.isfinite(value) else None


def _parse(cell: str, whole: bool, comma_is_decimal: bool) -> float | None:
    if is_missing(cell):
        return math.nan
    text = unguard_cell(cell).translate(_PLAIN_SIGNS).casefold()
    text = " ".join(text.split())
    text = _OUT_OF.sub("", text)
    if text in _ANSWERS:
        return _ANSWERS[text]
    if _GROUPED.fullmatch(text):
        if whole:
            return float(re.sub(r"[^0-9-]", "", text))
        if "," in text and not comma_is_decimal:
            return None
    return _convert(float(text.replace(",", "."))) if _NUMBER.fullmatch(text) else None


def read_winners(sheet: Sheet, header: str, sides: Sequence[tuple[Any, Any]]) -> list[str | None]:
    """`left`, `right`, `tie`, or None where missing, from a side's letter or its system's name."""
    names = read_names(sheet.columns[header])
    meanings = {name: _SIDES.get(header_key(name)) for name in set(names)}
    pairs = list(zip(names, sides, strict=True))
    # Systems may be called A and B. If every winner is one of its row's systems, they are names.
    by_name = all(
        name in pair or meanings[name] == "tie" or is_missing(name) for name, pair in pairs
    )
    winners: list[str | None] = []
    for index, (name, pair) in enumerate(pairs):
        if name in pair and pair[0] != pair[1] and (by_name or meanings[name] is None):
            winners.append("left" if name == pair[0] else "right")
        elif meanings[name] is not None or is_missing(name):
            winners.append(meanings[name])
        else:
            winners.append(_named_side(str(name), pair, sheet.place(index)))
    return winners


def _named_side(name: str, pair: tuple[Any, Any], place: str) -> str:
    left, right = (str(side).casefold() == name.casefold() for side in pair)
    if left == right:
        raise InputError(
            f"{place}: {name[:40]!r} is not a valid winner. Use 'left', 'right', 'tie' or the "
            "winning system's name, or leave the cell blank if nobody judged the pair."
        )
    return "left" if left else "right"
