"""`calibrate`: combine judges and metrics into one predictor of people's scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from storyeval.core import InputError, Progress, Signature, counted, files, silent
from storyeval.core.version import __version__
from storyeval.corpus.sources import Source
from storyeval.labels.join import Judge
from storyeval.labels.prepare import Labels, prepare_all, several
from storyeval.labels.scales import parse_scale
from storyeval.labels.study import Study, study
from storyeval.pipeline.agreement import across
from storyeval.pipeline.agreement.figures import Figures, Paired
from storyeval.pipeline.agreement.panel import Panel, panels_of
from storyeval.pipeline.calibration.applying import rating_rows
from storyeval.pipeline.calibration.file import Calibration, Formula, formula_of
from storyeval.pipeline.calibration.guards import check_outputs, ratings_only
from storyeval.pipeline.calibration.result import CalibrateResult
from storyeval.stats.arrays import Floats
from storyeval.stats.correlation import kendall
from storyeval.stats.measure import mean_of
from storyeval.stats.predictor import MOST_FOLDS, Examples
from storyeval.stats.resampling import Resampling

_FEWEST_EXAMPLES = 20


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
    people, *tables = prepare_all([human, *several(judge)], stories, columns)
    if predictions and people.kind != "ratings":
        raise InputError(
            f"{people.source} holds {people.kind}, so the fit predicts winners and not ratings. "
            "Leave out --predictions; --apply gives ratings."
        )
    joined = study(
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
    result = _measured(calibration, fits, joined, notes)
    if out:
        files.write_json(out, calibration.model_dump(mode="json"))
    if predictions:
        files.write_table(predictions, result.ratings)
    return result


def _measured(
    calibration: Calibration, fits: Sequence[_Fit], joined: Study, notes: Sequence[str]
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
        results=tuple(across.named_rows(figures)),
        baselines=tuple(across.named_rows(baselines)),
        across_criteria=tuple(
            row
            for each, found in (figures | baselines).items()
            for row in across.mean_rows(each, list(found.values()))
        ),
        notes=tuple(notes),
        failures=joined.failures,
    )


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

    def beside(each: Paired, values: Floats | None) -> Paired:
        return Paired(
            each.panel, np.where(each.shared, np.nan if values is None else values, np.nan)
        )

    def size_of_tau(judge: Judge) -> float:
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
