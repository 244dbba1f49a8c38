"""One finding for each slip, where verdicts on it came from different requests."""

from collections.abc import Iterable

from storyeval.atlas.canon import CanonFinding
from storyeval.atlas.findings import Finding
from storyeval.text.words import words

_ALIKE = 0.6


def without_repeats(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The surest and then the earliest finding of each slip, in the story's order."""
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda each: (-each.confidence, each.evidence[-1].start)):
        if not any(_same_slip(finding, other) for other in kept):
            kept.append(finding)
    return tuple(sorted(kept, key=lambda each: (each.evidence[-1].start, each.id)))


def _same_slip(one: Finding, other: Finding) -> bool:
    if one.id == other.id:
        return True
    if one.kind != other.kind or type(one) is not type(other):
        return False
    if one.entity.casefold() != other.entity.casefold():
        return False
    if isinstance(one, CanonFinding) and isinstance(other, CanonFinding):
        return one.canon == other.canon
    if one.evidence[1].span.overlaps(other.evidence[1].span):
        return True
    # A fact that changes for good is contradicted again in every later part.
    first, second = set(words(one.message)), set(words(other.message))
    is_alike = len(first & second) >= _ALIKE * len(first | second)
    return is_alike and one.evidence[0].span.overlaps(other.evidence[0].span)
