"""Rating stories with a saved predictor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from storyeval.core import Failure, InputError, LabelTable, counted, listed
from storyeval.pipeline.calibration.file import Calibration, Formula
from storyeval.pipeline.calibration.result import CalibrateResult
from storyeval.pipeline.labels.joining import Judge, join
from storyeval.pipeline.labels.judges import name_judges, on_scale
from storyeval.pipeline.labels.matching import STORY_KEY, match_stories
from storyeval.pipeline.labels.people import People
from storyeval.pipeline.labels.scales import Scale
from storyeval.stats.arrays import Floats

TOO_FEW_INPUTS = "it lacks the judges or metrics that carry most of the weight"


def applied(calibration: Calibration, tables: Sequence[LabelTable]) -> CalibrateResult:
    notes = [note for table in tables for note in table.notes]
    failures = [failure for table in tables for failure in table.failures]
    stories = People(False, _all_stories(tables), pd.DataFrame())
    scales = {each.criterion: Scale(*each.scale) for each in calibration.criteria if each.scale}
    judges: list[Judge] = []
    for table in name_judges(tables, [each.criterion for each in calibration.criteria], notes):
        table, failed = on_scale(table, scales, stated=False, stage="calibrate", notes=notes)
        judges += join(table, stories)
        failures += failed
    ratings: list[dict[str, Any]] = []
    partial = 0
    for formula in calibration.criteria:
        inputs = _inputs(formula, judges)
        scores = formula.predictor.predict(inputs)
        partial += int((np.isnan(inputs).any(axis=1) & ~np.isnan(scores)).sum())
        ratings += rating_rows(stories.items, scores, calibration.name, formula)
        failures += [
            Failure(story, "calibrate", f"no score for {formula.criterion}: {TOO_FEW_INPUTS}")
            for story in stories.items["story_id"][np.isnan(scores)]
        ]
    if partial:
        notes.append(
            f"{counted(partial, 'rating')} lacked some input, which then counts for nothing."
        )
    criteria = listed(each.criterion for each in calibration.criteria)
    summary = f"{calibration.name} gave {counted(len(ratings), 'rating')} on {criteria}."
    return CalibrateResult(
        summary, calibration, tuple(ratings), notes=tuple(notes), failures=tuple(failures)
    )


def rating_rows(
    stories: pd.DataFrame, scores: Floats, name: str, formula: Formula
) -> list[dict[str, Any]]:
    held = np.clip(scores, *formula.scale) if formula.scale else scores
    rows = stories.filter([*STORY_KEY, "words"]).assign(
        rater=name, criterion=formula.criterion, score=held, kind="judge"
    )
    rows = rows.dropna(subset="score").astype(object)
    records: list[dict[str, Any]] = rows.where(rows.notna(), None).to_dict("records")
    return records


def _all_stories(tables: Sequence[LabelTable]) -> pd.DataFrame:
    first, *others = (table.frame.filter(STORY_KEY).drop_duplicates() for table in tables)
    for more in others:
        first = pd.concat([first, more[match_stories(first, more) < 0]])
    return first.reset_index(drop=True)


def _inputs(formula: Formula, judges: Sequence[Judge]) -> Floats:
    given = {j.name: values for j in judges if (values := j.on(formula.criterion)) is not None}
    if absent := [each.name for each in formula.inputs if each.name not in given]:
        raise InputError(
            f"The calibration needs {listed(absent)} on {formula.criterion}, and the tables have "
            f"{listed(given) or 'nothing'}. Give every table that it was fitted on."
        )
    return np.column_stack([given[each.name] for each in formula.inputs])
