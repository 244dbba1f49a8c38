"""What a board is about, and the sets of systems that get a board each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from storyeval.stats.arrays import Ints
from storyeval.stats.resampling import Resampling


@dataclass(frozen=True)
class Heading:
    criterion: str
    resampling: Resampling
    group: int | None = None
    metric: bool = False
    failures: Mapping[str, int] = field(default_factory=dict)
    """The labels of each system that were left out as failures."""
    scale: tuple[float, float] | None = None
    """Of ratings. No interval passes its ends."""


def groups_of(
    rows: pd.DataFrame, groups: Ints, heading: Heading
) -> Iterator[tuple[pd.DataFrame, Heading]]:
    if not groups.any():
        yield rows, heading
        return
    for number in range(groups.max() + 1):
        yield rows[groups == number], replace(heading, group=number + 1)
