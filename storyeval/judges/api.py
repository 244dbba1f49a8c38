"""Have a model, or a panel of them, rate or compare stories."""

from collections.abc import Sequence
from typing import Any, Unpack

from storyeval.core import Context, InputError, Note, Progress, Story, option, silent
from storyeval.corpus.api import load
from storyeval.corpus.sources import Source
from storyeval.formats.decoding import file_encoding
from storyeval.judges.options import JudgeOptions
from storyeval.judges.panel import PanelLike, open_panel
from storyeval.judges.planner import JudgingPlan, TaskPlanner
from storyeval.judges.result import JudgeResult, RubricSummary
from storyeval.judges.rubric import RubricLike
from storyeval.judges.runner import PanelRun
from storyeval.judges.summary import (
    composite_scores,
    order_effects,
    order_notes,
    score_notes,
    system_means,
)
from storyeval.llm import CallOptions, open_session

__all__ = ["JudgeResult", "judge", "judge_corpus", "judge_plan"]


def judge(
    corpus: Source | None = None,
    *,
    model: PanelLike,
    rubric: RubricLike | None = None,
    pairwise: bool = False,
    baseline: str | None = None,
    budget: int | None = None,
    pairs: Any = None,
    criteria: Sequence[str] = (),
    show_prompt: bool | None = None,
    separately: bool = False,
    side_by_side: bool = False,
    weighted: bool = False,
    part_words: int | None = None,
    repeats: int | None = None,
    temperature: float | None = None,
    encoding: str | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> JudgeResult:
    """Have a model rate each story on a rubric, or compare the stories of each prompt.

    Args:
        corpus: The stories, in any form that `load` takes. Not needed if `pairs` holds the texts.
        model: `provider:name`, a judge or panel file, a `ModelSpec`, a function from a list of
            messages to the reply's text, or a list of these for a panel.
        rubric: A bundled rubric's name, or a rubric file. With none, pairs are compared on the
            five criteria of Agents' Room.
        pairwise: Insist on comparing pairs: a rubric that gives scores is then refused.
        baseline: Compare each system only with this one.
        budget: Compare only this many pairs, chosen where the ranking is least sure.
        pairs: A table of pairs, with or without people's votes. Just those are compared, and,
            unless `rubric` or `criteria` is given, just on its criteria.
        criteria: Ask only these of the rubric's.
        show_prompt: Whether the judge sees the story's prompt; by default, as the rubric says.
        separately: Make one call for each criterion.
        side_by_side: Rate two or three stories of a prompt in each call.
        weighted: Weight scores by their tokens' probabilities, where the server gives them.
        part_words: Judge longer stories in parts of about this many words.
        repeats: Ask each judge this many times; by default once, or as a panel file says.
        temperature: Replaces that of the rubric and of every judge.
        encoding: The encoding of any file that is not Unicode, as for `load`.
        seed: For the choice of pairs under `budget`, and the order under `side_by_side`.
        progress: Called with a stage's name, the calls done and the calls in all.
        **calls: `base_url`, `batch`, `cache`, `concurrency`, `context_tokens`, `dry_run`,
            `max_calls`, `max_cost`, `max_tokens`, `price` and `timeout` (docs/reference/models.md).
    """
    options = JudgeOptions(
        rubric=rubric,
        pairwise=pairwise,
        baseline=baseline,
        budget=budget,
        pairs=pairs,
        criteria=criteria,
        show_prompt=show_prompt,
        separately=separately,
        side_by_side=side_by_side,
        weighted=weighted,
        part_words=part_words,
        repeats=repeats,
        temperature=temperature,
    )
    with file_encoding(encoding):
        stories = None if corpus is None else load(corpus)
        return judge_corpus(stories, model, options, Context(seed=seed, progress=progress), **calls)


def judge_corpus(
    corpus: Sequence[Story] | None,
    model: PanelLike,
    options: JudgeOptions,
    context: Context,
    **calls: Unpack[CallOptions],
) -> JudgeResult:
    """The judging stage. Another stage passes `session=` to share its budget and batch folder."""
    if corpus is None and options.pairs is None:
        raise InputError(
            f"There is nothing to judge. Give a corpus, or {option('pairs')} with two texts a row."
        )
    planner = TaskPlanner(options)
    return judge_plan(planner, planner.plan(corpus or (), context.seed), model, context, **calls)


def judge_plan(
    planner: TaskPlanner,
    plan: JudgingPlan,
    model: PanelLike,
    context: Context,
    **calls: Unpack[CallOptions],
) -> JudgeResult:
    """For a stage that has itself chosen which stories or pairs to judge."""
    options = planner.options
    with open_session(**calls) as session:
        panel = open_panel(session, model, options.repeats, options.temperature)
        run = PanelRun(session, panel, planner.rubric, context, logprobs=options.weighted)
        for failure in plan.failures:
            run.add_failure(failure.id, failure.reason)
        for subjects, reason in plan.unreadable:
            run.count_as_failed(subjects, reason)
        if options.budget is not None and options.budget < len(plan.tasks):
            from storyeval.judges.adaptive import judge_adaptively

            judge_adaptively(run, plan.tasks, options.budget)
        else:
            run.judge(plan.tasks)
    is_greedy = not (run.rubric.temperature or any(j.spec.temperature for j in panel.judges))
    if panel.repeats > 1 and is_greedy:
        text = f"Repeats at temperature 0 differ little. Consider setting {option('temperature')}."
        plan.notes.append(Note.info("repeats_at_zero_temperature", text))
    return _build_result(run, options, plan.notes)


def _build_result(run: PanelRun, options: JudgeOptions, notes: Sequence[Note]) -> JudgeResult:
    """Call it once the session has closed, since closing adds the notes on a batch."""
    rubric, rows, failed, session = run.rubric, run.rows, run.failed_rows, run.session
    settings = {
        "baseline": options.baseline,
        "budget": options.budget,
        "pairs": None if options.pairs is None else "given",
        "side_by_side": options.side_by_side or None,
        "weighted": options.weighted or None,
        "part_words": options.part_words,
        "seed": run.context.seed if options.budget or options.side_by_side else None,
    }
    signatures = {judge.name: run.signature([judge], settings) for judge in run.panel.judges}
    for table in (rows.ratings, rows.votes, failed.ratings, failed.votes):
        for row in table:
            row["signature"] = signatures[row["rater"]]
    for rating in (*rows.ratings, *failed.ratings):
        if rating["criterion"] in rubric.lower_criteria:
            rating["better"] = "lower"
    orders = order_effects(rows.votes) if rubric.kind == "pairwise" else []
    return JudgeResult(
        signature=run.signature(run.panel.judges, settings),
        rubric=RubricSummary.of(rubric),
        judges=tuple(signatures),
        ratings=tuple(rows.ratings),
        votes=tuple(rows.votes),
        criticisms=tuple(rows.criticisms),
        composites=tuple(composite_scores(rubric, rows.ratings)),
        systems=tuple(system_means(rubric, rows, failed)),
        orders=tuple(orders),
        usage=session.usage,
        dry_run=session.dry_run,
        pending=session.pending,
        notes=(
            *run.panel.warnings(),
            *notes,
            *order_notes(orders),
            *score_notes(rubric, rows.ratings, weighted=options.weighted),
            *session.notes,
        ),
        failures=run.failures,
        failure_details=tuple(run.failure_details),
        failed_rows=failed,
        pending_rows=run.pending_rows,
    )
