"""Reading a verifying reply: which claims it judges, and which of those stand."""

from storyeval.atlas.llm_tier.replies import CONFIDENCE, Verdict, Verdicts
from storyeval.core import listed
from storyeval.llm import Reply, final_json


def read_verdicts(reply: Reply, count: int, *, needs_all: bool) -> dict[int, Verdict]:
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


def upheld(verdicts: dict[int, Verdict]) -> dict[int, float]:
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
