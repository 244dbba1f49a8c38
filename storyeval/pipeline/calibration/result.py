"""What `calibrate` returns, when it fits a predictor and when it applies one."""

from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from storyeval.core import Failure, Result
from storyeval.pipeline.agreement.result import Agreement
from storyeval.pipeline.calibration.file import Calibration


@dataclass(frozen=True)
class CalibrateResult(Result):
    """`ratings` are the predictor's scores as a ratings table. After a fit they are out of fold,
    as are `results`, which `baselines` sets beside the best single input and length."""

    summary: str
    calibration: Calibration = field(repr=False)
    ratings: tuple[dict[str, Any], ...] = field(repr=False)
    results: tuple[Agreement, ...] = field(default=(), repr=False)
    baselines: tuple[Agreement, ...] = field(default=(), repr=False)
    across_criteria: tuple[Agreement, ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = field(default=(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "signature": self.calibration.signature,
            "summary": self.summary,
            "results": [asdict(row) for row in self.results],
            "baselines": [asdict(row) for row in self.baselines],
            "across_criteria": [asdict(row) for row in self.across_criteria],
            "calibration": self.calibration.model_dump(mode="json"),
            "ratings": [dict(row) for row in self.ratings],
            "notes": list(self.notes),
            "failures": [failure.to_dict() for failure in self.failures],
            "pending": 0,
        }

    def to_frame(self) -> pd.DataFrame:
        """The ratings, which `rank` and `validate` take as they are."""
        return pd.DataFrame(list(self.ratings))
