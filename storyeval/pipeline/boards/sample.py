"""The labels of one board, and how they are resampled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from storyeval.core import InputError
from storyeval.stats.arrays import Floats
from storyeval.stats.resampling import FEWEST_UNITS, draw_weights, number_units

UNIT_COLUMNS = {"prompts": "prompt_id", "raters": "rater", "items": "item"}


@dataclass(frozen=True)
class Resampling:
    unit: str = "prompts"
    count: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        if self.count < 100 and self.count != 0:
            raise InputError("Intervals need at least 100 resamples. Give more, or 0 for none.")

    def for_prompts(self, rows: pd.DataFrame) -> "Resampling":
        """Prompts if the rows have enough of them, and otherwise items."""
        enough = "prompt_id" in rows and rows["prompt_id"].nunique() >= FEWEST_UNITS
        return replace(self, unit="prompts" if enough else "items")

    def draw(self, frames: Sequence[pd.DataFrame]) -> tuple[list[pd.DataFrame], Floats]:
        """The frames with a `unit` number that they share, and the weights of each resample.

        A row with no prompt is resampled with its `item`: its story, pair or ranking.
        """
        column = UNIT_COLUMNS[self.unit]
        labels = pd.concat(
            [rows.get(column, pd.Series(None, rows.index, dtype=object)) for rows in frames]
        )
        codes = pd.factorize(labels, sort=True)[0]
        if (codes < 0).any():
            items = pd.factorize(pd.concat([rows["item"] for rows in frames]), sort=True)[0]
            codes = np.where(codes < 0, codes.max() + 1 + items, codes)
        units = number_units(codes, self.seed)
        parts = np.split(units, np.cumsum([len(rows) for rows in frames])[:-1])
        numbered = [rows.assign(unit=part) for rows, part in zip(frames, parts, strict=True)]
        return numbered, draw_weights(int(units.max()) + 1, self.count, self.seed)


@dataclass(frozen=True)
class Heading:
    """What a board is about, apart from its numbers."""

    criterion: str
    resampling: Resampling
    group: int | None = None
    metric: bool = False
    failures: Mapping[str, int] = field(default_factory=dict)
    """The labels of each system that were left out as failures."""
