"""Atlas's steps over one story, in at most three rounds of calls.

1. Each part is read for its ledger (the graph and the profile), and once through each lens.
2. Each part after the first is read against the earlier facts on its entities.
3. The claims of both rounds and of the offline tier are merged, and each is verified.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from storyeval.atlas.canon import Statement
from storyeval.atlas.findings import Finding
from storyeval.atlas.llm_tier import ledger, prompts
from storyeval.atlas.llm_tier.claims import Claim, Pinboard, merged
from storyeval.atlas.llm_tier.outcome import Audit, Examination, Unread, Unverified
from storyeval.atlas.llm_tier.parts import Sizes, split_parts
from storyeval.atlas.llm_tier.readings import Answer, Task, expect_later_rounds
from storyeval.atlas.llm_tier.recall import Memory, canon_sheets
from storyeval.atlas.llm_tier.repeats import without_repeats
from storyeval.atlas.llm_tier.replies import Ledger, Recollection
from storyeval.atlas.llm_tier.verifying import dockets
from storyeval.atlas.world import World
from storyeval.core import Story
from storyeval.llm import Model, Pending, Session, TooLong, Unanswered
from storyeval.text.scenes import LONGEST_SCENE, split_scenes

Item = TypeVar("Item")
T = TypeVar("T")

Rules = Callable[[Story], Sequence[Finding]]
"""Gives a story's offline candidates."""


@dataclass(frozen=True)
class Examiner:
    session: Session
    model: Model
    canon: Sequence[Statement] = ()
    part_words: int | None = None
    lenses: Sequence[str] = prompts.LENSES
    recall_from: int = 0
    """Only the parts that end after this offset are read against earlier facts."""

    def examine(self, story: Story, rules: Rules = lambda story: ()) -> Examination:
        """Raises Pending while replies are awaited. Calls that fail are part of the result."""
        sizes = Sizes.fitting(self.model, story.prose, self.part_words)
        while True:
            case = _Case(self, story, sizes)
            answers = case.first_round()
            # Most servers tell their context only by refusing a prompt.
            refused = [task.part.words for task, answer in answers if isinstance(answer, TooLong)]
            if not refused or (smaller := sizes.below(max(refused))) is None:
                return case.conclude(answers, rules)
            sizes = smaller


class _Case:
    def __init__(self, examiner: Examiner, story: Story, sizes: Sizes) -> None:
        self.examiner, self.model = examiner, examiner.model
        self.allowance, self.reply = sizes.allowance, sizes.reply
        self.world = World(story)
        scenes = self.world.scenes
        if sizes.words < LONGEST_SCENE:
            scenes = tuple(split_scenes(story, longest=sizes.words))
        self.parts = split_parts(story.prose, scenes, sizes.words)
        self.later_parts = [p for p in self.parts[1:] if p.span.end > examiner.recall_from]
        self.pinboard = Pinboard(self.world)

    def first_round(self) -> list[tuple[Task, Answer | Unanswered]]:
        sheets = canon_sheets(self.examiner.canon, self.allowance)
        tasks = []
        for part in self.parts:
            tasks += [Task(part, name) for name in ("ledger", *self.examiner.lenses)]
            tasks += [Task(part, "canon", sheet) for sheet in sheets]
        try:
            return self._round(self._ask, tasks)
        except Pending:
            expect_later_rounds(self.model, self.later_parts, self.parts, self.allowance)
            raise

    def conclude(
        self, answers: list[tuple[Task, Answer | Unanswered]], rules: Rules
    ) -> Examination:
        casts = {
            task.part.number: ledger.enter(answer, task.part, self.world, self.pinboard)
            for task, answer in answers
            if isinstance(answer, Ledger)
        }
        memory = Memory(self.world)
        answers = answers + self._second_round(memory, casts)
        proposed = [claim for task, answer in answers for claim in self._claims(task, answer)]
        unread = [
            Unread.of(task.part, task.name, answer.reason)
            for task, answer in answers
            if isinstance(answer, Unanswered)
        ]
        read = sum(task.part.words for task, a in answers if not isinstance(a, Unanswered))
        share = read / sum(task.part.words for task, _ in answers)
        candidates = rules(self.world.story) if read else ()
        claims = merged([*filter(None, proposed), *map(Claim.of, candidates)])
        findings, unverified = self._third_round(claims, memory)
        recalled = [task.notes for task, _ in answers if task.name == "recall"]
        audit = Audit(
            parts=len(self.parts),
            proposed=len(proposed) + len(candidates),
            voided=self.pinboard.voided,
            heard=len(claims),
            facts_recalled=sum(len(notes.chosen) for notes in recalled),
            facts_left_out=sum(notes.left_out for notes in recalled),
        )
        return Examination(self.world, findings, share, audit, unverified, tuple(unread))

    def _second_round(
        self, memory: Memory, casts: dict[int, set[str]]
    ) -> list[tuple[Task, Answer | Unanswered]]:
        tasks = [
            Task(part, "recall", memory.before(part, casts.get(part.number, set()), self.allowance))
            for part in self.later_parts
        ]
        try:
            return self._round(self._ask, [t for t in tasks if t.notes.chosen])
        except Pending:
            expect_later_rounds(self.model, (), self.parts, self.allowance)
            raise

    def _ask(self, task: Task) -> Answer:
        return task.ask(self.model, self.reply)

    def _claims(self, task: Task, answer: Answer | Unanswered) -> list[Claim | None]:
        pinboard, shown = self.pinboard, task.part.shown
        if isinstance(answer, Unanswered):
            return []
        if isinstance(answer, Recollection):
            return [
                pinboard.claim_against(task.notes.source(each.note if each else 0), each, shown)
                for each in answer.conflicts
            ]
        return [pinboard.claim(each, shown) for each in answer.conflicts]

    def _third_round(
        self, claims: list[Claim], memory: Memory
    ) -> tuple[tuple[Finding, ...], tuple[Unverified, ...]]:
        listed = dockets(claims, self.parts, self.world.story.prose, memory, self.allowance)
        findings, unverified = [], []
        for docket, reply in self._round(
            lambda docket: docket.hear(self.model, self.reply), listed
        ):
            if isinstance(reply, Unanswered):
                unverified += [Unverified(c.finding(0), reply.reason) for c in docket.claims]
                continue
            for claim, confidence in docket.rulings(reply):
                if confidence is None:
                    unverified.append(
                        Unverified(claim.finding(0), "the reply had no verdict on it")
                    )
                else:
                    findings.append(claim.finding(confidence))
        return without_repeats(findings), tuple(unverified)

    def _round(
        self, work: Callable[[Item], T], items: list[Item]
    ) -> list[tuple[Item, T | Unanswered]]:
        """Unlike `Session.gather`, this keeps what was read before a budget ran out."""
        outcomes = self.examiner.session.map(work, items)
        for outcome in outcomes:
            if isinstance(outcome, Pending):
                raise outcome
        return list(zip(items, outcomes, strict=True))
