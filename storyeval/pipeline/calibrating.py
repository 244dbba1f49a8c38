"""`calibrate`: combine judges and metrics into one predictor of people's scores."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from storyeval.core import InputError, LabelTable, Progress, Signature, counted, silent
from storyeval.core.version import __version__
from storyeval.pipeline.agreement import across
from storyeval.pipeline.agreement.figures import Figures, Paired
from storyeval.pipeline.agreement.panel import Panel, panels_of
from storyeval.pipeline.calibration.applying import applied, rating_rows
from storyeval.pipeline.calibration.file import Calibration, Formula, formula_of, read_calibration
from storyeval.pipeline.calibration.result import CalibrateResult
from storyeval.pipeline.labels import preparing, selecting
from storyeval.pipeline.labels.joining import Judge
from storyeval.pipeline.labels.scales import parse_scale
from storyeval.pipeline.labels.study import study
from storyeval.stats.correlation import kendall
from storyeval.stats.measure import mean_of
from storyeval.stats.predictor import MOST_FOLDS, Examples
from storyeval.stats.resampling import Resampling

__all__ = ["CalibrateResult", "calibrate"]

_FEWEST_EXAMPLES = 20


@dataclass(frozen=True, eq=False)
class _Fit:
    formula: Formula
    held_out: Paired


def calibrate(
    human: Any = None,
    judge: Any = None,
    *,
    apply: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    name: str = "calibrated",
    stories: Any = None,
    columns: Mapping[str, str] | None = None,
    criteria: Sequence[str] = (),
    exclude_systems: Sequence[str] = (),
    scale: str | tuple[float, float] | None = None,
    resamples: int = 1000,
    seed: int = 0,
    progress: Progress = silent,
) -> CalibrateResult:
    """Fit a predictor of `human` from the ratings in `judge`, one table or a list of them.

    Its agreement with people is measured on prompts that each fit did not see. With `apply`,
    a calibration file or its contents, nothing is fitted: the stories in `judge` are rated.
    """
    sources = preparing.several(judge)
    if not sources or (human is None) == (apply is None):
        raise InputError(
            "Give --judge, and either --human to fit a predictor or --apply to use one."
        )
    if apply is not None:
        saved = read_calibration(apply)
        selecting.check_names(criteria, [each.criterion for each in saved.criteria], "criterion")
        wanted = tuple(
            each for each in saved.criteria if each.criterion in criteria or not criteria
        )
        tables = _ratings_only(preparing.prepare_all(sources, stories, columns))
        tables = selecting.without_systems(tables, exclude_systems)
        return applied(saved.model_copy(update={"criteria": wanted}), tables)
    people, *tables = preparing.prepare_all([human, *sources], stories, columns)
    joined = study(
        people,
        _ratings_only(tables),
        stage="calibrate",
        scale=parse_scale(scale),
        criteria=criteria,
        exclude_systems=exclude_systems,
    )
    panels = panels_of(joined.people, joined.scales, Resampling("prompts", resamples, seed))
    notes, fits = list(joined.notes), []
    for done, panel in enumerate(panels, start=1):
        if fit := _fit(panel, joined.judges, seed):
            fits.append(fit)
        else:
            notes.append(
                f"Not fitted: {panel.criterion} has under {_FEWEST_EXAMPLES} labelled items."
            )
        progress("calibrate", done, len(panels))
    if not fits:
        raise InputError(
            f"{people.source}: a predictor needs {_FEWEST_EXAMPLES} items that both people and "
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
        folds=MOST_FOLDS,
        by="prompt" if panels[0].by_prompt else "item",
        without=",".join(exclude_systems) or None,
        seed=seed,
    )
    calibration = Calibration(
        name=name, signature=str(signature), criteria=tuple(fit.formula for fit in fits)
    )
    figures = {name: {fit.formula.criterion: fit.held_out.figures for fit in fits}}
    baselines = _baselines([fit.held_out for fit in fits], joined.judges)
    rated = [fit for fit in fits if not fit.held_out.panel.are_pairs]
    return CalibrateResult(
        _summary(figures[name], baselines),
        calibration,
        tuple(
            row
            for fit in rated
            for row in rating_rows(joined.people.items, fit.held_out.values, name, fit.formula)
        ),
        tuple(across.named_rows(figures)),
        tuple(across.named_rows(baselines)),
        tuple(
            row
            for each, found in (figures | baselines).items()
            for row in across.mean_rows(each, list(found.values()))
        ),
        tuple(notes),
        joined.failures,
    )


def _ratings_only(tables: list[LabelTable]) -> list[LabelTable]:
    for table in tables:
        if table.kind != "ratings":
            raise InputError(
                f"{table.source} holds {table.kind}, and a predictor's inputs are scores of "
                "single stories. Give tables from `score` or `judge --rubric`."
            )
    return tables


def _fit(panel: Panel, judges: Sequence[Judge], seed: int) -> _Fit | None:
    inputs = {
        j.name: scores for j in judges if (scores := j.scores_on(panel.criterion)) is not None
    }
    if not inputs:
        return None
    examples = Examples(np.column_stack(list(inputs.values())), panel.mean, judges[0].sides)
    usable = examples.usable
    if usable.sum() < _FEWEST_EXAMPLES or panel.sample[usable].units < 2:
        return None
    formula = formula_of(panel.criterion, panel.scale, list(inputs), examples.fit(usable))
    predictions = examples.out_of_fold(usable, panel.sample.unit, seed)
    held = np.clip(predictions, *panel.scale) if panel.scale else predictions
    return _Fit(formula, Paired(panel, held, on_scale=not panel.are_pairs))


def _baselines(
    held_out: Sequence[Paired], judges: Sequence[Judge]
) -> dict[str, dict[str, Figures]]:
    """The best single input over all criteria, and length, on the items that were predicted."""

    def beside(each: Paired, values: Any) -> Paired:
        return Paired(
            each.panel, np.where(each.shared, np.nan if values is None else values, np.nan)
        )

    def strength(judge: Judge) -> float:
        own = [beside(each, judge.on(each.panel.criterion)) for each in held_out]
        taus = [
            kendall(p.values[p.shared], p.panel.mean[p.shared], p.panel.sample[p.shared]).value
            for p in own
        ]
        return abs(float(np.nansum(taus)))

    best = max(judges, key=strength)
    rivals = {
        best.name: [beside(each, best.on(each.panel.criterion)) for each in held_out],
        "length": [beside(each, each.panel.length) for each in held_out],
    }
    found = {
        n: {p.panel.criterion: p.figures for p in own if p.shared.any()}
        for n, own in rivals.items()
    }
    return {name: figures for name, figures in found.items() if figures}


def _summary(own: Mapping[str, Figures], baselines: Mapping[str, Mapping[str, Figures]]) -> str:
    method = "kendall" if ("pooled", "kendall") in next(iter(own.values())) else "accuracy"

    def said(by_criterion: Mapping[str, Figures]) -> str:
        value = mean_of([figures["pooled", method] for figures in by_criterion.values()]).value
        return "nothing" if np.isnan(value) else f"{value:.3f}"

    figure = "a pooled Kendall tau" if method == "kendall" else "an accuracy"
    over = f", averaged over {counted(len(own), 'criterion', 'criteria')}" if len(own) > 1 else ""
    rivals = "".join(f"; {name} alone, {said(figures)}" for name, figures in baselines.items())
    return f"Out of fold, the predictor reaches {figure} of {said(own)}{over}{rivals}."
