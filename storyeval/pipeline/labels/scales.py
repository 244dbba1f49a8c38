"""Rating scales. A score outside its scale is a failed reply stored as a number."""

import math
import re
from typing import NamedTuple

import pandas as pd

from storyeval.core import Failure, InputError

_NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
_RANGE = re.compile(rf"{_NUMBER}(?:-|–|\.\.|:|,|to){_NUMBER}")
_USUAL_TOPS = (1, 5, 7, 10, 20, 100)


class Scale(NamedTuple):
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:g}-{self.high:g}"


def parse_scale(scale: str | tuple[float, float] | None) -> Scale | None:
    if scale is None:
        return None
    match = _RANGE.fullmatch(scale if isinstance(scale, str) else "{}:{}".format(*scale))
    if match is None or float(match[1]) >= float(match[2]):
        raise InputError(f"{scale!r} is not a scale. Give the lowest and highest score, as in 1-5.")
    return Scale(float(match[1]), float(match[2]))


def implied_scale(scores: pd.Series) -> Scale:
    """The usual scale that holds people's scores: a small sample need not use both its ends."""
    least, most = scores.min(), scores.max()
    high = next((top for top in _USUAL_TOPS if most <= top), math.ceil(most))
    return Scale(min(math.floor(least), 1 if high > 1 else 0), high)


def off_scale(rows: pd.DataFrame, scale: Scale, stage: str) -> tuple[pd.Series, list[Failure]]:
    """Which ratings lie outside the scale, and a failure for each."""
    outside = ~rows["score"].between(*scale)
    bad = rows[outside]
    raters = bad["rater"].fillna("a rater") if "rater" in bad else ["a rater"] * len(bad)
    cells = zip(bad["story_id"], raters, bad["score"], bad["criterion"], strict=True)
    return outside, [
        Failure(story, stage, f"{rater} gave {score:g} for {criterion}, outside the scale {scale}")
        for story, rater, score, criterion in cells
    ]
