"""What a tier looks for and how much of it it finds, so that no findings is not "no errors"."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Coverage:
    """The figures are the first row of the table on each tier's page of the manual."""

    tier: str
    looks_for: tuple[str, ...]
    cannot_see: tuple[str, ...]
    precision: float | None
    recall: float | None
    """The share of all known errors that the tier found; None until it has been measured."""
    recall_stated: float | None
    """The same, for planted errors in which the text gives both values outright."""
