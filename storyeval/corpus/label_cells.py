"""Scores and ranks, however their cells spell them."""

import math
import re
from typing import Any

from storyeval.core import InputError
from storyeval.core.files import unguard_cell
from storyeval.corpus.spelling import name_key
from storyeval.formats.sheet import Sheet, is_blank

NUMBER_THEM = "Put each answer's number before it, as in '4 - Agree', or use the numbers alone."

_MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"})
_ANSWERS = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:e[+-]?[0-9]+)?")
_OUT_OF = re.compile(r" ?(?:/|out of) ?([0-9]+)$")
# As forms export a point on a scale: `4 - Good`, `4 (good)`, `4 stars`, or else `Good (4)`.
_ANCHOR = re.compile(r"(?<=[0-9])(?: ?(?:[-–—=:] |[=:(]|\. ) ?[^\W\d][^0-9]*| stars?)$")
_NUMBER_LAST = re.compile(r"[^\W\d][^0-9]*\(([+-]?[0-9]+)\)")
_SCALE_WORD = re.compile(
    r"(?:(?:strongly|somewhat|slightly|very|extremely|fairly|not at all|not) )?"
    r"(?:(?:dis)?agree|neutral|neither .*|poor|bad|fair|average|good|excellent|low|medium|high"
    r"|never|rarely|sometimes|often|always|(?:un)?likely|(?:dis)?satisfied)"
)
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}-[a-z]{3}|[a-z]{3}-[0-9]{1,2}")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:[,. '’][0-9]{3})+")

_PLAIN_SIGNS = str.maketrans("−０１２３４５６７８９．", "-0123456789.")


def is_missing(cell: Any) -> bool:
    """Blank, or one of the ways to write that. For labels only: an id may well be `NA`."""
    return is_blank(cell) or (isinstance(cell, str) and cell.strip().casefold() in _MISSING)


def is_number(cell: Any) -> bool:
    return (_parse(cell, False, True) if isinstance(cell, str) else _convert(cell)) is not None


def is_scale_word(cell: Any) -> bool:
    """A point on a scale with no number, such as `Agree`. Only the form knows what it is worth."""
    return isinstance(cell, str) and _SCALE_WORD.fullmatch(name_key(cell[:80])) is not None


def read_numbers(sheet: Sheet, header: str, *, whole: bool = False) -> list[float]:
    """A column as floats, NaN where missing. `whole` columns are counts, so 1,234 is no decimal."""
    cells = sheet.columns[header]
    texts = dict.fromkeys(cell for cell in cells if isinstance(cell, str))
    comma_is_decimal = sheet.decimal_comma or any(
        "," in text and _NUMBER.fullmatch(text.strip()) and not _GROUPED.fullmatch(text.strip())
        for text in texts
    )
    scales = {match[1] for text in texts if (match := _OUT_OF.search(name_key(text)))}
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
            f"number. {_remedy(cells[index])}"
        )
    numbers = [value for value in values if value is not None]
    if any(name_key(text) in _ANSWERS for text in texts):
        _refuse(sheet, header, [n > 0 and n != 1 for n in numbers], "among yes and no")
    for scale in scales:
        _refuse(sheet, header, [n > float(scale) for n in numbers], f"among scores out of {scale}")
    return numbers


def _remedy(cell: Any) -> str:
    if is_scale_word(cell):
        return NUMBER_THEM
    if _DATE.fullmatch(str(cell).casefold()):
        return "Spreadsheets turn a typed 4/5 into a date: type it again as 4."
    return "Write it like 4 or 3.5, or leave the cell blank if there is none."


def _refuse(sheet: Sheet, header: str, is_stray: list[bool], company: str) -> None:
    if any(is_stray):
        index = is_stray.index(True)
        raise InputError(
            f"{sheet.place(index)}: {str(sheet.columns[header][index])[:40]!r} stands {company} "
            f"in {header!r}. Put them on one scale."
        )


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
    text = name_key(unguard_cell(cell).translate(_PLAIN_SIGNS))
    text = _OUT_OF.sub("", _ANCHOR.sub("", text))
    if last := _NUMBER_LAST.fullmatch(text):
        text = last[1]
    if text in _ANSWERS:
        return _ANSWERS[text]
    if _GROUPED.fullmatch(text):
        if whole:
            return float(re.sub(r"[^0-9-]", "", text))
        if "," in text and not comma_is_decimal:
            return None
    return _convert(float(text.replace(",", "."))) if _NUMBER.fullmatch(text) else None
