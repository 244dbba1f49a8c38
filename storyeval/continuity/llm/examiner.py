"""Atlas's steps over one story, in two readings of each part.

1. Each part is read for its ledger, which fills the graph, and for the conflicts within it.
   The rules then compare the whole graph.
2. Each part is reviewed: its claims are judged, and it is read again for what they miss, beside
   the earlier facts on its entities.
3. Claims that join two parts, or that a review left unjudged, are verified on excerpts.

By the method `passages`, the model only fills the graph, and the rules have the last word.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import TypeVar

from storyeval.continuity import linter, rules
from storyeval.continuity.bible.canon import Statement
from storyeval.continuity.findings import Finding
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.llm import ledger
from storyeval.continuity.llm.claims import Candidate, QuoteLocator, merged, without_repeats
from storyeval.continuity.llm.outcome import Audit, Examination, Unverified
from storyeval.continuity.llm.parts import Sizes, split_parts
from storyeval.continuity.llm.passages import PASSAGE_WORDS, method_for
from storyeval.continuity.llm.readings import (
    Answers,
    ReadingTask,
    expect_far_claims,
    expect_reviews,
    share_read,
)
from storyeval.continuity.llm.recall import FactIndex, canon_sheets
from storyeval.continuity.llm.replies import CONFIDENCE, Ledger, Review
from storyeval.continuity.llm.verify import by_number, grouped, settle, verify
from storyeval.core import Progress, Story, silent
from storyeval.llm import Model, NoReply, Pending, Session, TooLong
from storyeval.text.scenes import MAX_SCENE_WORDS, split_scenes

Item = TypeVar("Item")
T = TypeVar("T")

Offline = Callable[[Story], Sequence[Finding]]
"""Gives a story's offline findings, the doubtful ones too."""

UNCONFIRMED = 0.5
"""The confidence of a weak model's findings, and of an arguable one that only a review made."""


@dataclass(frozen=True)
class Examiner:
    """Both methods raise Pending while replies are awaited. Failed calls are part of the result."""

    session: Session
    model: Model
    canon: Sequence[Statement] = ()
    part_words: int | None = None
    progress: Progress = silent
    method: str | None = None
    """`atlas` or `passages`; by default, whichever suits the model."""

    @property
    def only_extracts(self) -> bool:
        return (self.method or method_for(self.model.spec)) == "passages"

    def extract(self, story: Story) -> Examination:
        """The story's graph as the model reads it, with no findings."""
        return self._read(story, will_review=False).examination()

    def examine(self, story: Story, offline: Offline = lambda story: ()) -> Examination:
        rounds = self._read(story, will_review=not self.only_extracts)
        known = offline(story) if rounds.examination().read_share else ()
        return rounds.compare(known) if self.only_extracts else rounds.conclude(known)

    def _read(self, story: Story, *, will_review: bool) -> "_Rounds":
        words = self.part_words or (PASSAGE_WORDS if self.only_extracts else None)
        sizes = Sizes.fitting(self.model, story.prose, words)
        while True:
            rounds = _Rounds(self, story, sizes)
            rounds.read(will_review=will_review)
            # Most servers tell their context only by refusing a prompt.
            refused = [task.part.words for task, a in rounds.answers if isinstance(a, TooLong)]
            if not refused or (smaller := sizes.below(max(refused))) is None:
                return rounds
            sizes = smaller


