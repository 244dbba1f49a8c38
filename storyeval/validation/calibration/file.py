"""The calibration file: plain JSON, from which a prediction can be worked out by hand."""

import json
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from storyeval.core import InputError
from storyeval.core.format_versions import check_format
from storyeval.stats.predictor import Predictor

FORMAT = "storyeval-calibration"
VERSION = 1


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class PredictorInput(_Strict):
    """A judge or metric, which is clipped to `low` and `high`, standardised and weighted."""

    name: str
    weight: float
    centre: float
    spread: float = Field(gt=0)
    low: float
    high: float


class Formula(_Strict):
    criterion: str
    scale: tuple[float, float] | None
    """People's scale, if they gave ratings. Predictions are clipped to it."""
    intercept: float
    penalty: float
    inputs: tuple[PredictorInput, ...] = Field(min_length=1)

    @property
    def predictor(self) -> Predictor:
        low, high, centre, spread, weight = np.array(
            [(each.low, each.high, each.centre, each.spread, each.weight) for each in self.inputs]
        ).T
        return Predictor(low, high, centre, spread, weight, self.intercept, self.penalty)


class Calibration(_Strict):
    format: str = FORMAT
    format_version: int = VERSION
    name: str
    signature: str
    criteria: tuple[Formula, ...] = Field(min_length=1)


def formula_of(
    criterion: str, scale: tuple[float, float] | None, names: list[str], fit: Predictor
) -> Formula:
    columns = zip(names, fit.weight, fit.centre, fit.spread, fit.low, fit.high, strict=True)
    inputs = tuple(
        PredictorInput(**dict(zip(PredictorInput.model_fields, row, strict=True)))
        for row in columns
    )
    return Formula(
        criterion=criterion,
        scale=scale,
        intercept=fit.intercept,
        penalty=fit.penalty,
        inputs=inputs,
    )


def read_calibration(path: Path) -> Calibration:
    remedy = "Make one with `storyeval calibrate --out FILE`."
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}). {remedy}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not JSON. {remedy}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a calibration file. {remedy}")
    check_format(document.get("format_version"), VERSION, path)
    try:
        return Calibration.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{path}, at {place}: {first['msg'].lower()}. {remedy}") from None
