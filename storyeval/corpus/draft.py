"""A story as a reader found it, before the whole corpus settles its ids."""

from dataclasses import dataclass, field
from typing import Any

from storyeval.core import InputError, Segment
from storyeval.core.spill_buffer import Slot


@dataclass(slots=True)
class Draft:
    text: str
    system: str
    place: str
    """Where it came from, as an error message would say it."""
    row: int = 1
    id: str | None = None
    prompt_id: str | None = None
    prompt: str | None = None
    reference: str | None = None
    segments: tuple[Segment, ...] = ()
    extra: dict[str, Any] = field(default_factory=dict)
    path: str | None = None
    slot: Slot | None = None
    """Where the text lies, if it has been put on a shelf."""


MOST_WORDS = 2_000_000

MOST_CHARACTERS = 30_000_000


def check_length(text: str, place: str) -> None:
    if len(text) > MOST_CHARACTERS or (
        len(text) > 2 * MOST_WORDS and len(text.split(maxsplit=MOST_WORDS)) > MOST_WORDS
    ):
        raise InputError(
            f"{place}: a story may have up to {MOST_WORDS:,} words and {MOST_CHARACTERS:,} "
            "characters, and this has more. Split it into volumes."
        )
