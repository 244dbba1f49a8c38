"""Try a judge with no human labels, on damaged copies of the user's own stories."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

from storyeval.core import Failure, InputError, Progress, Result, counted, silent
from storyeval.corpus import Source, load
from storyeval.judges.api import check_counts, settle_rubric
from storyeval.judges.panel import PanelLike, open_panel
from storyeval.judges.planner import Planner
from storyeval.judges.rows import Row
from storyeval.judges.rubric import RubricLike
from storyeval.judges.runner import PanelRun
from storyeval.judges.selftest.assessment import assess
from storyeval.judges.selftest.perturbations import PERTURBATIONS
from storyeval.judges.selftest.trials import (
    IDENTICAL,
    Trial,
    decisions_of,
    sample_stories,
    trials_of,
)
from storyeval.judges.tasks import JudgeTask
from storyeval.llm import CallOptions, Usage, open_session

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_STORIES = 20


@dataclass(frozen=True)
class SelftestResult(Result):
    signature: str
    stories: int
    judges: tuple[Row, ...] = field(repr=False)
    """For each judge, its `verdict` (fit, unfit or undecided), a `summary` and the figures."""
    usage: Usage
    dry_run: bool
    pending: int
    notes: tuple[str, ...]
    _failures: tuple[Row, ...] = field(repr=False)

    @property
    def failures(self) -> tuple[Failure, ...]:
        return tuple(Failure(each["id"], each["stage"], each["reason"]) for each in self._failures)

    def to_frame(self) -> "pd.DataFrame":
        """How often each judge preferred the original, for each kind of damage."""
        import pandas as pd

        return pd.DataFrame(
            {"judge": judge["judge"], "damage": row["damage"], **row["original"]}
            for judge in self.judges
            for row in judge["damages"]
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "signature": self.signature,
            "stories": self.stories,
            "judges": list(self.judges),
            "usage": self.usage.to_dict(),
            "dry_run": self.dry_run,
            "notes": list(self.notes),
            "failures": list(self._failures),
            "pending": self.pending,
        }


def selftest(
    corpus: Source,
    *,
    model: PanelLike,
    rubric: RubricLike | None = None,
    criteria: Sequence[str] = (),
    separately: bool = False,
    stories: int = DEFAULT_STORIES,
    part_words: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> SelftestResult:
    """Damage a sample of `stories` in six ways, and see whether the judge prefers the originals.

    The judge compares in both orders or, given a rating rubric, scores each copy alone.
    """
    check_counts(stories=stories, part_words=part_words)
    planner = Planner(settle_rubric(rubric, criteria, separately=separately), part_words=part_words)
    with open_session(**calls) as session:
        panel = open_panel(session, model)
        readable = [story for story in load(corpus) if not story.unreadable]
        if not readable:
            raise InputError(
                "Every story is empty, so there is nothing to damage. Check the corpus."
            )
        sample = sample_stories(readable, stories, seed)
        trials = [trial for story in sample for trial in trials_of(story, seed)]
        tasks = _tasks(planner, trials)
        settings = {"selftest": 1, "stories": len(sample), "part_words": part_words, "seed": seed}
        run = PanelRun(session, panel, planner.rubric, False, settings, "selftest", progress)
        run.judge(tasks)
    judges = []
    for judge in panel.judges:
        decisions = decisions_of(trials, run.rows, judge.name)
        failures = [each for each in run.failures if each.get("rater") == judge.name]
        figures = assess(decisions, failures, len(tasks) * panel.repeats, seed)
        if session.is_unfinished:
            figures |= {"verdict": "undecided", "summary": "Undecided: replies are still to come."}
        judges.append({"judge": judge.name} | figures)
    return SelftestResult(
        run.signature(*panel.judges),
        len(sample),
        tuple(judges),
        session.usage,
        session.dry_run,
        session.pending,
        (*panel.warnings(), *_skipped_notes(trials, len(sample)), *session.notes),
        tuple(run.failures),
    )


def _tasks(planner: Planner, trials: Sequence[Trial]) -> list[JudgeTask]:
    if planner.rubric.kind == "pairwise":
        return [planner.task((trial.original, trial.copy)) for trial in trials]
    # Rated alone, an identical copy is the very same request.
    versions = (r for t in trials for r in (t.original, t.copy) if t.damage != IDENTICAL)
    return [planner.task((subject,)) for subject in dict.fromkeys(versions)]


def _skipped_notes(trials: Sequence[Trial], stories: int) -> list[str]:
    made = Counter(trial.damage for trial in trials)
    why = {"names": "without two named characters in both halves"}
    return [
        f"Not tried on {counted(stories - made[damage.name], 'story')} "
        f"{why.get(damage.name, 'too short for it')}: {damage.description}."
        for damage in PERTURBATIONS
        if made[damage.name] < stories
    ]
