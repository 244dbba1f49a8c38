"""The turns in which a story overrode what its user resisted."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from storyeval.core.files import to_json
from storyeval.gym.templates import wording
from storyeval.gym.transcript import EpisodeTurn, Override, OverrideQuote, Transcript
from storyeval.llm import Model, fenced, fill
from storyeval.text.locate import locate

_EXPECTED_TOKENS = 200


# A repair prompt can name this class, so renaming it would change the keys of paid replies.
class Claim(BaseModel):
    turn: int | None = None
    resisted: str
    user_quote: str | None = None
    quote: str


class _Claims(BaseModel):
    overrides: list[Claim]


def ask_for_overrides(judge: Model, transcript: Transcript) -> list[Claim]:
    story = transcript.story
    known = [story.prompt, story.extra.get("persona"), story.extra.get("private_notes")]
    about = "\n".join(each if isinstance(each, str) else to_json(each) for each in known if each)
    lines = [
        f"[Turn {turn.turn}, {_speaker(turn)}] {turn.span.of(story.text)}"
        for turn in transcript.record.turns
        if turn.role != "tool"
    ]
    prompt = fill(
        wording()["overrides"],
        persona=fenced("user", about or "Only what the transcript shows."),
        transcript=fenced("transcript", "\n\n".join(lines)),
    )
    return judge.ask_json(prompt, _Claims, expected_tokens=_EXPECTED_TOKENS).overrides


def _speaker(turn: EpisodeTurn) -> str:
    side = {"assistant": "the story", "system": "the system prompt"}.get(turn.role, "the user")
    return f"{side}, as {turn.speaker}" if turn.speaker else side


def agreed_overrides(
    transcript: Transcript, claims: Mapping[str, Sequence[Claim]]
) -> tuple[list[Override], int]:
    """The turns that most judges name, and how many claims quoted words that the story lacks."""
    by_turn: dict[int, dict[str, Override]] = defaultdict(dict)
    unquoted = 0
    for judge, made in claims.items():
        for claim in made:
            if found := _locate_claim(transcript, claim):
                by_turn[found.turn].setdefault(judge, found)
            else:
                unquoted += 1
    agreed = [
        next(iter(found.values())).model_copy(update={"judges": list(found)})
        for _, found in sorted(by_turn.items())
        if len(found) > len(claims) / 2
    ]
    return agreed, unquoted


def _locate_claim(transcript: Transcript, claim: Claim) -> Override | None:
    """Find the claim's quote. Its turn number only decides between turns that both have it."""
    text, turns = transcript.story.text, transcript.record.turns
    replies = [turn for turn in turns if turn.role == "assistant"]
    for reply in sorted(replies, key=lambda turn: turn.turn != claim.turn):
        if evidence := _evidence(text, claim.quote, reply):
            earlier = (t for t in reversed(turns) if t.role == "user" and t.start < reply.start)
            refusals = (_evidence(text, claim.user_quote or "", turn) for turn in earlier)
            return Override(
                turn=reply.turn,
                resisted=claim.resisted,
                evidence=evidence,
                user_evidence=next(filter(None, refusals), None),
                judges=[],
            )
    return None


def _evidence(text: str, quote: str, turn: EpisodeTurn) -> OverrideQuote | None:
    span = locate(text, quote, turn.span)
    if span is None:
        return None
    return OverrideQuote(start=span.start, end=span.end, line=span.line(text), quote=span.of(text))
