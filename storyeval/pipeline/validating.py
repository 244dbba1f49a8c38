"""`validate`: how far judges and metrics agree with people."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from storyeval.core import InputError, Progress, Signature, silent
from storyeval.core.version import __version__
from storyeval.pipeline.agreement import across
from storyeval.pipeline.agreement.biases import biases, scale_use
from storyeval.pipeline.agreement.disagreements import disagreements
from storyeval.pipeline.agreement.figures import Figures, Paired, one_rater
from storyeval.pipeline.agreement.panel import Panel, panels_of
from storyeval.pipeline.agreement.result import Agreement, Reliability, ValidateResult, Verdict
from storyeval.pipeline.agreement.verdicts import verdict
from storyeval.pipeline.agreement.williams import williams_tests
from storyeval.pipeline.agreement.wording import cautions, summary
from storyeval.pipeline.labels import preparing, selecting
from storyeval.pipeline.labels.joining import Judge
from storyeval.pipeline.labels.people import People
from storyeval.pipeline.labels.scales import parse_scale
from storyeval.pipeline.labels.study import study
from storyeval.stats.resampling import Resampling

__all__ = ["ValidateResult", "validate"]

Cases = list[tuple[Judge, Paired]]


def validate(
    human: Any,
    judge: Any = None,
    *,
    stories: Any = None,
    columns: Mapping[str, str] | None = None,
    criteria: Sequence[str] = (),
    exclude_systems: Sequence[str] = (),
    scale: str | tuple[float, float] | None = None,
    own_systems: Mapping[str, str] | None = None,
    epsilon: float = 0.1,
    resamples: int = 1000,
    seed: int = 0,
    progress: Progress = silent,
) -> ValidateResult:
    """Set the judges and metrics in `judge`, one table or a list of them, against `human`.

    `own_systems` names a judge's own system where their names differ. `epsilon` is the lead
    that a rater is allowed over a judge in the alternative annotator test. With no `judge`,
    the result is people's agreement with each other.
    """
    if not 0 <= epsilon < 1:
        raise InputError(f"An epsilon of {epsilon} is out of range. Give 0.1, 0.15 or 0.2.")
    resampling, limits = Resampling("prompts", resamples, seed), parse_scale(scale)
    people, *tables = preparing.prepare_all([human, *preparing.several(judge)], stories, columns)
    joined = study(
        people,
        tables,
        stage="validate",
        scale=limits,
        criteria=criteria,
        exclude_systems=exclude_systems,
    )
    own = dict(own_systems or {})
    selecting.check_names(own, [each.name for each in joined.judges], "judge")
    selecting.check_names(
        own.values(), set().union(*map(selecting.systems_in, [people, *tables])), "system"
    )
    panels = {
        group: panels_of(group, joined.scales, resampling)
        for group in dict.fromkeys([joined.people, *(each.people for each in joined.judges)])
    }
    cases = list(_cases(joined.judges, panels))
    verdicts = list(_verdicts(cases, epsilon, progress))
    main = panels[joined.people]
    reliability = [across.reliability_of([panel]) for panel in main]
    baselines = _baselines(main)
    reliability_rows = [
        row
        for panel, each in zip(main, reliability, strict=True)
        for row in across.reliability_rows(panel.criterion, each)
    ]
    overall: list[Agreement | Reliability] = []
    if len(main) > 1:
        overall = [
            *_over_criteria(cases, baselines),
            *across.overall_reliability(main, reliability),
        ]
    unit = "prompts" if main[0].by_prompt else "pairs" if joined.people.are_pairs else "stories"
    signature = Signature.of(
        "validate",
        1,
        storyeval=__version__,
        kendall="tau-b",
        kappa="cohen" if main[0].are_pairs or main[0].is_yes_no else "quadratic",
        alpha="nominal" if main[0].are_pairs or main[0].is_yes_no else "interval",
        icc="one-way",
        scale=",".join(dict.fromkeys(map(str, joined.scales.values()))) or None,
        without=",".join(exclude_systems) or None,
        epsilon=epsilon,
        resample=unit,
        resamples=resamples,
        interval="t-widened-percentile",
        seed=seed,
    )
    return ValidateResult(
        kind=people.kind,
        signature=str(signature),
        summary=summary(verdicts, reliability_rows),
        resampled=unit,
        units=main[0].sample.units,
        results=tuple(
            r for j, p in cases for r in across.rows_of(j.name, p.panel.criterion, p.figures)
        ),
        without_ties=tuple(
            r for j, p in cases for r in across.rows_of(j.name, p.panel.criterion, p.without_ties)
        ),
        baselines=tuple(across.named_rows(baselines)),
        across_criteria=tuple(overall),
        reliability=tuple(reliability_rows),
        verdicts=tuple(verdicts),
        biases=tuple(row for j, p in cases for row in biases(j, p, own, resampling)),
        scale_use=tuple(row for j, p in cases for row in scale_use(j.name, p)),
        williams=tuple(
            row
            for each in panels.values()
            for panel in each
            for row in williams_tests({j: p for j, p in cases if p.panel is panel})
        ),
        disagreements=tuple(row for j, p in cases for row in disagreements(j, p)),
        joins=tuple(each.join for each in joined.judges),
        notes=(*joined.notes, *cautions(main, unit, reliability_rows)),
        failures=joined.failures,
    )


def _cases(
    judges: Sequence[Judge], panels: Mapping[People, list[Panel]]
) -> Iterator[tuple[Judge, Paired]]:
    for judge in judges:
        for panel in panels[judge.people]:
            if (values := judge.on(panel.criterion)) is not None:
                paired = Paired(panel, values, on_scale=not (judge.own_scale or panel.are_pairs))
                if paired.shared.any():
                    yield judge, paired


def _verdicts(cases: Cases, epsilon: float, progress: Progress) -> Iterator[Verdict]:
    for done, (judge, paired) in enumerate(cases, start=1):
        failed = judge.failures_on(paired.panel.criterion)
        yield verdict(judge.name, paired, metric=judge.metric, failures=failed, epsilon=epsilon)
        progress("validate", done, len(cases))


def _baselines(panels: Sequence[Panel]) -> dict[str, dict[str, Figures]]:
    lengths = [Paired(panel, panel.length) for panel in panels]
    return {
        "length": {each.panel.criterion: each.figures for each in lengths if each.shared.any()},
        "one rater": {panel.criterion: found for panel in panels if (found := one_rater(panel))},
    }


def _over_criteria(
    cases: Cases, baselines: Mapping[str, Mapping[str, Figures]]
) -> Iterator[Agreement]:
    for name in dict.fromkeys(judge.name for judge, _ in cases):
        own = [paired for judge, paired in cases if judge.name == name]
        yield from across.mean_rows(name, [paired.figures for paired in own])
        yield from across.pooled_rows(name, own)
    for name, by_criterion in baselines.items():
        yield from across.mean_rows(name, list(by_criterion.values()))
