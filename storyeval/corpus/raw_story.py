"""A story as a reader found it, before ids are assigned across the whole corpus."""

from dataclasses import dataclass, field
from typing import Any

from storyeval.core import InputError, Segment
from storyeval.core.spill_buffer import Slot

MAX_WORDS = 2_000_000
MAX_CHARACTERS = 30_000_000


@dataclass(slots=True)
class RawStory:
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
    """Where the text is on disk, if the corpus is too large to keep in memory."""


def check_length(text: str, place: str) -> None:
    if len(text) > MAX_CHARACTERS or (
        len(text) > 2 * MAX_WORDS and len(text.split(maxsplit=MAX_WORDS)) > MAX_WORDS
    ):
        raise InputError(
            f"{place}: a story may have up to {MAX_WORDS:,} words and {MAX_CHARACTERS:,} "
            "characters, and this has more. Split it into volumes."
        )
