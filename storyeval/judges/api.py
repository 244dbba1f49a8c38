"""Have a model, or a panel of them, rate or compare stories."""

import logging
import math
from collections.abc import Sequence
from typing import Any, Unpack

from storyeval.core import InputError, Progress, listed, silent
from storyeval.core.label_table import DEFAULT_CRITERION
from storyeval.corpus import Source, load
from storyeval.judges.pairs import labelled_criteria, load_pairs, notes_on_labels
from storyeval.judges.panel import PanelLike, open_panel
from storyeval.judges.planner import Planner
from storyeval.judges.result import JudgeResult
from storyeval.judges.rubric import DEFAULT_PAIRWISE, Rubric, RubricLike, load_rubric
from storyeval.judges.runner import PanelRun
from storyeval.llm import CallOptions, open_session

__all__ = ["JudgeResult", "judge"]

log = logging.getLogger(__name__)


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
        seed: For the choice of pairs under `budget`, and the order under `side_by_side`.
        progress: Called with a stage's name, the calls done and the calls in all.
        **calls: `base_url`, `batch`, `cache`, `concurrency`, `context_tokens`, `dry_run`,
            `max_calls`, `max_cost`, `max_tokens`, `price` and `timeout`, as in docs/models.md.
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
    table = None if pairs is None else load_pairs(pairs)
    if table is not None and rubric is None and not criteria:
        chosen = chosen.only(labelled_criteria(table, chosen) or [DEFAULT_CRITERION])
        asked = listed(criterion.name for criterion in chosen.criteria)
        log.info("Asking about %s; --rubric %s asks all its criteria.", asked, chosen.name)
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
        run = PanelRun(session, panel, chosen, weighted, settings, progress=progress)
        run.failures += [failure.to_dict() for failure in plan.failures]
        for subjects, reason in plan.unreadable:
            run.count_as_failed(subjects, reason)
        if budget is not None and budget < len(plan.tasks):
            from storyeval.judges.adaptive import judge_adaptively

            judge_adaptively(run, plan.tasks, budget, seed)
        else:
            run.judge(plan.tasks)
    if table is not None:
        plan.notes += notes_on_labels(table, chosen)
    if panel.repeats > 1 and not (
        chosen.temperature or any(j.spec.temperature for j in panel.judges)
    ):
        plan.notes.append("Repeats at temperature 0 differ little. Consider --temperature.")
    return JudgeResult.of(run, plan.notes)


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
