"""From stories and a rubric to the tasks that a panel is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from storyeval.core import Failure, InputError, LabelTable, Story, counted, listed
from storyeval.judges.editor import Editing
from storyeval.judges.pairs import (
    all_pairs,
    by_prompt,
    labelled_pairs,
    left_out_notes,
    nothing_to_compare,
)
from storyeval.judges.pairwise import Comparing
from storyeval.judges.passages import Subject
from storyeval.judges.questions import questions_about
from storyeval.judges.rating import Rating, can_weight, side_by_side_groups
from storyeval.judges.rubric import Rubric
from storyeval.judges.tasks import JudgeTask


@dataclass(slots=True)
class JudgingPlan:
    tasks: list[JudgeTask] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    unreadable: list[tuple[Sequence[Subject], str]] = field(default_factory=list)
    """Each story or pair that cannot be judged for want of a text, and why."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Planner:
    """The options that shape the tasks. A combination that makes no sense is refused."""

    rubric: Rubric
    baseline: str | None = None
    pairs: LabelTable | None = None
    side_by_side: bool = False
    weighted: bool = False
    part_words: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        rubric = self.rubric
        if (self.side_by_side or self.weighted) and rubric.kind != "rating":
            raise InputError("--side-by-side and --weighted need a rubric that gives scores.")
        if self.weighted and not all(can_weight(rubric.answers(c)) for c in rubric.criteria):
            raise InputError(
                f"--weighted needs scores of one digit, or yes and no; {rubric.name} has others."
            )
        if self.pairs is not None and self.baseline is not None:
            raise InputError("--pairs names the pairs, so it cannot go with --baseline.")

    def plan(self, stories: Sequence[Story]) -> JudgingPlan:
        plan = JudgingPlan()
        groups: Sequence[Sequence[Subject]]
        if self.pairs is not None:
            groups, plan.failures = labelled_pairs(self.pairs, stories)
        else:
            plan.failures = [Failure(s.id, "judge", why) for s in stories if (why := s.unreadable)]
            everyone = [Subject(story) for story in stories]
            subjects = [subject for subject in everyone if not subject.story.unreadable]
            plan.unreadable = self._unreadable(everyone, plan.failures)
            groups = self._groups(subjects)
            if not groups and not plan.failures:
                raise nothing_to_compare()
            plan.notes += left_out_notes(subjects, groups)
        plan.tasks = [task for group in groups if (task := self.task(group)).questions]
        plan.notes += self._prompt_notes(groups) + self._column_notes(groups)
        if groups and not plan.tasks:
            raise InputError(
                "Every criterion needs a prompt, and no story has one. Add a prompt column."
            )
        return plan

    def task(self, subjects: Sequence[Subject]) -> JudgeTask:
        if self.rubric.kind == "pairwise":
            return Comparing.of(self.rubric, subjects, self.part_words)
        questions = tuple(questions_about(self.rubric, subjects, self.part_words))
        if self.rubric.kind == "editor":
            return Editing(tuple(subjects), questions)
        return Rating(tuple(subjects), questions, self.weighted)

    def _groups(self, subjects: Sequence[Subject]) -> Sequence[Sequence[Subject]]:
        if self.rubric.kind == "pairwise":
            return all_pairs(subjects, self.baseline)
        if self.side_by_side:
            rivals = [group for group in by_prompt(subjects) if len(group) > 1]
            return [group for each in rivals for group in side_by_side_groups(each, self.seed)]
        return [(subject,) for subject in subjects]

    def _unreadable(
        self, everyone: Sequence[Subject], failures: Sequence[Failure]
    ) -> list[tuple[Sequence[Subject], str]]:
        why = {failure.id: f"{failure.id}: {failure.reason}" for failure in failures}
        compares = self.rubric.kind == "pairwise"
        groups = all_pairs(everyone, self.baseline) if compares else [(s,) for s in everyone]
        reasons = ([why[s.story.id] for s in group if s.story.id in why] for group in groups)
        return [(group, each[0]) for group, each in zip(groups, reasons, strict=True) if each]

    def _column_notes(self, groups: Sequence[Sequence[Subject]]) -> list[str]:
        wanted = self.rubric.show_columns
        if not wanted or any(group[0].story.extra.get(n) for group in groups for n in wanted):
            return []
        return [f"The rubric shows the judge {listed(wanted)}, but no story has such a column."]

    def _prompt_notes(self, groups: Sequence[Sequence[Subject]]) -> list[str]:
        skipped = [criterion.name for criterion in self.rubric.criteria if criterion.needs_prompt]
        bare = [group for group in groups if not any(subject.story.prompt for subject in group)]
        if not (skipped and bare):
            return []
        stories = counted(len({subject for group in bare for subject in group}), "story")
        return [f"{listed(skipped)} needs a prompt, so it was not asked for {stories} without one."]
