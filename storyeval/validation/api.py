"""`validate`: how far judges and metrics agree with people."""

from collections.abc import Iterator, Mapping, Sequence

from storyeval.core import InputError, Progress, Signature, silent
from storyeval.core.version import __version__
from storyeval.corpus.sources import Source
from storyeval.labels.join import JudgeLabels
from storyeval.labels.joined import join_labels
from storyeval.labels.matching import HumanLabels
from storyeval.labels.prepare import Labels, as_sources, prepare_all
from storyeval.labels.scales import parse_scale
from storyeval.labels.select import as_names, check_names, systems_in
from storyeval.stats.resampling import Resampling
from storyeval.validation import agreement
from storyeval.validation.agreement import Figures, Paired, one_rater
from storyeval.validation.diagnostics import biases, disagreements, scale_use
from storyeval.validation.human import HumanRatings, panels_of
from storyeval.validation.notes import cautions, summary
from storyeval.validation.result import Agreement, ValidateResult
from storyeval.validation.verdicts import verdict
from storyeval.validation.williams import williams_tests

__all__ = ["ValidateResult", "validate"]

Cases = list[tuple[JudgeLabels, Paired]]


def validate(
    human: Labels,
    judge: Labels | None = None,
    *,
    stories: Source | None = None,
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
    """Measure how far judges and metrics agree with people. Bad input raises InputError.

    Args:
        human: People's ratings, votes or rankings: a path, rows or a DataFrame. A list of
            these is read as one table.
        judge: The same from judges or metrics, or what `judge` or `score` returned, or a list
            of any of these. Without it, the result is people's agreement with each other.
        stories: The corpus, for lengths and for the systems and prompts that a table lacks.
        columns: Which column is which, as in `{"score": "Stars"}`.
        criteria: Only these of people's criteria.
        exclude_systems: Systems whose stories are left out.
        scale: As in `"1-5"`; ratings outside it are failures. By default people's imply it.
        own_systems: A judge's own system, where their names differ, as in `{"gpt4": "GPT-4o"}`.
        epsilon: The lead that a rater is allowed over a judge in the alternative annotator test.
        resamples: How many lie behind each interval; 0 gives no intervals and no verdicts.
        seed: Of the resamples.
        progress: Called with the stage, the steps done and their total.
    """
    if not 0 <= epsilon < 1:
        raise InputError(f"An epsilon of {epsilon} is out of range. Give 0.1, 0.15 or 0.2.")
    resampling, excluded = Resampling("prompts", resamples, seed), as_names(exclude_systems)
    people, *tables = prepare_all([human, *as_sources(judge)], stories, columns)
    joined = join_labels(
        people,
        tables,
        stage="validate",
        scale=parse_scale(scale),
        criteria=as_names(criteria),
        exclude_systems=excluded,
    )
    own = dict(own_systems or {})
    check_names(own, [each.name for each in joined.judges], "judge")
    check_names(own.values(), systems_in(people, *tables), "system")
    panels = {
        group: panels_of(group, joined.scales, resampling)
        for group in dict.fromkeys([joined.people, *(each.people for each in joined.judges)])
    }
    main, cases = panels[joined.people], list(_cases(joined.judges, panels))
    verdicts = []
    for done, case in enumerate(cases, start=1):
        verdicts.append(verdict(*case, epsilon=epsilon, tested=resamples > 0))
        progress("validate", done, len(cases))
    reliability, overall_reliability = agreement.reliability_rows(main)
    baselines = _baselines(main)
    unit = "prompts" if main[0].by_prompt else "pairs" if joined.people.are_pairs else "stories"
    nominal = sorted({panel.is_nominal for panel in main})
    signature = Signature.of(
        "validate",
        1,
        storyeval=__version__,
        kendall="tau-b",
        kappa=",".join("cohen" if each else "quadratic" for each in nominal),
        alpha=",".join("nominal" if each else "interval" for each in nominal),
        icc="one-way",
        scale=",".join(dict.fromkeys(map(str, joined.scales.values()))) or None,
        without=",".join(excluded) or None,
        epsilon=epsilon,
        resample=unit,
        resamples=resamples,
        interval="t-widened-percentile",
        seed=seed,
    )
    return ValidateResult(
        kind=people.kind,
        signature=str(signature),
        summary=summary(verdicts, reliability, overall_reliability),
        resampled=unit,
        units=main[0].sample.units,
        results=tuple(
            r for j, p in cases for r in agreement.rows_of(j.name, p.panel.criterion, p.figures)
        ),
        without_ties=tuple(
            r
            for j, p in cases
            for r in agreement.rows_of(j.name, p.panel.criterion, p.without_ties)
        ),
        baselines=tuple(agreement.named_rows(baselines)),
        across_criteria=tuple(_over_criteria(cases, baselines)) if len(main) > 1 else (),
        reliability=reliability,
        reliability_across_criteria=overall_reliability,
        verdicts=tuple(verdicts),
        biases=tuple(row for j, p in cases for row in biases(j, p, own, resampling)),
        scale_use=tuple(row for j, p in cases for row in scale_use(j.name, p)),
        williams=tuple(
            row
            for panel in dict.fromkeys(p.panel for _, p in cases)
            for row in williams_tests({j: p for j, p in cases if p.panel is panel})
        ),
        disagreements=tuple(row for j, p in cases for row in disagreements(j, p)),
        joins=tuple(each.join for each in joined.judges),
        notes=(*joined.notes, *joined.join_notes, *cautions(main, unit, reliability, verdicts)),
        failures=joined.failures,
    )


def _cases(
    judges: Sequence[JudgeLabels], panels: Mapping[HumanLabels, list[HumanRatings]]
) -> Iterator[tuple[JudgeLabels, Paired]]:
    for judge in judges:
        for panel in panels[judge.people]:
            if (values := judge.on(panel.criterion)) is not None:
                paired = Paired(panel, values, on_scale=not (judge.own_scale or panel.are_pairs))
                if paired.shared.any():
                    yield judge, paired


def _baselines(panels: Sequence[HumanRatings]) -> dict[str, dict[str, Figures]]:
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
        yield from agreement.mean_rows(name, [paired.figures for paired in own])
        yield from agreement.pooled_rows(name, own)
    for name, by_criterion in baselines.items():
        yield from agreement.mean_rows(name, list(by_criterion.values()))
