"""Having the model test each claim. A claim with no verdict is unverified, never confirmed."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from storyeval.atlas.canon import Statement
from storyeval.atlas.facts import Evidence
from storyeval.atlas.findings import Finding
from storyeval.atlas.llm_tier import prompts
from storyeval.atlas.llm_tier.claims import Claim
from storyeval.atlas.llm_tier.outcome import Unverified
from storyeval.atlas.llm_tier.parts import Part
from storyeval.atlas.llm_tier.recall import Memory
from storyeval.atlas.llm_tier.replies import CONFIDENCE
from storyeval.atlas.llm_tier.verdicts import read_verdicts, upheld
from storyeval.core.formatting import one_line
from storyeval.llm import CallFailed, Model, Stopped, estimate_tokens

_TOKENS_A_VERDICT = 60
_MOST_CLAIMS = 60
_CONTEXT = 700


class ClaimGroup(NamedTuple):
    """The claims of one request, each with its wording, and the part that holds their passages."""

    part: Part | None
    entries: list[tuple[Claim, str]]


def verify(group: ClaimGroup, model: Model, max_tokens: int) -> list[Finding | Unverified]:
    """What becomes of each claim that the model does not strike out.

    Claims that a reply skips are put once more, on their own. A reply that skips one then is
    unusable, so it is repaired or retried like any other, in a batch too.
    """
    outcomes: list[Finding | Unverified] = []
    entries = group.entries
    for needs_all in (False, True):
        listing = "\n\n".join(f"Claim {n}. {entry}" for n, (_, entry) in enumerate(entries, 1))
        try:
            verdicts = model.ask_parsed(
                prompts.verify(group.part, listing),
                partial(read_verdicts, count=len(entries), needs_all=needs_all),
                max_tokens=max_tokens,
                expected_tokens=_TOKENS_A_VERDICT * len(entries),
                form=_form(len(entries)),
            )
        except (CallFailed, Stopped) as failure:
            return outcomes + [Unverified(claim.finding(0), failure.reason) for claim, _ in entries]
        outcomes += (entries[n - 1][0].finding(sure) for n, sure in upheld(verdicts).items())
        entries = [entry for n, entry in enumerate(entries, 1) if n not in verdicts]
        if not entries:
            break
    return outcomes


def _form(count: int) -> list[str | list[str]]:
    form: list[str | list[str]] = []
    for number in range(1, count + 1):
        opening = ", " if form else '{"verdicts": ['
        form += [f'{opening}{{"number": {number}, "verdict": "', ["no", *CONFIDENCE], '"}']
    return [*form, "]}"]


def grouped(
    claims: Sequence[Claim], parts: Sequence[Part], prose: str, memory: Memory, allowance: int
) -> list[ClaimGroup]:
    """Every claim, in as few requests as fit `allowance` tokens beside a part's text."""
    groups: list[ClaimGroup] = []
    latest: dict[int, tuple[ClaimGroup, int]] = {}
    for claim in claims:
        part = _part_holding(claim, parts)
        entry = _entry(claim, prose, part, memory)
        key, cost = part.number if part else 0, estimate_tokens(entry)
        group, room = latest.get(key, (None, 0))
        if group is None or cost > room or len(group.entries) == _MOST_CLAIMS:
            group, room = ClaimGroup(part, []), allowance if part else 2 * allowance
            groups.append(group)
        group.entries.append((claim, entry))
        latest[key] = group, room - cost
    return groups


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
