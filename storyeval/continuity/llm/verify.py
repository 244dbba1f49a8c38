"""Have the model verify each claim. A claim with no verdict is unverified, never confirmed."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from storyeval.continuity.bible.canon import Statement
from storyeval.continuity.findings import Finding
from storyeval.continuity.graph.facts import Evidence
from storyeval.continuity.llm import prompts
from storyeval.continuity.llm.claims import Candidate
from storyeval.continuity.llm.outcome import Unverified
from storyeval.continuity.llm.parts import StoryPart
from storyeval.continuity.llm.recall import FactIndex
from storyeval.continuity.llm.replies import CONFIDENCE, Verdicts, VerifierVerdict
from storyeval.core import listed
from storyeval.core.formatting import one_line
from storyeval.llm import CallFailed, Model, Reply, Stopped, estimate_tokens, final_json

_TOKENS_PER_VERDICT = 60
_MAX_CLAIMS = 60
_CONTEXT_CHARACTERS = 700


def read_verdicts(reply: Reply, count: int, *, needs_all: bool) -> dict[int, VerifierVerdict]:
    """The verdicts on claims 1 to `count`. Two that disagree on a claim are none."""
    given = list(filter(None, Verdicts.model_validate(final_json(reply.text)).verdicts))
    numbers = {each.number for each in given}
    if 0 in numbers and count not in numbers:
        raise ValueError("it numbers the claims from 0, and they are numbered from 1")
    verdicts = {}
    for number in range(1, count + 1):
        own = [each for each in given if each.number == number]
        if len({each.verdict for each in own}) == 1:
            verdicts[number] = own[0]
    skipped = [str(number) for number in range(1, count + 1) if number not in verdicts]
    if not verdicts or (skipped and needs_all):
        raise ValueError(f"it has no single verdict on claim {listed(skipped)}")
    return verdicts


def upheld(verdicts: dict[int, VerifierVerdict]) -> dict[int, float]:
    """The confidence of each claim that stands. Of those on one slip, only the surest does."""
    sure = {n: CONFIDENCE[each.verdict] for n, each in verdicts.items() if each.verdict != "no"}
    same_as = {number: verdicts[number].same_as for number in sure}
    best: dict[int, int] = {}
    for number in sorted(sure, key=lambda n: (-sure[n], same_as[n] is not None, n)):
        best.setdefault(_root(number, same_as), number)
    return {number: sure[number] for number in sorted(best.values())}


def _root(number: int, same_as: dict[int, int | None]) -> int:
    """The claim that stands for this one's group. Models do write circles of `same_as`."""
    chain = [number]
    while (following := same_as[chain[-1]]) in same_as:
        if following in chain:
            return min(chain[chain.index(following) :])
        chain.append(following)
    return chain[-1]


class ClaimGroup(NamedTuple):
    """The claims of one request, each with its wording, and the part that holds their passages."""

    part: StoryPart | None
    entries: list[tuple[Candidate, str]]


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
                expected_tokens=_TOKENS_PER_VERDICT * len(entries),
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
    claims: Sequence[Candidate],
    parts: Sequence[StoryPart],
    prose: str,
    memory: FactIndex,
    allowance: int,
) -> list[ClaimGroup]:
    """Every claim, in as few requests as fit `allowance` tokens beside a part's text."""
    groups: list[ClaimGroup] = []
    latest: dict[int, tuple[ClaimGroup, int]] = {}
    for claim in claims:
        part = _part_holding(claim, parts)
        entry = _entry(claim, prose, part, memory)
        key, cost = part.number if part else 0, estimate_tokens(entry)
        group, room = latest.get(key, (None, 0))
        if group is None or cost > room or len(group.entries) == _MAX_CLAIMS:
            group, room = ClaimGroup(part, []), allowance if part else 2 * allowance
            groups.append(group)
        group.entries.append((claim, entry))
        latest[key] = group, room - cost
    return groups


def _part_holding(claim: Candidate, parts: Sequence[StoryPart]) -> StoryPart | None:
    start = (claim.earlier if isinstance(claim.earlier, Evidence) else claim.later).start
    return next(
        (p for p in parts if p.shown.start <= start and claim.later.end <= p.shown.end), None
    )


def _entry(claim: Candidate, prose: str, part: StoryPart | None, memory: FactIndex) -> str:
    lines = [claim.message]
    passages = [each for each in (claim.earlier, claim.later) if isinstance(each, Evidence)]
    for label, side in (("Earlier", claim.earlier), ("Later", claim.later)):
        if isinstance(side, Statement):
            lines.append(f"The author's canon, which counts as a passage: {side.worded}")
        elif part:
            lines.append(f"{label}: {one_line(side.quote)}")
        else:
            before = prose[max(0, side.start - _CONTEXT_CHARACTERS) : side.start]
            after = prose[side.end : side.end + _CONTEXT_CHARACTERS]
            excerpt = one_line(f"…{before}>>>{side.quote}<<<{after}…")
            lines.append(f"{label}, in scene {side.scene}, between >>> and <<<: {excerpt}")
    if part is None or part.count > 1:
        for other in memory.related(claim.entity, claim.message, passages):
            if not (part and part.shown.overlaps(other.span)):
                lines.append(f"Elsewhere, in scene {other.scene}: {one_line(other.quote)}")
    return "\n".join(lines)
