"""Rating stories with a fitted predictor."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from storyeval.core import Failure, InputError, LabelTable, Note, counted, listed
from storyeval.labels.join import JudgeLabels, join
from storyeval.labels.judge_tables import check_judge_scales, name_judges
from storyeval.labels.matching import STORY_KEY, HumanLabels, match_stories
from storyeval.labels.scales import Scale
from storyeval.stats.arrays import Floats
from storyeval.validation.calibration.file import Calibration, Formula
from storyeval.validation.calibration.result import CalibrateResult, PredictedRating

_TOO_FEW_INPUTS = "it lacks the judges or metrics that carry most of the weight"


def rate_stories(
    calibration: Calibration, tables: Sequence[LabelTable], fitted: list[str], stated: Scale | None
) -> CalibrateResult:
    """`fitted` has all the saved criteria, since a column named after any of them is a judge's."""
    notes = [note for table in tables for note in table.notes]
    failures = [failure for table in tables for failure in table.failures]
    stories = HumanLabels(False, _all_stories(tables), pd.DataFrame())
    scales = {each.criterion: Scale(*each.scale) for each in calibration.criteria if each.scale}
    scales = dict.fromkeys(fitted, stated) if stated else scales
    judges: list[JudgeLabels] = []
    for table in name_judges(tables, fitted, notes):
        table, failed = check_judge_scales(
            table, scales, stated=bool(stated), stage="calibrate", notes=notes
        )
        judges += join(table, stories)
        failures += failed
    ratings: list[PredictedRating] = []
    partial = 0
    for formula in calibration.criteria:
        inputs = _inputs(formula, judges)
        scores = formula.predictor.predict(inputs)
        partial += int((np.isnan(inputs).any(axis=1) & ~np.isnan(scores)).sum())
        ratings += rating_rows(stories.items, scores, calibration.name, formula)
        failures += [
            Failure(story, "calibrate", f"no score for {formula.criterion}: {_TOO_FEW_INPUTS}")
            for story in stories.items["story_id"][np.isnan(scores)]
        ]
    if partial:
        text = f"{counted(partial, 'rating')} lacked some input, which then counts for nothing."
        notes.append(Note.info("missing_inputs", text))
    criteria = listed(each.criterion for each in calibration.criteria)
    summary = f"{calibration.name} gave {counted(len(ratings), 'rating')} on {criteria}."
    return CalibrateResult(
        summary=summary,
        calibration=calibration,
        ratings=tuple(ratings),
        notes=tuple(notes),
        failures=tuple(failures),
    )


def rating_rows(
    stories: pd.DataFrame, scores: Floats, name: str, formula: Formula
) -> list[PredictedRating]:
    clipped = np.clip(scores, *formula.scale) if formula.scale else scores
    rows = stories.filter([*STORY_KEY, "words"]).assign(
        rater=name, criterion=formula.criterion, score=clipped, kind="judge"
    )
    rows = rows.dropna(subset="score").astype(object)
    records: list[PredictedRating] = rows.where(rows.notna(), None).to_dict("records")
    return records


def _all_stories(tables: Sequence[LabelTable]) -> pd.DataFrame:
    stories = tables[0].frame.filter(STORY_KEY).drop_duplicates()
    for table in tables[1:]:
        more = table.frame.filter(STORY_KEY).drop_duplicates()
        stories = pd.concat([stories, more[match_stories(stories, more, table.source) < 0]])
    return stories.reset_index(drop=True)


def _inputs(formula: Formula, judges: Sequence[JudgeLabels]) -> Floats:
    given = {j.name: values for j in judges if (values := j.on(formula.criterion)) is not None}
    if absent := [each.name for each in formula.inputs if each.name not in given]:
        raise InputError(
            f"The calibration needs {listed(absent)} on {formula.criterion}, and the tables have "
            f"{listed(given) or 'nothing'}. Give every table that it was fitted on."
        )
    return np.column_stack([given[each.name] for each in formula.inputs])
