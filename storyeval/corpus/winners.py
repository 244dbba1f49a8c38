"""Which side of a vote won, from a side's letter or its system's name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from storyeval.core import InputError, listed
from storyeval.core.formatting import bare_name
from storyeval.corpus.label_cells import is_missing
from storyeval.corpus.spelling import name_key
from storyeval.formats.sheet import Sheet, as_name

_STEMS = ("", "model", "system", "story", "text", "response", "output", "option")
_SIDES = {
    **dict.fromkeys(("left", "first", *(f"{stem}a" for stem in _STEMS)), "left"),
    **dict.fromkeys(("right", "second", *(f"{stem}b" for stem in _STEMS)), "right"),
    **dict.fromkeys(("tie", "tied", "draw", "same", "equal", "both", "neither"), "tie"),
    **dict.fromkeys(("tiebothbad", "bothbad", "bothgood", "equallygood", "equallybad"), "tie"),
    **dict.fromkeys(("nopreference", "nodifference", "nowinner", "even", "either"), "tie"),
    **dict.fromkeys(("thesame", "aboutthesame", "aboutequal", "bothequal", "equally"), "tie"),
}
_NUMBER = re.compile(rf"(?:{'|'.join(_STEMS)})[ _#]*(-?[0-9]+(?:\.[0-9]+)?)")
_NUMBERED_SIDES = {1.0: "left", 2.0: "right", 0.0: "tie"}


@dataclass(frozen=True)
class Sides:
    """The two systems of each vote."""

    left: Sequence[str | None]
    right: Sequence[str | None]
    digit: str = ""
    """The digit that ends the right side's header, as in `model_2`."""

    def of(self, row: int) -> tuple[str, str]:
        return name_key(self.left[row] or ""), name_key(self.right[row] or "")


def is_winner(cell: Any, pair: tuple[str, str]) -> bool:
    return isinstance(cell, str) and (bare_name(cell) in _SIDES or name_key(cell) in pair)


def read_winners(sheet: Sheet, header: str, sides: Sides) -> list[str | None]:
    """`left`, `right`, `tie`, or None where missing."""
    cells = list(map(as_name, sheet.columns[header]))
    meanings = {cell: _SIDES.get(bare_name(cell)) for cell in set(cells)}
    numbers = {c: float(m[1]) for c in meanings if c and (m := _NUMBER.fullmatch(name_key(c)))}
    if _are_sides(numbers, sides):
        meanings |= {cell: _NUMBERED_SIDES.get(number) for cell, number in numbers.items()}
    readings = [
        (_named_side(cell, sides.of(row)), meanings[cell]) for row, cell in enumerate(cells)
    ]
    winners = [named or lettered for named, lettered in readings]
    for row, winner in enumerate(winners):
        if winner is None and cells[row] in numbers:
            used = listed(f"{number:g}" for number in sorted(set(numbers.values())))
            raise InputError(
                f"{sheet.place(row)}: the winners are numbers ({used}), which could stand for "
                "either side or a tie. Write 'left', 'right' and 'tie'; or 1, 2 and 0 for a tie, "
                "with the sides headed 'model_1' and 'model_2'."
            )
        if winner is None and not is_missing(cells[row]):
            raise InputError(
                f"{sheet.place(row)}: {str(cells[row])[:40]!r} is not a valid winner. Use 'left', "
                "'right', 'tie' or the winning system's name, or leave the cell blank if nobody "
                "judged the pair."
            )
    # Systems may be called A and B. Then the other rows must show which the letters are.
    clash = next(
        (row for row, each in enumerate(readings) if all(each) and len(set(each)) > 1), None
    )
    if clash is None:
        return winners
    has_names = any(named and not lettered for named, lettered in readings)
    has_sides = any(not named and lettered in ("left", "right") for named, lettered in readings)
    doubt = f"{sheet.place(clash)}: the winner {cells[clash]!r} could be a side or a system's name"
    if has_names and has_sides:
        raise InputError(f"{doubt}. Write the winners as 'left' and 'right'.")
    if has_sides:
        return [lettered for _, lettered in readings]
    if not has_names:
        sheet.notes.append(
            f"Warning: {doubt}, and is taken as a name. For sides, write 'left' and 'right'."
        )
    return winners


def _are_sides(numbers: Mapping[str, float], sides: Sides) -> bool:
    """Whether 1 is left and 2 right. With a 0, they may be counted from it, or mean yes and no."""
    used = set(numbers.values())
    if sides.digit == "2":
        return used <= {1, 2} or (2 in used and used <= {0, 1, 2})
    are_names = not numbers.keys().isdisjoint([*sides.left, *sides.right])
    return used == {1, 2} and not sides.digit and not are_names


def _named_side(name: str | None, pair: tuple[str, str]) -> str | None:
    key = name and name_key(name)
    if key not in pair or pair[0] == pair[1]:
        return None
    return "left" if key == pair[0] else "right"
