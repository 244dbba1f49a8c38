"""`calibrate`: combine judges and metrics into one predictor of people's scores.

Rating stories with a saved predictor.

What fitting and applying both refuse before any work.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from storyeval.core import (
    Failure,
    InputError,
    LabelTable,
    Progress,
    Signature,
    counted,
    files,
    listed,
    silent,
)
from storyeval.core.version import __version__
from storyeval.corpus.sources import Source
from storyeval.labels.join import JudgeLabels, join
from storyeval.labels.joined import JoinedLabels, join_labels
from storyeval.labels.judge_tables import name_judges, on_scale
from storyeval.labels.matching import STORY_KEY, HumanLabels, match_stories
from storyeval.labels.prepare import Labels, as_sources, prepare_all
from storyeval.labels.scales import Scale, parse_scale
from storyeval.labels.select import as_spelt_in, without_systems
from storyeval.stats.arrays import Floats
from storyeval.stats.correlation import kendall
from storyeval.stats.measure import mean_of
from storyeval.stats.predictor import MAX_FOLDS, TrainingSet
from storyeval.stats.resampling import Resampling
from storyeval.validation import agreement
from storyeval.validation.agreement import Figures, Paired
from storyeval.validation.calibration.file import Calibration, Formula, formula_of, read_calibration
from storyeval.validation.calibration.result import CalibrateResult
from storyeval.validation.human import HumanRatings, panels_of


def check_outputs(
    sources: Sequence[Any], *, predictor: Path | None = None, table: Path | None = None
) -> None:
    read = [
        Path(p) for each in sources for p in as_sources(each) if isinstance(p, str | os.PathLike)
    ]
    if predictor and table and predictor.resolve() == table.resolve():
        raise InputError(f"--out and --predictions are both {table}. Give each its own file.")
    for path, check in ((predictor, files.check_writable), (table, files.check_table_path)):
        if path:
            files.refuse_overwrite(path, read)
            check(path)


def ratings_only(tables: list[LabelTable]) -> list[LabelTable]:
    if not tables:
        raise InputError("A predictor needs inputs. Give --judge, a table of judges or metrics.")
    for table in tables:
        if table.kind != "ratings":
            raise InputError(
                f"{table.source} holds {table.kind}, and a predictor's inputs are scores of "
                "single stories. Give tables from `score` or `judge --rubric`."
            )
    return tables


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
    tables = ratings_only(prepare_all(as_sources(judge), stories, columns))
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
    stories = HumanLabels(False, _all_stories(tables), pd.DataFrame())
    scales = {each.criterion: Scale(*each.scale) for each in calibration.criteria if each.scale}
    scales = dict.fromkeys(fitted, stated) if stated else scales
    judges: list[JudgeLabels] = []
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


def _inputs(formula: Formula, judges: Sequence[JudgeLabels]) -> Floats:
    given = {j.name: values for j in judges if (values := j.on(formula.criterion)) is not None}
    if absent := [each.name for each in formula.inputs if each.name not in given]:
        raise InputError(
            f"The calibration needs {listed(absent)} on {formula.criterion}, and the tables have "
            f"{listed(given) or 'nothing'}. Give every table that it was fitted on."
        )
    return np.column_stack([given[each.name] for each in formula.inputs])


_MIN_EXAMPLES = 20


@dataclass(frozen=True, eq=False)
class _Fit:
    formula: Formula
    held_out: Paired


def calibrate(
    human: Labels,
    judge: Labels,
    *,
    out: Path | None = None,
    predictions: Path | None = None,
    name: str | None = None,
    stories: Source | None = None,
    columns: Mapping[str, str] | None = None,
    criteria: Sequence[str] = (),
    exclude_systems: Sequence[str] = (),
    scale: str | tuple[float, float] | None = None,
    resamples: int = 1000,
    seed: int = 0,
    progress: Progress = silent,
) -> CalibrateResult:
    """Fit a predictor of `human` from the ratings in `judge`, and save it to `out`.

    Its agreement with people is measured on prompts that each fit did not see, and those
    ratings go to `predictions`. The other arguments are `validate`'s.
    """
    name = name or "calibrated"
    check_outputs([human, judge, stories], predictor=out, table=predictions)
    people, *tables = prepare_all([human, *as_sources(judge)], stories, columns)
    if predictions and people.kind != "ratings":
        raise InputError(
            f"{people.source} holds {people.kind}, so the fit predicts winners and not ratings. "
            "Leave out --predictions; --apply gives ratings."
        )
    joined = join_labels(
        people,
        ratings_only(tables),
        stage="calibrate",
        scale=parse_scale(scale),
        criteria=criteria,
        exclude_systems=exclude_systems,
    )
    if name in ("length", *(each.name for each in joined.judges)):
        raise InputError(f"An input or baseline is named {name!r} already. Give another --name.")
    panels = panels_of(joined.people, joined.scales, Resampling("prompts", resamples, seed))
    notes, fits = [*joined.notes, *joined.join_notes], []
    for done, panel in enumerate(panels, start=1):
        if fit := _fit(panel, joined.judges, seed):
            fits.append(fit)
        else:
            notes.append(f"Not fitted: {panel.criterion} has under {_MIN_EXAMPLES} labelled items.")
        progress("calibrate", done, len(panels))
    if not fits:
        raise InputError(
            f"{people.source}: a predictor needs {_MIN_EXAMPLES} items that both people and "
            "the judges labelled. Label more."
        )
    if not panels[0].by_prompt:
        notes.append(
            "Warning: with so few prompts the folds split items, and say nothing of other prompts."
        )
    signature = Signature.of(
        "calibrate",
        1,
        storyeval=__version__,
        model="ridge",
        folds=MAX_FOLDS,
        by="prompt" if panels[0].by_prompt else "item",
        without=",".join(exclude_systems) or None,
        seed=seed,
    )
    calibration = Calibration(
        name=name, signature=str(signature), criteria=tuple(fit.formula for fit in fits)
    )
    result = _measured(calibration, fits, joined, notes)
    if out:
        files.write_json(out, calibration.model_dump(mode="json"))
    if predictions:
        files.write_table(predictions, result.ratings)
    return result


def _measured(
    calibration: Calibration, fits: Sequence[_Fit], joined: JoinedLabels, notes: Sequence[str]
) -> CalibrateResult:
    name, stories = calibration.name, joined.people.items
    figures = {name: {fit.formula.criterion: fit.held_out.figures for fit in fits}}
    baselines = _baselines([fit.held_out for fit in fits], joined.judges)
    method = "accuracy" if joined.people.are_pairs else "kendall"
    rated = [] if joined.people.are_pairs else fits
    return CalibrateResult(
        summary=_summary(method, figures[name], baselines),
        calibration=calibration,
        ratings=tuple(
            row
            for fit in rated
            for row in rating_rows(stories, fit.held_out.values, name, fit.formula)
        ),
        method=method,
        results=tuple(agreement.named_rows(figures)),
        baselines=tuple(agreement.named_rows(baselines)),
        across_criteria=tuple(
            row
            for each, found in (figures | baselines).items()
            for row in agreement.mean_rows(each, list(found.values()))
        ),
        notes=tuple(notes),
        failures=joined.failures,
    )


def _fit(panel: HumanRatings, judges: Sequence[JudgeLabels], seed: int) -> _Fit | None:
    inputs = {
        j.name: scores for j in judges if (scores := j.scores_on(panel.criterion)) is not None
    }
    if not inputs:
        return None
    examples = TrainingSet(np.column_stack(list(inputs.values())), panel.mean, judges[0].sides)
    usable = examples.usable
    if usable.sum() < _MIN_EXAMPLES or panel.sample[usable].units < 2:
        return None
    formula = formula_of(panel.criterion, panel.scale, list(inputs), examples.fit(usable))
    predictions = examples.out_of_fold(usable, panel.sample.unit, seed)
    held = np.clip(predictions, *panel.scale) if panel.scale else predictions
    return _Fit(formula, Paired(panel, held, on_scale=not panel.are_pairs))


def _baselines(
    held_out: Sequence[Paired], judges: Sequence[JudgeLabels]
) -> dict[str, dict[str, Figures]]:
    """The best single input over all criteria, and length, on the items that were predicted."""

    def beside(each: Paired, values: Floats | None) -> Paired:
        return Paired(
            each.panel, np.where(each.shared, np.nan if values is None else values, np.nan)
        )

    def size_of_tau(judge: JudgeLabels) -> float:
        own = [beside(each, judge.on(each.panel.criterion)) for each in held_out]
        taus = [
            kendall(p.values[p.shared], p.panel.mean[p.shared], p.panel.sample[p.shared]).value
            for p in own
        ]
        return abs(float(np.nansum(taus)))

    best = max(judges, key=size_of_tau)
    rivals = {
        best.name: [beside(each, best.on(each.panel.criterion)) for each in held_out],
        "length": [beside(each, each.panel.length) for each in held_out],
    }
    found = {
        n: {p.panel.criterion: p.figures for p in own if p.shared.any()}
        for n, own in rivals.items()
    }
    return {name: figures for name, figures in found.items() if figures}


def _summary(
    method: str, own: Mapping[str, Figures], baselines: Mapping[str, Mapping[str, Figures]]
) -> str:
    def value(by_criterion: Mapping[str, Figures]) -> float:
        return mean_of([figures["pooled", method] for figures in by_criterion.values()]).value

    def said(by_criterion: Mapping[str, Figures]) -> str:
        return "nothing" if np.isnan(found := value(by_criterion)) else f"{found:.3f}"

    figure = "a pooled Kendall tau" if method == "kendall" else "an accuracy"
    over = f", averaged over {counted(len(own), 'criterion', 'criteria')}" if len(own) > 1 else ""
    rivals = "".join(f"; {name} alone, {said(figures)}" for name, figures in baselines.items())
    summary = f"Out of fold, the predictor reaches {figure} of {said(own)}{over}{rivals}."
    if method == "kendall" and any(value(each) > value(own) for each in baselines.values()):
        summary += (
            " So combining shows no gain. The gap can be the folds' doing: they part stories "
            "that an input ties, which lowers tau."
        )
    return summary
