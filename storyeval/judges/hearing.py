"""Putting tasks to a panel, a whole prompt at a time, and keeping what comes of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from storyeval.core import Failure, Progress, Signature, counted, silent
from storyeval.core.signature import digest
from storyeval.judges.panel import Panel
from storyeval.judges.questions import Question, wording
from storyeval.judges.rubric import Rubric
from storyeval.judges.tasks import Row, Rows, Task
from storyeval.llm import CallFailed, Model, Pending, Session, Stopped
from storyeval.llm.model import DEFAULT_MAX_TOKENS, Asking

VERSION = 1


@dataclass(frozen=True, slots=True, eq=False)
class _Sitting:
    task: Task
    judge: Model
    repeat: int


_Call = tuple[_Sitting, Question]


@dataclass(slots=True)
class Hearing:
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
    failures: list[Row] = field(default_factory=list)
    """A Failure's fields, with the judge, and the raw reply if there was one."""
    _done: int = 0

    def hear(self, tasks: Sequence[Task], *, calls_after: int = 0) -> bool:
        """Add the tasks' rows. False if a reply is still to come, or the budget ran out."""
        prompts: dict[str, list[_Call]] = defaultdict(list)
        for task in tasks:
            for judge in self.panel.judges:
                for repeat in range(self.panel.repeats):
                    sitting = _Sitting(task, judge, repeat)
                    prompts[task.prompt_id or task.id] += [(sitting, q) for q in task.questions]
        total = self._done + sum(map(len, prompts.values())) + calls_after
        answers: dict[_Sitting, list[Any]] = defaultdict(list)
        for wave in self._waves(list(prompts.values())):
            advance = partial(self._advance, self._done, total)
            outcomes = self.session.map(self._ask, wave, progress=advance)
            self._done += len(wave)
            for (sitting, _), outcome in zip(wave, outcomes, strict=True):
                answers[sitting].append(outcome)
        for name, calls in prompts.items():
            self._record(name, {sitting: answers[sitting] for sitting, _ in calls})
        return not any(isinstance(a, Pending | Stopped) for each in answers.values() for a in each)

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

    def _asking(self, sitting: _Sitting, question: Question) -> Asking:
        asking = Asking(
            temperature=self.rubric.temperature,
            sample=sitting.repeat,
            expected_tokens=question.expected_tokens,
            logprobs=self.logprobs,
        )
        if form := question.form():
            asking["form"] = form
        return asking

    def _ask(self, call: _Call) -> Any:
        sitting, question = call
        read = partial(sitting.task.read, question)
        return sitting.judge.ask_parsed(question.prompt(), read, **self._asking(sitting, question))

    def _record(self, prompt: str, answers: dict[_Sitting, list[Any]]) -> None:
        stops = [a for each in answers.values() for a in each if isinstance(a, Stopped)]
        if stops:
            # Verdicts on only some of a prompt's systems would tilt the leaderboard.
            reason = f"{counted(len(answers), 'verdict')} not given: {stops[0].reason}"
            self.failures.append(Failure(prompt, self.stage, reason).to_dict())
            return
        for sitting, given in answers.items():
            if failed := [each for each in given if isinstance(each, CallFailed)]:
                replies = [each.reply for each in failed if each.kind == "invalid" and each.reply]
                kept = sitting.task.salvage(replies) if len(replies) == len(given) else Rows()
                self._fail(sitting, failed[0], kept)
            elif not any(isinstance(each, Pending) for each in given):
                self._add(self.rows, sitting.task.rows(given), sitting, {})

    def _fail(self, sitting: _Sitting, failed: CallFailed, kept: Rows) -> None:
        reason, blank = failed.reason, sitting.task.blank_rows()
        if answered := {vote["criterion"] for vote in kept.votes}:
            blank.votes = [vote for vote in blank.votes if vote["criterion"] not in answered]
            reason = (
                "the judge gave one verdict, which is kept as overall; the other criteria have "
                "none. Ask for one at a time with --separately, or only for --criteria overall."
            )
        if failed.kind == "too_long":
            reason += " Or judge it in parts, with --part-words."
        if len(self.panel.judges) > 1:
            reason = f"{sitting.judge.name}: {reason}"
        details = {"rater": sitting.judge.name, "kind": failed.kind, "reply": failed.reply}
        self.failures.append(Failure(sitting.task.id, self.stage, reason).to_dict() | details)
        self._add(self.rows, kept, sitting, {})
        self._add(self.blank_rows, blank, sitting, {"failure": reason})

    def _add(self, kept: Rows, rows: Rows, sitting: _Sitting, extra: Row) -> None:
        stamp = {"rater": sitting.judge.name, "kind": "judge", "repeat": sitting.repeat + 1} | extra
        for vote in rows.votes if sitting.repeat else ():
            vote["pair_id"] += f"#{sitting.repeat + 1}"
        kept.ratings += [row | stamp for row in rows.ratings]
        kept.votes += [row | stamp for row in rows.votes]
        kept.criticisms += [row | stamp for row in rows.criticisms]
