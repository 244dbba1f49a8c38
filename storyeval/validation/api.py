"""`validate`: how far judges and metrics agree with people."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from storyeval.core import Context, Progress, Signature, silent
from storyeval.core.version import __version__
from storyeval.corpus.sources import Source
from storyeval.formats.decoding import file_encoding
from storyeval.labels.join import JudgeLabels
from storyeval.labels.joined import JoinedLabels, join_labels
from storyeval.labels.matching import HumanLabels
from storyeval.labels.prepare import Labels, as_sources, load_label_tables
from storyeval.labels.scales import parse_scale
from storyeval.labels.select import as_names, check_names, systems_in
from storyeval.labels.signatures import split_by_signature
from storyeval.stats.resampling import Resampling
from storyeval.validation import agreement
from storyeval.validation.agreement import Figures, PairedLabels, one_rater, rows_of
from storyeval.validation.diagnostics import biases, disagreements, scale_use
from storyeval.validation.directions import (
    lower_criteria,
    opposed_raters,
    prefers_lower,
    with_directions,
)
from storyeval.validation.human import HumanRatings, ratings_by_criterion
from storyeval.validation.notes import result_notes
from storyeval.validation.options import ValidateOptions
from storyeval.validation.result import Agreement, ValidateResult
from storyeval.validation.summary import summary_of
from storyeval.validation.verdicts import Case, verdicts_on
from storyeval.validation.williams import williams_tests

__all__ = ["ValidateResult", "validate", "validate_judges"]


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
    lower_is_better: Sequence[str] = (),
    epsilon: float = ValidateOptions.epsilon,
    resamples: int = ValidateOptions.resamples,
    encoding: str | None = None,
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
        lower_is_better: Criteria, judges, metrics or people whose lower scores are the better.
        epsilon: The lead that a rater is allowed over a judge in the alternative annotator test.
        resamples: The number of bootstrap resamples; 0 gives no intervals and no verdicts.
        encoding: The encoding of any file that is not Unicode, as for `load`.
        seed: The seed of the bootstrap.
        progress: Called with the stage, the steps done and their total.
    """
    options = ValidateOptions(
        columns=columns,
        criteria=criteria,
        exclude_systems=exclude_systems,
        scale=scale,
        own_systems=own_systems,
        lower_is_better=lower_is_better,
        epsilon=epsilon,
        resamples=resamples,
    )
    context = Context(seed=seed, progress=progress)
    with file_encoding(encoding):
        return validate_judges(human, judge, options, context, stories=stories)


def validate_judges(
    human: Labels,
    judge: Labels | None,
    options: ValidateOptions,
    context: Context,
    *,
    stories: Source | None = None,
) -> ValidateResult:
    """The stage behind `validate`."""
    resampling = Resampling("prompts", options.resamples, context.seed)
    loaded = load_label_tables([human, *as_sources(judge)], stories, options.columns, people=0)
    scale = parse_scale(options.scale)
    people, *tables = map(
        split_by_signature, with_directions(loaded, options.lower_is_better, scale)
    )
    joined = join_labels(
        people,
        tables,
        stage="validate",
        scale=scale,
        criteria=as_names(options.criteria),
        exclude_systems=as_names(options.exclude_systems),
    )
    own = dict(options.own_systems or {})
    check_names(own, [each.name for each in joined.judges], "judge")
    check_names(own.values(), systems_in(people, *tables), "system")
    humans = {
        group: ratings_by_criterion(group, joined.scales, resampling)
        for group in dict.fromkeys([joined.people, *(each.people for each in joined.judges)])
    }
    main, cases = humans[joined.people], list(_cases(joined.judges, humans, lower_criteria(people)))
    verdicts = []
    for done, verdict in enumerate(verdicts_on(cases, options), start=1):
        verdicts.append(verdict)
        context.progress("validate", done, len(cases))
    reliability, overall_reliability = agreement.reliability_rows(main)
    baselines = {
        "length": agreement.figures_by_criterion(PairedLabels(each, each.length) for each in main),
        "one rater": {each.criterion: found for each in main if (found := one_rater(each))},
    }
    unit = "prompts" if main[0].by_prompt else "pairs" if joined.people.are_pairs else "stories"
    result = ValidateResult(
        kind=people.kind,
        signature=_signature(joined, main, unit, options, context.seed),
        summary="",
        resampled=unit,
        units=main[0].sample.units,
        results=tuple(r for j, p in cases for r in rows_of(j.name, p.human.criterion, p.figures)),
        without_ties=tuple(
            r for j, p in cases for r in rows_of(j.name, p.human.criterion, p.without_ties)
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
            for ratings in dict.fromkeys(p.human for _, p in cases)
            for row in williams_tests({j: p for j, p in cases if p.human is ratings})
        ),
        disagreements=tuple(row for j, p in cases for row in disagreements(j, p)),
        joins=tuple(each.join for each in joined.judges),
        notes=(
            *joined.notes,
            *joined.join_notes,
            *opposed_raters(people),
            *result_notes(main, unit, reliability, verdicts),
        ),
        failures=joined.failures,
    )
    return result.model_copy(update={"summary": summary_of(result)})


def _signature(
    joined: JoinedLabels,
    humans: Sequence[HumanRatings],
    unit: str,
    options: ValidateOptions,
    seed: int,
) -> str:
    nominal = sorted({human.is_nominal for human in humans})
    signature = Signature.of(
        "validate",
        2,
        storyeval=__version__,
        kendall="tau-b",
        kappa=",".join("cohen" if each else "quadratic" for each in nominal),
        alpha=",".join("nominal" if each else "interval" for each in nominal),
        icc="one-way",
        scale=",".join(dict.fromkeys(map(str, joined.scales.values()))) or None,
        without=",".join(as_names(options.exclude_systems)) or None,
        lower=",".join(as_names(options.lower_is_better)) or None,
        epsilon=options.epsilon,
        correction="holm,bonferroni",
        resample=unit,
        resamples=options.resamples,
        interval="t-widened-percentile",
        seed=seed,
    )
    return str(signature)


def _cases(
    judges: Sequence[JudgeLabels],
    humans: Mapping[HumanLabels, list[HumanRatings]],
    lower: Collection[str],
) -> Iterator[Case]:
    """`lower` has the criteria on which people's lower labels are the better."""
    for judge in judges:
        for human in humans[judge.people]:
            if (values := judge.on(human.criterion)) is not None:
                on_scale = not (judge.own_scale or human.are_pairs)
                paired = PairedLabels(human, values, on_scale)
                if prefers_lower(judge, human.criterion) != (human.criterion in lower):
                    paired = paired.reversed()
                if paired.shared.any():
                    yield judge, paired


def _over_criteria(
    cases: Sequence[Case], baselines: Mapping[str, Mapping[str, Figures]]
) -> Iterator[Agreement]:
    for name in dict.fromkeys(judge.name for judge, _ in cases):
        own = [paired for judge, paired in cases if judge.name == name]
        yield from agreement.mean_rows(name, [paired.figures for paired in own])
        yield from agreement.pooled_rows(name, own)
    for name, by_criterion in baselines.items():
        yield from agreement.mean_rows(name, list(by_criterion.values()))
