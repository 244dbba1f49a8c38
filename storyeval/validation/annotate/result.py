"""What `annotate` returns."""

from pathlib import Path

import pandas as pd
from pydantic import Field

from storyeval.core.records import NotedRecord, Result


class AnnotateResult(Result, NotedRecord):
    page: Path
    pairwise: bool
    criteria: tuple[str, ...]
    items: tuple[tuple[str, ...], ...] = Field(repr=False)
    """The id of each story to rate, or the two ids of each pair."""

    def to_frame(self) -> pd.DataFrame:
        columns = ["left_id", "right_id"] if self.pairwise else ["story_id"]
        return pd.DataFrame(list(self.items), columns=columns)
