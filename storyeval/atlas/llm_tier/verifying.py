"""Having the model test each claim. A claim with no verdict is unverified, never confirmed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from storyeval.atlas.canon import Statement
from storyeval.atlas.facts import Evidence
from storyeval.atlas.llm_tier import prompts
from storyeval.atlas.llm_tier.claims import Claim
from storyeval.atlas.llm_tier.parts import Part
from storyeval.atlas.llm_tier.recall import Memory
from storyeval.atlas.llm_tier.replies import CONFIDENCE, Verdict, Verdicts
from storyeval.core.wording import one_line
from storyeval.llm import Model, estimate_tokens
from storyeval.llm.model import Asking

TOKENS_A_VERDICT = 60

_MOST_CLAIMS = 60
_CONTEXT = 700


@dataclass(slots=True)
class Docket:
    """The claims of one request, with the part that holds their passages if one does."""

    part: Part | None
    claims: list[Claim] = field(default_factory=list)
    entries: list[str] = field(default_factory=list)

    def hear(self, model: Model, max_tokens: int) -> Verdicts:
        listing = "\n\n".join(f"Claim {n}. {entry}" for n, entry in enumerate(self.entries, 1))
        form: list[str | list[str]] = []
        for number in range(1, len(self.claims) + 1):
            opening = ", " if form else '{"verdicts": ['
            form += [f'{opening}{{"number": {number}, "verdict": "', ["no", *CONFIDENCE], '"}']
        prompt = prompts.verify(self.part, listing)
        asking: Asking = {
            "max_tokens": max_tokens,
            "expected_tokens": TOKENS_A_VERDICT * len(self.claims),
            "form": [*form, "]}"],
        }
        reply = model.ask_json(prompt, Verdicts, **asking)
        if any(confidence is None for _, confidence in self.rulings(reply)):
            # Left in the cache, the reply would keep its claims unverified for good.
            model.forget(prompt, **asking)
        return reply

    def rulings(self, reply: Verdicts) -> Iterator[tuple[Claim, float | None]]:
        """Each claim that stands with its confidence, and each one left unjudged with None."""
        verdicts: dict[int, Verdict | None] = {}
        for each in filter(None, reply.verdicts):
            first = verdicts.setdefault(each.number, each)
            if first is not None and first.verdict != each.verdict:
                verdicts[each.number] = None
        upheld = {
            number: verdict
            for number, verdict in verdicts.items()
            if verdict and verdict.verdict != "no" and 1 <= number <= len(self.claims)
        }
        best: dict[int, int] = {}
        for number in sorted(upheld, key=lambda n: self._precedence(n, upheld[n])):
            best.setdefault(_root(number, upheld), number)
        for number, claim in enumerate(self.claims, start=1):
            if verdicts.get(number) is None:
                yield claim, None
            elif number in best.values():
                yield claim, CONFIDENCE[upheld[number].verdict]

    def _precedence(self, number: int, verdict: Verdict) -> tuple[float, bool, int]:
        return -CONFIDENCE[verdict.verdict], verdict.same_as is not None, number


def _root(number: int, upheld: dict[int, Verdict]) -> int:
    """The claim that stands for this one's group. Models do write circles of `same_as`."""
    chain = [number]
    while (following := upheld[chain[-1]].same_as) in upheld:
        if following in chain:
            return min(chain[chain.index(following) :])
        chain.append(following)
    return chain[-1]


def dockets(
    claims: Sequence[Claim], parts: Sequence[Part], prose: str, memory: Memory, allowance: int
) -> list[Docket]:
    """Every claim, in as few requests as fit `allowance` tokens beside a part's text."""
    filled: list[Docket] = []
    open_dockets: dict[int, tuple[Docket, int]] = {}
    for claim in claims:
        part = _part_holding(claim, parts)
        entry = _entry(claim, prose, part, memory)
        key, cost = part.number if part else 0, estimate_tokens(entry)
        docket, room = open_dockets.get(key, (None, 0))
        if docket is None or cost > room or len(docket.claims) == _MOST_CLAIMS:
            docket, room = Docket(part), allowance if part else 2 * allowance
            filled.append(docket)
        docket.claims.append(claim)
        docket.entries.append(entry)
        open_dockets[key] = docket, room - cost
    return filled


def _part_holding(claim: Claim, parts: Sequence[Part]) -> Part | None:
    start = (claim.earlier if isinstance(claim.earlier, Evidence) else claim.later).start
    return next(
        (p for p in parts if p.shown.start <= start and claim.later.end <= p.shown.end), None
    )


def _entry(claim: Claim, prose: str, part: Part | None, memory: Memory) -> str:
    lines = [claim.message]
    passages = [each for each in (claim.earlier, claim.later) if isinstance(each, Evidence)]
    for label, side in (("Earlier", claim.earlier), ("Later", claim.later)):
        if isinstance(side, Statement):
            lines.append(f"The author's canon, which counts as a passage: {side.worded}")
        elif part:
            lines.append(f"{label}: {one_line(side.quote)}")
        else:
            before = prose[max(0, side.start - _CONTEXT) : side.start]
            after = prose[side.end : side.end + _CONTEXT]
            excerpt = one_line(f"…{before}>>>{side.quote}<<<{after}…")
            lines.append(f"{label}, in scene {side.scene}, between >>> and <<<: {excerpt}")
    if part is None or part.count > 1:
        for other in memory.related(claim.entity, claim.message, passages):
            if not (part and part.shown.overlaps(other.span)):
                lines.append(f"Elsewhere, in scene {other.scene}: {one_line(other.quote)}")
    return "\n".join(lines)
