"""The options of `generate`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from storyeval.core import InputError, option

if TYPE_CHECKING:
    from storyeval.llm import ModelLike

DEFAULT_SYSTEM = "single-pass"
DEFAULT_WORDS = 1000


@dataclass(frozen=True, kw_only=True)
class GenerateOptions:
    systems: str | Iterable[str] = DEFAULT_SYSTEM
    words: int | None = None
    """By default what each prompt asks for, or else DEFAULT_WORDS."""
    roles: "Mapping[str, ModelLike]" = field(default_factory=dict)
    revise: bool = False

    def __post_init__(self) -> None:
        if self.words is not None and (not isinstance(self.words, int) or self.words < 1):
            raise InputError(
                f"{option('words')} must be a whole number of 1 or more, got {self.words!r}."
            )
