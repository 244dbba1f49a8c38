"""What `calibrate` returns, when it fits a predictor and when it applies one."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from storyeval.core import Failure, Result
from storyeval.core.result import as_document
from storyeval.validation.calibration.file import Calibration
from storyeval.validation.result import Agreement


@dataclass(frozen=True)
class CalibrateResult(Result):
    """`ratings` are the predictor's scores as a ratings table. After a fit they are out of fold,
    as are `results`, which `baselines` sets beside the best single input and length."""

    summary: str
    calibration: Calibration = field(repr=False)
    ratings: tuple[dict[str, Any], ...] = field(repr=False)
    method: str | None = None
    """The pooled figure that `summary` quotes, after a fit."""
    results: tuple[Agreement, ...] = field(default=(), repr=False)
    baselines: tuple[Agreement, ...] = field(default=(), repr=False)
    across_criteria: tuple[Agreement, ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = field(default=(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "signature": self.calibration.signature,
            "summary": self.summary,
            "results": as_document(self.results),
            "baselines": as_document(self.baselines),
            "across_criteria": as_document(self.across_criteria),
            "calibration": self.calibration.model_dump(mode="json"),
            "ratings": [dict(row) for row in self.ratings],
            "notes": list(self.notes),
            "failures": as_document(self.failures),
            "pending": 0,
        }

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.ratings))
