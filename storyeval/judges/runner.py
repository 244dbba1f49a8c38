"""Putting tasks to a panel, a whole prompt at a time, and keeping what comes of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

from storyeval.core import Failure, Progress, Signature, counted, silent
from storyeval.core.signature import digest
from storyeval.judges.panel import Panel
from storyeval.judges.passages import Subject
from storyeval.judges.questions import Question, wording
from storyeval.judges.rows import Row, Rows, blank_rows
from storyeval.judges.rubric import Rubric
from storyeval.judges.tasks import JudgeTask
from storyeval.llm import CallFailed, Model, Pending, Session, Stopped
from storyeval.llm.model import DEFAULT_MAX_TOKENS, AskOptions

VERSION = 1


@dataclass(frozen=True, slots=True, eq=False)
class _Assignment:
    """One judge's verdict on one task."""

    task: JudgeTask
    judge: Model
    repeat: int


_Call = tuple[_Assignment, Question]


@dataclass(slots=True)
class PanelRun:
    session: Session
    panel: Panel
    rubric: Rubric
    logprobs: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    """What else the signature should record."""
    stage: str = "judge"
    progress: Progress = silent
    rows: Rows = field(default_factory=Rows)
    blank_rows: Rows = field(default_factory=Rows)
    """The rows of failed verdicts, with no label."""
    awaited_rows: Rows = field(default_factory=Rows)
    """The same for verdicts that wait for a batch reply."""
    failures: list[Row] = field(default_factory=list)
    """A Failure's fields, with the judge, and the raw reply if there was one."""
    _done: int = 0

    def judge(self, tasks: Sequence[JudgeTask], *, calls_after: int = 0) -> bool:
        """Add the tasks' rows. False if a reply is still to come, or the budget ran out."""
        prompts: dict[str, list[_Call]] = defaultdict(list)
        for task in tasks:
            for judge, repeat in product(self.panel.judges, range(self.panel.repeats)):
                assignment = _Assignment(task, judge, repeat)
                prompts[task.prompt_id or task.id] += [(assignment, q) for q in task.questions]
        total = self._done + sum(map(len, prompts.values())) + calls_after
        answers: dict[_Assignment, list[Any]] = defaultdict(list)
        for wave in self._waves(list(prompts.values())):
            advance = partial(self._advance, self._done, total)
            outcomes = self.session.map(self._ask, wave, progress=advance)
            self._done += len(wave)
            for (assignment, _), outcome in zip(wave, outcomes, strict=True):
                answers[assignment].append(outcome)
        for name, calls in prompts.items():
            self._record(name, {assignment: answers[assignment] for assignment, _ in calls})
        return not any(isinstance(a, Pending | Stopped) for each in answers.values() for a in each)

    def count_as_failed(self, subjects: Sequence[Subject], reason: str) -> None:
        """For stories that no judge can be asked about, so that means show what they lack."""
        for judge, repeat in product(self.panel.judges, range(self.panel.repeats)):
            blank = blank_rows(self.rubric, subjects)
            _add(self.blank_rows, blank, judge, repeat, failure=reason)

    def signature(self, *judges: Model) -> str:
        def each(values: Iterator[object]) -> str | None:
            return ",".join(dict.fromkeys(str(value) for value in values if value != "")) or None

        default = self.rubric.temperature
        specs = [judge.spec for judge in judges]
        signature = Signature.of(
            "judge",
            VERSION,
            rubric=self.rubric.name,
            prompt=digest([self.rubric.model_dump(exclude_defaults=True), wording()]),
            model=each(spec.full_name for spec in specs),
            temperature=each(default if s.temperature is None else s.temperature for s in specs),
            max_tokens=each(spec.max_tokens or DEFAULT_MAX_TOKENS for spec in specs),
            parameters=each(digest(s.parameters, 8) if s.parameters else "" for s in specs),
            changes=each(change for judge in judges for change in judge.changes),
            repeats=self.panel.repeats if self.panel.repeats > 1 else None,
            **self.settings,
        )
        return str(signature)

    def _advance(self, before: int, total: int, stage: str, done: int, of: int) -> None:
        if self.session.calls_models:
            self.progress(self.stage, before + done, total)

    def _waves(self, prompts: list[list[_Call]]) -> Iterator[list[_Call]]:
        """As many whole prompts at a time as are sure to fit the budget, and at least one."""
        wave: list[_Call] = []
        costs: list[float] = []
        for calls in prompts:
            if self.session.is_capped:
                quoted = (s.judge.most_cost(q.prompt(), **self._asking(s, q)) for s, q in calls)
                added = [cost for cost in quoted if cost is not None]
                costs += added
                if wave and not self.session.affords(len(costs), sum(costs)):
                    yield wave
                    wave, costs = [], added
            wave += calls
        yield wave

    def _asking(self, assignment: _Assignment, question: Question) -> AskOptions:
        asking = AskOptions(
            temperature=self.rubric.temperature,
            sample=assignment.repeat,
            expected_tokens=question.expected_tokens,
            logprobs=self.logprobs,
        )
        if form := question.form():
            asking["form"] = form
        return asking

    def _ask(self, call: _Call) -> Any:
        assignment, question = call
        read = partial(assignment.task.read, question)
        return assignment.judge.ask_parsed(
            question.prompt(), read, **self._asking(assignment, question)
        )

    def _record(self, prompt: str, answers: dict[_Assignment, list[Any]]) -> None:
        stops = [a for each in answers.values() for a in each if isinstance(a, Stopped)]
        if stops:
            # Verdicts on only some of a prompt's systems would tilt the leaderboard.
            reason = f"{counted(len(answers), 'verdict')} not given: {stops[0].reason}"
            self.failures.append(Failure(prompt, self.stage, reason).to_dict())
            for assignment in answers:
                self._leave_blank(self.blank_rows, assignment, f"not judged: {stops[0].reason}")
            return
        for assignment, given in answers.items():
            if failed := [each for each in given if isinstance(each, CallFailed)]:
                replies = [each.reply for each in failed if each.kind == "invalid" and each.reply]
                kept = assignment.task.salvage(replies) if len(replies) == len(given) else Rows()
                self._fail(assignment, failed[0], kept)
            elif not any(isinstance(each, Pending) for each in given):
                _add(self.rows, assignment.task.rows(given), assignment.judge, assignment.repeat)
            elif not self.session.dry_run:
                self._leave_blank(self.awaited_rows, assignment, "its batch reply had not come")

    def _leave_blank(self, kept: Rows, assignment: _Assignment, reason: str) -> None:
        blank = blank_rows(self.rubric, assignment.task.subjects)
        _add(kept, blank, assignment.judge, assignment.repeat, failure=reason)

    def _fail(self, assignment: _Assignment, failed: CallFailed, kept: Rows) -> None:
        reason, blank = failed.reason, blank_rows(self.rubric, assignment.task.subjects)
        if answered := {vote["criterion"] for vote in kept.votes}:
            blank.votes = [vote for vote in blank.votes if vote["criterion"] not in answered]
            reason = (
                "the judge gave one verdict, which is kept as overall; the other criteria have "
                "none. Ask for one at a time with --separately, or only for --criteria overall."
            )
        if failed.kind == "too_long":
            reason += " Or judge it in parts, with --part-words."
        if len(self.panel.judges) > 1:
            reason = f"{assignment.judge.name}: {reason}"
        details = {"rater": assignment.judge.name, "kind": failed.kind, "reply": failed.reply}
        self.failures.append(Failure(assignment.task.id, self.stage, reason).to_dict() | details)
        _add(self.rows, kept, assignment.judge, assignment.repeat)
        _add(self.blank_rows, blank, assignment.judge, assignment.repeat, failure=reason)


def _add(kept: Rows, rows: Rows, judge: Model, repeat: int, **extra: str) -> None:
    stamp = {"rater": judge.name, "kind": "judge", "repeat": repeat + 1, **extra}
    for vote in rows.votes if repeat else ():
        vote["pair_id"] += f"#{repeat + 1}"
    kept.ratings += [row | stamp for row in rows.ratings]
    kept.votes += [row | stamp for row in rows.votes]
    kept.criticisms += [row | stamp for row in rows.criticisms]
