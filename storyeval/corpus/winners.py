"""Which side of a vote won, from a side's letter or its system's name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from storyeval.core import InputError
from storyeval.core.wording import bare_name
from storyeval.corpus.label_cells import is_missing
from storyeval.corpus.sheet import Sheet, as_name
from storyeval.corpus.spelling import name_key

_STEMS = ("", "model", "system", "story", "text", "response", "output", "option")
_SIDES = {
    **dict.fromkeys(("left", "first", *(f"{stem}a" for stem in _STEMS)), "left"),
    **dict.fromkeys(("right", "second", *(f"{stem}b" for stem in _STEMS)), "right"),
    **dict.fromkeys(("tie", "tied", "draw", "same", "equal", "both", "neither"), "tie"),
    **dict.fromkeys(("tiebothbad", "bothbad", "bothgood"), "tie"),
}
_NUMBERED_SIDES = {
    f"{stem}{digit}": side for stem in _STEMS for digit, side in (("1", "left"), ("2", "right"))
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


def is_winner(cell: Any, pair: tuple[str, str]) -> bool:
    return isinstance(cell, str) and (bare_name(cell) in _SIDES or name_key(cell) in pair)


def read_winners(sheet: Sheet, header: str, sides: Sides) -> list[str | None]:
    """`left`, `right`, `tie`, or None where missing."""
    cells = list(map(as_name, sheet.columns[header]))
    spellings = _SIDES | _NUMBERED_SIDES if sides.numbered else _SIDES
    meanings = {cell: spellings.get(bare_name(cell)) for cell in set(cells)}
    readings = [
        (_named_side(cell, sides.of(row)), meanings[cell]) for row, cell in enumerate(cells)
    ]
    winners = [named or lettered for named, lettered in readings]
    for row, winner in enumerate(winners):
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


def _named_side(name: str | None, pair: tuple[str, str]) -> str | None:
    key = name and name_key(name)
    if key not in pair or pair[0] == pair[1]:
        return None
    return "left" if key == pair[0] else "right"
