"""Rating stories with a saved predictor."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from storyeval.core import Failure, InputError, LabelTable, counted, files, listed
from storyeval.corpus.sources import Source
from storyeval.labels.join import Judge, join
from storyeval.labels.judge_tables import name_judges, on_scale
from storyeval.labels.matching import STORY_KEY, People, match_stories
from storyeval.labels.prepare import Labels, prepare_all, several
from storyeval.labels.scales import Scale, parse_scale
from storyeval.labels.select import as_spelt_in, without_systems
from storyeval.pipeline.calibration.file import Calibration, Formula, read_calibration
from storyeval.pipeline.calibration.guards import check_outputs, ratings_only
from storyeval.pipeline.calibration.result import CalibrateResult
from storyeval.stats.arrays import Floats

_TOO_FEW_INPUTS = "it lacks the judges or metrics that carry most of the weight"


def apply_calibration(
    path: Path,
    judge: Labels,
    *,
    out: Path | None = None,
    name: str | None = None,
    stories: Source | None = None,
    columns: Mapping[str, str] | None = None,
    criteria: Sequence[str] = (),
    exclude_systems: Sequence[str] = (),
    scale: str | tuple[float, float] | None = None,
) -> CalibrateResult:
    """Rate the stories in `judge` with the predictor at `path`, and save the ratings to `out`."""
    check_outputs([path, judge, stories], table=out)
    saved = read_calibration(path)
    wanted = as_spelt_in([each.criterion for each in saved.criteria], criteria, "criterion")
    formulas = tuple(each for each in saved.criteria if each.criterion in wanted or not wanted)
    tables = ratings_only(prepare_all(several(judge), stories, columns))
    result = _rate(
        saved.model_copy(update={"criteria": formulas, "name": name or saved.name}),
        without_systems(tables, exclude_systems),
        [each.criterion for each in saved.criteria],
        parse_scale(scale),
    )
    if out and result.ratings:
        files.write_table(out, result.ratings)
    return result


def _rate(
    calibration: Calibration, tables: Sequence[LabelTable], fitted: list[str], stated: Scale | None
) -> CalibrateResult:
    """A column is a judge's if it is named after any of the `fitted` criteria, wanted or not."""
    notes = [note for table in tables for note in table.notes]
    failures = [failure for table in tables for failure in table.failures]
    stories = People(False, _all_stories(tables), pd.DataFrame())
    scales = {each.criterion: Scale(*each.scale) for each in calibration.criteria if each.scale}
    scales = dict.fromkeys(fitted, stated) if stated else scales
    judges: list[Judge] = []
    for table in name_judges(tables, fitted, notes):
        table, failed = on_scale(table, scales, stated=bool(stated), stage="calibrate", notes=notes)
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
            Failure(story, "calibrate", f"no score for {formula.criterion}: {_TOO_FEW_INPUTS}")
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
    stories = tables[0].frame.filter(STORY_KEY).drop_duplicates()
    for table in tables[1:]:
        more = table.frame.filter(STORY_KEY).drop_duplicates()
        stories = pd.concat([stories, more[match_stories(stories, more, table.source) < 0]])
    return stories.reset_index(drop=True)


def _inputs(formula: Formula, judges: Sequence[Judge]) -> Floats:
    given = {j.name: values for j in judges if (values := j.on(formula.criterion)) is not None}
    if absent := [each.name for each in formula.inputs if each.name not in given]:
        raise InputError(
            f"The calibration needs {listed(absent)} on {formula.criterion}, and the tables have "
            f"{listed(given) or 'nothing'}. Give every table that it was fitted on."
        )
    return np.column_stack([given[each.name] for each in formula.inputs])
