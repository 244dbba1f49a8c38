"""Test a judge without human labels, on perturbed copies of the user's own stories."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Unpack

from storyeval.core import Context, InputError, Note, Story, counted
from storyeval.judges.options import SelftestOptions
from storyeval.judges.panel import PanelLike, open_panel
from storyeval.judges.planner import TaskPlanner
from storyeval.judges.runner import PanelRun
from storyeval.judges.selftest.assessment import assess
from storyeval.judges.selftest.perturbations import PERTURBATIONS
from storyeval.judges.selftest.result import SelftestResult
from storyeval.judges.selftest.trials import IDENTICAL, Trial, make_trials, sample_stories
from storyeval.judges.tasks import JudgeTask
from storyeval.llm import CallOptions, open_session


def selftest(
    corpus: Sequence[Story],
    model: PanelLike,
    options: SelftestOptions,
    context: Context,
    **calls: Unpack[CallOptions],
) -> SelftestResult:
    """Perturb a sample of the stories, and see whether each judge prefers the originals.

    The judge compares in both orders or, given a rating rubric, scores each copy alone.
    """
    planner, seed = TaskPlanner(options.judging), context.seed
    sample = sample_stories([each for each in corpus if not each.unreadable], options.stories, seed)
    if not sample:
        raise InputError("Every story is empty, so there is nothing to damage. Check the corpus.")
    trials = [trial for story in sample for trial in make_trials(story, seed)]
    tasks = _tasks(planner, trials)
    with open_session(**calls) as session:
        panel = open_panel(session, model)
        run = PanelRun(session, panel, planner.rubric, context, stage="selftest")
        run.judge(tasks)
    part_words = options.judging.part_words
    settings = {"selftest": 1, "stories": len(sample), "part_words": part_words, "seed": seed}
    asked = len(tasks) * panel.repeats
    return SelftestResult(
        signature=run.signature(panel.judges, settings),
        stories=len(sample),
        judges=tuple(assess(judge.name, run, trials, asked) for judge in panel.judges),
        usage=session.usage,
        dry_run=session.dry_run,
        pending=session.pending,
        notes=(*panel.warnings(), *_skipped_notes(trials, len(sample)), *session.notes),
        failures=run.failures,
        failure_details=tuple(run.failure_details),
    )


def _tasks(planner: TaskPlanner, trials: Sequence[Trial]) -> list[JudgeTask]:
    if planner.rubric.kind == "pairwise":
        return [planner.task((trial.original, trial.copy)) for trial in trials]
    # Rated alone, an identical copy would be the same request as its original.
    versions = (r for t in trials for r in (t.original, t.copy) if t.perturbation != IDENTICAL)
    return [planner.task((subject,)) for subject in dict.fromkeys(versions)]


def _skipped_notes(trials: Sequence[Trial], stories: int) -> Iterator[Note]:
    made = Counter(trial.perturbation for trial in trials)
    for each in PERTURBATIONS:
        if skipped := stories - made[each.name]:
            yield Note.info(
                "perturbation_skipped",
                f"Not tried on {counted(skipped, 'story')} {each.skipped}: {each.description}.",
            )
