"""One reading of one part, and what readings are likely to cost."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from storyeval.atlas.llm_tier import prompts
from storyeval.atlas.llm_tier.parts import Part
from storyeval.atlas.llm_tier.recall import Notes
from storyeval.atlas.llm_tier.replies import Ledger, Reading, Recollection
from storyeval.llm import Model
from storyeval.llm.model import Asking

Answer = Reading | Recollection

# For dry runs: tokens of each kind for a token of the story.
_LEDGER, _CONFLICTS, _NOTES, _CLAIMS, _VERDICTS = 0.5, 0.1, 0.1, 0.2, 0.12
_WORDING_TOKENS = 700


@dataclass(frozen=True, slots=True)
class Task:
    """`name` is `ledger`, `recall`, `canon` or the name of a lens."""

    part: Part
    name: str
    notes: Notes = field(default_factory=Notes)

    def ask(self, model: Model, max_tokens: int) -> Answer:
        likely = self.part.tokens * (_LEDGER if self.name == "ledger" else _CONFLICTS)
        asking: Asking = {"max_tokens": max_tokens, "expected_tokens": round(likely)}
        if self.name == "ledger":
            return model.ask_json(prompts.ledger(self.part), Ledger, **asking)
        if self.name in prompts.LENSES:
            return model.ask_json(prompts.reading(self.part, self.name), Reading, **asking)
        prompt = prompts.recall(self.part, str(self.notes), is_canon=self.name == "canon")
        return model.ask_json(prompt, Recollection, **asking)


def expect_later_rounds(
    model: Model, recalled: Sequence[Part], verified: Sequence[Part], allowance: int
) -> None:
    """Add to a dry run the requests that cannot be written until earlier replies have come."""
    for part in recalled:
        notes = min(allowance, round(part.tokens * (part.number - 1) * _NOTES))
        model.expect(1, part.tokens + notes + _WORDING_TOKENS, round(part.tokens * _CONFLICTS))
    for part in verified:
        sent = round(part.tokens * (1 + _CLAIMS)) + _WORDING_TOKENS
        model.expect(1, sent, round(part.tokens * _VERDICTS))
