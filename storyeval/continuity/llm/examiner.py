"""Atlas's steps over one story, in three rounds of calls.

1. Each part is read for its ledger (the graph and the profile), and once through each lens.
2. Each part after the first is read against the earlier facts on its entities.
3. The claims of both rounds and of the offline tier are merged, and each is verified.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

from storyeval.continuity.bible.canon import Statement
from storyeval.continuity.findings import Finding
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.llm import ledger, prompts
from storyeval.continuity.llm.claims import Candidate, QuoteLocator, merged, without_repeats
from storyeval.continuity.llm.outcome import Audit, Examination, Unverified
from storyeval.continuity.llm.parts import Sizes, StoryPart, split_parts
from storyeval.continuity.llm.readings import Answers, ReadingTask, expect_later_rounds, share_read
from storyeval.continuity.llm.recall import FactIndex, canon_sheets
from storyeval.continuity.llm.replies import Ledger
from storyeval.continuity.llm.verify import grouped, verify
from storyeval.core import Progress, Story, silent
from storyeval.llm import Model, NoReply, Pending, Session, TooLong
from storyeval.text.scenes import MAX_SCENE_WORDS, split_scenes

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
    progress: Progress = silent
    lenses: Sequence[str] = prompts.LENSES
    recall_from: int = 0
    """Only the parts that end after this offset are read against earlier facts."""

    def examine(self, story: Story, rules: Rules = lambda story: ()) -> Examination:
        """Raises Pending while replies are awaited. Calls that fail are part of the result."""
        sizes = Sizes.fitting(self.model, story.prose, self.part_words)
        while True:
            rounds = _Rounds(self, story, sizes)
            answers = rounds.read()
            # Most servers tell their context only by refusing a prompt.
            refused = [task.part.words for task, answer in answers if isinstance(answer, TooLong)]
            if not refused or (smaller := sizes.below(max(refused))) is None:
                return rounds.conclude(answers, rules)
            sizes = smaller


class _Rounds:
    """One story's way through the three rounds, in parts of one size."""

    def __init__(self, examiner: Examiner, story: Story, sizes: Sizes) -> None:
        self.examiner, self.model = examiner, examiner.model
        self.allowance, self.reply = sizes.allowance, sizes.reply
        self.world = StoryGraph(story)
        scenes = self.world.scenes
        if sizes.words < MAX_SCENE_WORDS:
            scenes = tuple(split_scenes(story, longest=sizes.words))
        self.parts = split_parts(story.prose, scenes, sizes.words)
        self.later_parts = [p for p in self.parts[1:] if p.span.end > examiner.recall_from]
        self.locator = QuoteLocator(self.world)

    def read(self) -> Answers:
        sheets = canon_sheets(self.examiner.canon, self.allowance)
        tasks = []
        for part in self.parts:
            tasks += [ReadingTask(part, name) for name in ("ledger", *self.examiner.lenses)]
            tasks += [ReadingTask(part, "canon", sheet) for sheet in sheets]
        return self._ask("reading", tasks, still_to_recall=self.later_parts)

    def conclude(self, answers: Answers, rules: Rules) -> Examination:
        ledgers = {
            task.part.number: ledger.enter(answer, task.part, self.world, self.locator)
            for task, answer in answers
            if isinstance(answer, Ledger)
        }
        memory = FactIndex(self.world)
        answers = answers + self._recall(memory, ledgers)
        claims = [task.claims(answer, self.locator) for task, answer in answers]
        share, unread = share_read(answers, claims, {n: e.facts for n, e in ledgers.items()})
        proposed = list(chain(*claims))
        candidates = map(Candidate.of, rules(self.world.story) if share else ())
        outcomes = self._verify(merged([*filter(None, proposed), *candidates]), memory)
        recalled = [task.notes for task, _ in answers if task.name == "recall"]
        audit = Audit(
            parts=len(self.parts),
            proposed=len(proposed),
            voided=proposed.count(None),
            facts_recalled=sum(len(notes.chosen) for notes in recalled),
            facts_left_out=sum(notes.left_out for notes in recalled),
        )
        findings = without_repeats(each for each in outcomes if isinstance(each, Finding))
        unverified = tuple(each for each in outcomes if isinstance(each, Unverified))
        return Examination(self.world, findings, share, audit, unverified, unread)

    def _recall(self, memory: FactIndex, ledgers: dict[int, ledger.Entered]) -> Answers:
        tasks = []
        for part in self.later_parts:
            listed = ledgers[part.number].entities if part.number in ledgers else set()
            tasks.append(ReadingTask(part, "recall", memory.before(part, listed, self.allowance)))
        return self._ask("recalling", [t for t in tasks if t.notes.chosen], still_to_recall=())

    def _verify(self, claims: list[Candidate], memory: FactIndex) -> list[Finding | Unverified]:
        groups = grouped(claims, self.parts, self.world.story.prose, memory, self.allowance)
        work = partial(verify, model=self.model, max_tokens=self.reply)
        outcomes: list[Finding | Unverified] = []
        for _, outcome in self._round("verifying", work, groups):
            if isinstance(outcome, NoReply):
                raise outcome
            outcomes += outcome
        return outcomes

    def _ask(
        self, stage: str, tasks: list[ReadingTask], still_to_recall: Sequence[StoryPart]
    ) -> Answers:
        try:
            return self._round(stage, lambda task: task.ask(self.model, self.reply), tasks)
        except Pending:
            expect_later_rounds(self.model, still_to_recall, self.parts, self.allowance)
            raise

    def _round(
        self, stage: str, work: Callable[[Item], T], items: list[Item]
    ) -> list[tuple[Item, T | NoReply]]:
        """Unlike `Session.gather`, this keeps what was read before a budget ran out."""
        progress = self.examiner.progress if items else silent
        outcomes = self.examiner.session.map(work, items, stage=stage, progress=progress)
        for outcome in outcomes:
            if isinstance(outcome, Pending):
                raise outcome
        return list(zip(items, outcomes, strict=True))
