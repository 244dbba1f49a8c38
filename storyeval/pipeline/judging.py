"""Have a model, or a panel of them, rate or compare stories."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

from storyeval.core import InputError, Progress, silent
from storyeval.corpus import Source, load, load_labels
from storyeval.judges.hearing import Hearing
from storyeval.judges.panel import PanelLike, open_panel
from storyeval.judges.planning import Planner
from storyeval.judges.rubric import DEFAULT_PAIRWISE, Rubric, RubricLike, load_rubric
from storyeval.llm import CallOptions, open_session
from storyeval.pipeline.judge_result import JudgeResult

__all__ = ["JudgeResult", "judge"]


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
    seed: int = 0,
    jobs: int = 1,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> JudgeResult:
    """Rate each story on `rubric`, or with no rubric compare the stories of each prompt.

    `model` is `provider:name`, a judge or panel file, a function from messages to text, or a list
    of these. Comparisons cover all pairs, or those with the system `baseline`, or `budget` pairs
    chosen adaptively, or the `pairs` in a table of votes, which needs no corpus if it holds the
    texts. With `dry_run=True` nothing is called, and the result's `usage` is an estimate. `jobs`
    has no effect here: `concurrency` sets the pace.
    """
    check_counts(budget=budget, part_words=part_words, repeats=repeats)
    compares = pairwise or any(each is not None for each in (baseline, budget, pairs))
    chosen = settle_rubric(rubric, criteria, show_prompt, separately, temperature)
    if compares and chosen.kind != "pairwise":
        raise InputError(
            f"The rubric {chosen.name!r} does not compare pairs, so it cannot go with --pairwise, "
            '--baseline, --budget or --pairs. Drop those, or use one with kind = "pairwise".'
        )
    if corpus is None and pairs is None:
        raise InputError(
            "There is nothing to judge. Give a corpus, or --pairs with two texts a row."
        )
    if budget is not None and pairs is not None:
        raise InputError("--pairs names the pairs, so it cannot go with --budget.")
    table = None if pairs is None else load_labels(pairs)
    planner = Planner(chosen, baseline, table, side_by_side, weighted, part_words, seed)
    settings = {
        "baseline": baseline,
        "budget": budget,
        "pairs": None if pairs is None else "given",
        "side_by_side": side_by_side or None,
        "weighted": weighted or None,
        "part_words": part_words,
        "seed": seed if budget or side_by_side else None,
    }
    with open_session(**calls) as session:
        panel = open_panel(session, model, repeats, temperature)
        plan = planner.plan(() if corpus is None else load(corpus))
        hearing = Hearing(session, panel, chosen, weighted, settings, progress=progress)
        hearing.failures += [failure.to_dict() for failure in plan.failures]
        if budget is not None and budget < len(plan.tasks):
            from storyeval.pipeline.adaptive_judging import hear_adaptively

            hear_adaptively(hearing, plan.tasks, budget, seed)
        else:
            hearing.hear(plan.tasks)
    if panel.repeats > 1 and not (
        chosen.temperature or any(j.spec.temperature for j in panel.judges)
    ):
        plan.notes.append("Repeats at temperature 0 differ little. Consider --temperature.")
    return JudgeResult.of(hearing, plan.notes)


def check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 1:
            raise InputError(f"--{name.replace('_', '-')} must be 1 or more.")


def settle_rubric(
    rubric: RubricLike | None,
    criteria: Sequence[str] = (),
    show_prompt: bool | None = None,
    separately: bool = False,
    temperature: float | None = None,
) -> Rubric:
    """The rubric, as the options change it."""
    if temperature is not None and not 0 <= temperature < math.inf:
        raise InputError("--temperature must be a number of 0 or more.")
    chosen = load_rubric(DEFAULT_PAIRWISE if rubric is None else rubric)
    changes = {
        "show_prompt": show_prompt,
        "separately": separately or None,
        "temperature": temperature,
    }
    chosen = chosen.model_copy(update={k: v for k, v in changes.items() if v is not None})
    if criteria:
        chosen = chosen.only([criteria] if isinstance(criteria, str) else criteria)
    if not chosen.show_prompt and (needy := [c.name for c in chosen.criteria if c.needs_prompt]):
        raise InputError(
            f"{needy[0]!r} cannot be judged with the prompt hidden. "
            "Show the prompt, or choose the others with --criteria."
        )
    return chosen
