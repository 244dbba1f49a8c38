"""What the cells of a label table mean."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

from storyeval.core import InputError
from storyeval.core.files import unguard_cell
from storyeval.core.wording import bare_name
from storyeval.corpus.sheet import Sheet, as_name, is_blank

_MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"})
_ANSWERS = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:e[+-]?[0-9]+)?")
_OUT_OF = re.compile(r" ?(?:/|out of) ?([0-9]+)$")
# As forms export a point on a scale: `4 - Good`, `4 (good)`, `4 stars`.
_ANCHOR = re.compile(r"(?<=[0-9])(?: ?(?:[-–—=:] |[=:(]|\. ) ?[^\W\d][^0-9]*| stars?)$")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:[,. '’][0-9]{3})+")

_PLAIN_SIGNS = str.maketrans("−０１２３４５６７８９．", "-0123456789.")

_SIDES = {
    **dict.fromkeys(("left", "a", "modela", "systema", "storya", "texta", "first"), "left"),
    **dict.fromkeys(("right", "b", "modelb", "systemb", "storyb", "textb", "second"), "right"),
    **dict.fromkeys(("tie", "tied", "draw", "same", "equal", "both", "neither"), "tie"),
    **dict.fromkeys(("tiebothbad", "bothbad", "bothgood"), "tie"),
}
_NUMBERED_SIDES = {
    f"{stem}{digit}": side
    for stem in ("", "model", "system", "story", "text", "response", "output")
    for digit, side in (("1", "left"), ("2", "right"))
}


@dataclass(frozen=True)
class Sides:
    """The two systems of each vote."""

    left: Sequence[str | None]
    right: Sequence[str | None]
    numbered: bool = False
    """Their headers end in 1 and 2. Otherwise a winner of 1 could mean either side."""

    def of(self, row: int) -> tuple[str, str]:
        return name_key(self.left[row] or ""), name_key(self.right[row] or "")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def is_missing(cell: Any) -> bool:
    """Blank, or one of the ways to write that. For labels only: an id may well be `NA`."""
    return is_blank(cell) or (isinstance(cell, str) and cell.strip().casefold() in _MISSING)


def read_names(cells: Sequence[Any]) -> list[str | None]:
    names = map(as_name, cells)
    return [name and unguard_cell(name) for name in names]


def is_number(cell: Any) -> bool:
    return (_parse(cell, False, True) if isinstance(cell, str) else _convert(cell)) is not None


def is_winner(cell: Any, pair: tuple[str, str]) -> bool:
    return isinstance(cell, str) and (bare_name(cell) in _SIDES or name_key(cell) in pair)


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
            "number. Write it like 4 or 3.5, or leave the cell blank if there is none."
        )
    numbers = [value for value in values if value is not None]
    if any(name_key(text) in _ANSWERS for text in texts):
        _refuse(sheet, header, [n > 0 and n != 1 for n in numbers], "among yes and no")
    for scale in scales:
        _refuse(sheet, header, [n > float(scale) for n in numbers], f"among scores out of {scale}")
    return numbers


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
    if text in _ANSWERS:
        return _ANSWERS[text]
    if _GROUPED.fullmatch(text):
        if whole:
            return float(re.sub(r"[^0-9-]", "", text))
        if "," in text and not comma_is_decimal:
            return None
    return _convert(float(text.replace(",", "."))) if _NUMBER.fullmatch(text) else None


def read_winners(sheet: Sheet, header: str, sides: Sides) -> list[str | None]:
    """`left`, `right`, `tie`, or None where missing, from a side's letter or its system's name."""
    names = read_names(sheet.columns[header])
    spellings = _SIDES | _NUMBERED_SIDES if sides.numbered else _SIDES
    meanings = {name: spellings.get(bare_name(name)) for name in set(names)}
    by_name = [_named_side(name, sides.of(row)) for row, name in enumerate(names)]
    # Systems may be called A and B. If every winner is one of its row's systems, they are names.
    are_names = all(
        side or meanings[name] == "tie" or is_missing(name)
        for name, side in zip(names, by_name, strict=True)
    )
    winners = []
    for row, (name, side) in enumerate(zip(names, by_name, strict=True)):
        winners.append((side or meanings[name]) if are_names else (meanings[name] or side))
        if winners[-1] is None and not is_missing(name):
            raise InputError(
                f"{sheet.place(row)}: {str(name)[:40]!r} is not a valid winner. Use 'left', "
                "'right', 'tie' or the winning system's name, or leave the cell blank if nobody "
                "judged the pair."
            )
    return winners


def _named_side(name: str | None, pair: tuple[str, str]) -> str | None:
    key = name and name_key(name)
    if key not in pair or pair[0] == pair[1]:
        return None
    return "left" if key == pair[0] else "right"


def unify_spellings(*columns: list[str | None]) -> list[list[str]]:
    """Give names that differ only in case or spacing their commonest spelling, and list them."""
    spellings: dict[str, list[str]] = defaultdict(list)
    for name, _ in Counter(filter(None, chain(*columns))).most_common():
        spellings[name_key(name)].append(name)
    merged = [alike for alike in spellings.values() if len(alike) > 1]
    usual: dict[str | None, str] = {name: alike[0] for alike in merged for name in alike}
    for column in columns:
        column[:] = [usual.get(name, name) for name in column]
    return merged
