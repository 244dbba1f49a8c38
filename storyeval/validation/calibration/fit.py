"""Fitting a predictor on each criterion, and measuring it out of fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from storyeval.core import Note, counted
from storyeval.labels.join import JudgeLabels
from storyeval.labels.joined import JoinedLabels
from storyeval.stats.correlation import kendall
from storyeval.stats.measure import mean_of
from storyeval.stats.predictor import TrainingSet
from storyeval.validation import agreement
from storyeval.validation.agreement import Figures, PairedLabels, figures_by_criterion
from storyeval.validation.calibration.file import Calibration, Formula, formula_of
from storyeval.validation.calibration.predict import rating_rows
from storyeval.validation.calibration.result import CalibrateResult
from storyeval.validation.human import HumanRatings

MIN_EXAMPLES = 20


@dataclass(frozen=True, eq=False)
class CriterionFit:
    formula: Formula
    held_out: PairedLabels


def fit_criterion(
    human: HumanRatings, judges: Sequence[JudgeLabels], seed: int
) -> CriterionFit | None:
    """None if too few items have both people's labels and inputs."""
    inputs = {
        j.name: scores for j in judges if (scores := j.scores_on(human.criterion)) is not None
    }
    if not inputs:
        return None
    examples = TrainingSet(np.column_stack(list(inputs.values())), human.mean, judges[0].sides)
    usable = examples.usable
    if usable.sum() < MIN_EXAMPLES or human.sample[usable].units < 2:
        return None
    formula = formula_of(human.criterion, human.scale, list(inputs), examples.fit(usable))
    predictions = examples.out_of_fold(usable, human.sample.unit, seed)
    clipped = np.clip(predictions, *human.scale) if human.scale else predictions
    return CriterionFit(formula, PairedLabels(human, clipped, on_scale=not human.are_pairs))


def evaluate_fits(
    calibration: Calibration,
    fits: Sequence[CriterionFit],
    joined: JoinedLabels,
    notes: Sequence[Note],
) -> CalibrateResult:
    """The out-of-fold agreement with people, and the baselines' on the same items."""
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


def _baselines(
    held_out: Sequence[PairedLabels], judges: Sequence[JudgeLabels]
) -> dict[str, dict[str, Figures]]:
    """The best single input over all criteria, and length, on the items that were predicted."""

    def labels_of(judge: JudgeLabels) -> list[PairedLabels]:
        return [
            PairedLabels(each.human, values).restricted_to(each.shared)
            for each in held_out
            if (values := judge.on(each.human.criterion)) is not None
        ]

    def size_of_tau(judge: JudgeLabels) -> float:
        taus = [kendall(*each.observations).value for each in labels_of(judge)]
        return abs(float(np.nansum(taus)))

    best = max(judges, key=size_of_tau)
    lengths = [PairedLabels(p.human, p.human.length).restricted_to(p.shared) for p in held_out]
    rivals = {best.name: labels_of(best), "length": lengths}
    return {name: found for name, own in rivals.items() if (found := figures_by_criterion(own))}


def _summary(
    method: str, own: Mapping[str, Figures], baselines: Mapping[str, Mapping[str, Figures]]
) -> str:
    def value(by_criterion: Mapping[str, Figures]) -> float:
        return mean_of([figures["pooled", method] for figures in by_criterion.values()]).value

    def show(by_criterion: Mapping[str, Figures]) -> str:
        return "nothing" if np.isnan(found := value(by_criterion)) else f"{found:.3f}"

    figure = "a pooled Kendall tau" if method == "kendall" else "an accuracy"
    over = f", averaged over {counted(len(own), 'criterion', 'criteria')}" if len(own) > 1 else ""
    rivals = "".join(f"; {name} alone, {show(figures)}" for name, figures in baselines.items())
    summary = f"Out of fold, the predictor reaches {figure} of {show(own)}{over}{rivals}."
    if method == "kendall" and any(value(each) > value(own) for each in baselines.values()):
        summary += (
            " So combining shows no gain. Cross-validation can cause the gap: its folds separate "
            "stories that an input ties, which lowers tau."
        )
    return summary
