"""One reading of one part, how much readings came to, and what they are likely to cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

from storyeval.continuity.llm import prompts
from storyeval.continuity.llm.claims import Candidate, QuoteLocator
from storyeval.continuity.llm.outcome import Quoting, Unread, weak_model_advice
from storyeval.continuity.llm.parts import StoryPart
from storyeval.continuity.llm.passages import read_passage
from storyeval.continuity.llm.recall import Notes
from storyeval.continuity.llm.replies import Conflicts, Ledger, Review
from storyeval.continuity.llm.verify import TOKENS_PER_VERDICT, Listed, listing
from storyeval.llm import CallFailed, Message, Model, NoReply, estimate_tokens

Answer = Conflicts | Review

# For dry runs, from a strong model's replies. These are tokens for a token of the story:
_LEDGER, _NOTES, _FAR_CLAIMS = 0.1, 0.068, 0.06
# and these for a part, whose conflicts hardly grow with its length:
_CONFLICT_TOKENS, _CLAIM_TOKENS = 500, 350
_TOKENS_PER_FAR_CLAIM = 600


@dataclass(frozen=True, slots=True)
class ReadingTask:
    part: StoryPart
    name: Literal["ledger", "canon", "review", "passage"]
    notes: Notes = field(default_factory=Notes)
    to_judge: Listed = ()

    def ask(self, model: Model, max_tokens: int) -> Answer:
        part, notes = self.part, str(self.notes)
        if self.name == "passage":
            return read_passage(part, model)
        shape: type[Answer]
        if self.name == "ledger":
            prompt, shape = prompts.ledger(part), Ledger
        elif self.name == "canon":
            prompt, shape = prompts.canon(part, notes), Conflicts
        else:
            prompt, shape = prompts.review(part, listing(self.to_judge), notes), Review
        likely = _CONFLICT_TOKENS + round(part.tokens * _LEDGER * (self.name == "ledger"))
        # The shapes accept more than the prompts ask for, so their schemas would mislead.
        return model.ask_json(
            prompt, shape, max_tokens=max_tokens, expected_tokens=likely, schema={}
        )

    def claims(self, answer: Answer | NoReply, locator: QuoteLocator) -> list[Candidate | None]:
        """None stands for each claim that is void."""
        return [
            locator.claim(each, self.part.shown, self.notes.source(each.note)) if each else None
            for each in (() if isinstance(answer, NoReply) else answer.conflicts)
        ]


Answers = list[tuple[ReadingTask, Answer | NoReply]]


def share_read(
    answers: Answers, claims: Sequence[Sequence[Candidate | None]], facts: Mapping[int, Quoting]
) -> tuple[float, tuple[Unread, ...]]:
    """The story's `read_share`, and each reading that fell short. `facts` is by part.

    Claims are judged over the whole story, since one reading may make only one or two.
    """
    overall = Quoting.of(list(chain(*claims)))
    words, unread = 0.0, []
    for (task, answer), own in zip(answers, map(Quoting.of, claims), strict=True):
        share, reason = 1.0, None
        if isinstance(answer, NoReply):
            share, reason = 0.0, answer.reason
            if (
                task.name == "ledger"
                and isinstance(answer, CallFailed)
                and answer.kind == "invalid"
            ):
                reason += f" {weak_model_advice()}"
        elif overall.is_mostly_void and own.void:
            share, reason = own.real_share, overall.complaint("claim")
        elif task.name == "ledger" and (noted := facts[task.part.number]).is_mostly_void:
            share, reason = noted.real_share, noted.complaint("fact")
        words += share * task.part.words
        if reason is not None:
            unread.append(Unread.of(task.part, task.name, reason))
    return words / sum(task.part.words for task, _ in answers), tuple(unread)


def expect_reviews(model: Model, parts: Sequence[StoryPart], allowance: int) -> None:
    """Add to a dry run the requests that cannot be written until the ledgers have come."""
    for part in parts:
        notes = min(allowance, round(part.tokens * (part.number - 1) * _NOTES))
        wording = _tokens(prompts.review(part, " ", " " if notes else ""))
        model.expect(1, wording + notes + _CLAIM_TOKENS, _CONFLICT_TOKENS)


def expect_far_claims(model: Model, parts: Sequence[StoryPart], allowance: int) -> None:
    """The same for claims that join two parts, which are verified last."""
    claims = round(sum(part.tokens for part in parts[1:]) * _FAR_CLAIMS)
    calls = -(-claims // allowance)
    verdicts = claims * TOKENS_PER_VERDICT // _TOKENS_PER_FAR_CLAIM
    model.expect(calls, claims + calls * _tokens(prompts.verify("")), verdicts)


def _tokens(prompt: Sequence[Message]) -> int:
    return sum(estimate_tokens(message["content"]) for message in prompt)
