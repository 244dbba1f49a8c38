"""What `calibrate` returns, when it fits a predictor and when it applies one."""

from dataclasses import dataclass

import pandas as pd
from pydantic import Field, computed_field
from typing_extensions import TypedDict

from storyeval.core.records import NotedRecord, Result
from storyeval.validation.calibration.file import Calibration
from storyeval.validation.result import Agreement


class PredictedRating(TypedDict, total=False):
    """A row of a ratings table. It has those of the first four columns that the inputs had."""

    story_id: str | None
    system: str | None
    prompt_id: str | None
    words: int | float | None
    rater: str
    criterion: str
    score: float
    kind: str
    better: str
    signature: str


@dataclass(frozen=True, slots=True)
class CurvePoint:
    """The agreement out of fold, over all criteria, of fits on this many stories or pairs."""

    labelled: int
    value: float | None
    low: float | None
    high: float | None
    n: int


class CalibrateResult(Result, NotedRecord):
    """After a fit, `ratings` and `results` are out of fold. Applying gives only `ratings`."""

    summary: str
    results: tuple[Agreement, ...] = Field(default=(), repr=False)
    baselines: tuple[Agreement, ...] = Field(default=(), repr=False)
    """What the best single input and length achieve."""
    across_criteria: tuple[Agreement, ...] = Field(default=(), repr=False)
    new_system: tuple[Agreement, ...] = Field(default=(), repr=False)
    """With texts: by fits that saw neither the story's prompt nor its system."""
    curve: tuple[CurvePoint, ...] = Field(default=(), repr=False)
    """With texts: the statistic that `method` names, against the number of labels."""
    calibration: Calibration = Field(repr=False)
    ratings: tuple[PredictedRating, ...] = Field(repr=False)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def signature(self) -> str:
        return self.calibration.signature

    @property
    def method(self) -> str | None:
        """The pooled statistic that `summary` quotes, after a fit."""
        pooled = {row.method for row in self.results if row.level == "pooled"}
        return next((method for method in ("kendall", "accuracy") if method in pooled), None)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.ratings))