class _Rounds:
    """One story's way through the rounds, in parts of one size."""

    def __init__(self, examiner: Examiner, story: Story, sizes: Sizes) -> None:
        self.examiner, self.model, self.sizes = examiner, examiner.model, sizes
        self.graph = StoryGraph(story)
        scenes = self.graph.scenes
        if sizes.words < MAX_SCENE_WORDS:
            scenes = tuple(split_scenes(story, longest=sizes.words))
        self.parts = split_parts(story.prose, scenes, sizes.words)
        self.locator = QuoteLocator(self.graph)
        self.answers: Answers = []
        self.claims: list[list[Candidate | None]] = []
        self.ledgers: dict[int, ledger.Entered] = {}

    def read(self, *, will_review: bool) -> None:
        """Fill the graph."""
        sheets = canon_sheets(self.examiner.canon, self.sizes.allowance)
        tasks = []
        for part in self.parts:
            tasks.append(ReadingTask(part, "passage" if self.examiner.only_extracts else "ledger"))
            tasks += (ReadingTask(part, "canon", sheet) for sheet in sheets if will_review)
        try:
            answers = self._ask("reading", tasks)
        except Pending:
            if will_review:
                expect_reviews(self.model, self.parts, self.sizes.allowance)
                expect_far_claims(self.model, self.parts, 2 * self.sizes.allowance)
            raise
        for task, answer in answers:
            if isinstance(answer, Ledger):
                entered = ledger.enter(answer, task.part, self.graph, self.locator)
                self.ledgers[task.part.number] = entered

    def compare(self, offline: Sequence[Finding]) -> Examination:
        """The offline findings as they are, and the rules' on the model's graph."""
        known = [Candidate.of(each) for each in offline]
        own = (claim.finding(UNCONFIRMED) for claim in merged(self._compared(), known))
        return self.examination([*offline, *own])

    def conclude(self, offline: Sequence[Finding]) -> Examination:
        memory, known = FactIndex(self.graph), [Candidate.of(each) for each in offline]
        sure = (Candidate.of(f) for f in offline if f.confidence >= linter.DEFAULT_CONFIDENCE)
        claims = merged([*filter(None, chain(*self.claims)), *self._compared(), *sure], known)

        tasks = self._reviews(claims, memory)
        shown = {claim for task in tasks for claim, _ in task.to_judge}
        findings, unjudged = self._review(tasks)
        unjudged += (claim for claim in claims if claim not in shown)
        old = set(claims)
        for claim in merged([*claims, *filter(None, chain(*self.claims))], known):
            if claim in old:
                continue
            if claim.confidence is None:
                unjudged.append(claim)
            elif claim.confidence:
                is_plain = claim.confidence > CONFIDENCE["arguable"]
                findings.append(claim.finding(claim.confidence if is_plain else UNCONFIRMED))
        return self.examination([*findings, *self._verify(merged(unjudged), memory)])

    def examination(self, outcomes: Sequence[Finding | Unverified] = ()) -> Examination:
        facts = {number: each.facts for number, each in self.ledgers.items()}
        share, unread = share_read(self.answers, self.claims, facts)
        proposed = list(chain(*self.claims))
        recalled = [task.notes for task, _ in self.answers if task.name == "review"]
        audit = Audit(
            parts=len(self.parts),
            proposed=len(proposed),
            voided=proposed.count(None),
            facts_recalled=sum(len(notes.chosen) for notes in recalled),
            facts_left_out=sum(notes.left_out for notes in recalled),
        )
        findings = without_repeats(each for each in outcomes if isinstance(each, Finding))
        unverified = tuple(each for each in outcomes if isinstance(each, Unverified))
        return Examination(self.graph, findings, share, audit, unverified, unread)

    def _compared(self) -> list[Candidate]:
        # A model words its values anew in each run, so a rule's id would not last.
        return [replace(Candidate.of(each), id=None) for each in rules.find(self.graph)]

    def _reviews(self, claims: Sequence[Candidate], memory: FactIndex) -> list[ReadingTask]:
        """Each part, with the claims that lie within it and fit, and with its notes."""
        tasks, allowance = [], self.sizes.allowance
        for part in self.parts:
            own = [claim for claim in claims if claim.lies_in(part)]
            to_judge = next(iter(grouped(own, memory, allowance, part)), ())
            listed = self.ledgers[part.number].entities if part.number in self.ledgers else set()
            notes = memory.before(part, listed, allowance)
            tasks.append(ReadingTask(part, "review", notes, to_judge))
        return tasks

    def _review(self, tasks: list[ReadingTask]) -> tuple[list[Finding], list[Candidate]]:
        """The claims that the reviews uphold, and those on which they give no verdict."""
        try:
            answers = self._ask("reviewing", tasks)
        except Pending:
            expect_far_claims(self.model, self.parts, 2 * self.sizes.allowance)
            raise
        findings, unjudged = [], []
        for task, answer in answers:
            given = answer.verdicts if isinstance(answer, Review) else None
            upheld, left = settle(task.to_judge, by_number(given or (), len(task.to_judge)))
            findings += upheld
            unjudged += [claim for claim, _ in left]
        return findings, unjudged

    def _verify(self, claims: list[Candidate], memory: FactIndex) -> list[Finding | Unverified]:
        groups = grouped(claims, memory, 2 * self.sizes.allowance)
        work = partial(verify, model=self.model, max_tokens=self.sizes.reply)
        outcomes: list[Finding | Unverified] = []
        for _, outcome in self._round("verifying", work, groups):
            if isinstance(outcome, NoReply):
                raise outcome
            outcomes += outcome
        return outcomes

    def _ask(self, stage: str, tasks: list[ReadingTask]) -> Answers:
        answers = self._round(stage, lambda task: task.ask(self.model, self.sizes.reply), tasks)
        self.answers += answers
        self.claims += (task.claims(answer, self.locator) for task, answer in answers)
        return answers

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
