"""One reading of one part, how much readings came to, and what they are likely to cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from storyeval.continuity.llm import prompts
from storyeval.continuity.llm.claims import Candidate, QuoteLocator
from storyeval.continuity.llm.outcome import Quoting, Unread
from storyeval.continuity.llm.parts import StoryPart
from storyeval.continuity.llm.recall import Notes
from storyeval.continuity.llm.replies import Ledger, ReadingReply, Recollection
from storyeval.llm import Model, NoReply
from storyeval.llm.model import AskOptions

Answer = ReadingReply | Recollection

# For dry runs: tokens of each kind for a token of the story.
_LEDGER, _CONFLICTS, _NOTES, _CLAIMS, _VERDICTS = 0.5, 0.1, 0.1, 0.2, 0.12
_WORDING_TOKENS = 700


@dataclass(frozen=True, slots=True)
class ReadingTask:
    """`name` is `ledger`, `recall`, `canon` or the name of a lens."""

    part: StoryPart
    name: str
    notes: Notes = field(default_factory=Notes)

    def ask(self, model: Model, max_tokens: int) -> Answer:
        likely = self.part.tokens * (_LEDGER if self.name == "ledger" else _CONFLICTS)
        asking: AskOptions = {"max_tokens": max_tokens, "expected_tokens": round(likely)}
        if self.name == "ledger":
            return model.ask_json(prompts.ledger(self.part), Ledger, **asking)
        if self.name in prompts.LENSES:
            return model.ask_json(prompts.reading(self.part, self.name), ReadingReply, **asking)
        prompt = prompts.recall(self.part, str(self.notes), is_canon=self.name == "canon")
        return model.ask_json(prompt, Recollection, **asking)

    def claims(self, answer: Answer | NoReply, locator: QuoteLocator) -> list[Candidate | None]:
        """None stands for each claim that is void."""
        shown = self.part.shown
        if isinstance(answer, NoReply):
            return []
        if isinstance(answer, Recollection):
            return [
                locator.claim_against(self.notes.source(each.note if each else 0), each, shown)
                for each in answer.conflicts
            ]
        return [locator.claim(each, shown) for each in answer.conflicts]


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
        elif overall.is_mostly_void and own.void:
            share, reason = own.real_share, overall.complaint("claim")
        elif task.name == "ledger" and (noted := facts[task.part.number]).is_mostly_void:
            share, reason = noted.real_share, noted.complaint("fact")
        words += share * task.part.words
        if reason is not None:
            unread.append(Unread.of(task.part, task.name, reason))
    return words / sum(task.part.words for task, _ in answers), tuple(unread)


def expect_later_rounds(
    model: Model, recalled: Sequence[StoryPart], verified: Sequence[StoryPart], allowance: int
) -> None:
    """Add to a dry run the requests that cannot be written until earlier replies have come."""
    for part in recalled:
        notes = min(allowance, round(part.tokens * (part.number - 1) * _NOTES))
        model.expect(1, part.tokens + notes + _WORDING_TOKENS, round(part.tokens * _CONFLICTS))
    for part in verified:
        sent = round(part.tokens * (1 + _CLAIMS)) + _WORDING_TOKENS
        model.expect(1, sent, round(part.tokens * _VERDICTS))
