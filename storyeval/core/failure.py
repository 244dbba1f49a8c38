"""The two ways in which a number can be missing. Neither is ever a score."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Failure:
    """Work on one item that should have given a result and did not."""

    id: str
    stage: str
    reason: str


@dataclass(frozen=True, slots=True)
class NotApplicable:
    """A value that is undefined for this input, such as ROUGE with no reference."""

    reason: str
