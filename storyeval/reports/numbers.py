"""Figures for a table, where those of a column share their decimals and so line up."""

import math
from collections.abc import Iterable

_MAX_DECIMALS = 6


def decimals(values: Iterable[float | None]) -> int:
    """Enough for about three digits of the largest. Counts have none."""
    known = [value for value in values if value is not None]
    largest = max(map(abs, known), default=0)
    if largest >= 100 or all(isinstance(value, int) for value in known):
        return 0
    if 0 < largest < 0.01:
        return min(1 - math.floor(math.log10(largest)), _MAX_DECIMALS)
    return 1 if largest >= 10 else 2 if largest >= 1 else 3


def fixed(value: float | None, places: int, minus: str = "−") -> str:
    return "–" if value is None else f"{value:z,.{places}f}".replace("-", minus)
