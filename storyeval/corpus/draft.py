"""A story as a reader found it, before the whole corpus settles its ids."""

from dataclasses import dataclass, field
from typing import Any

from storyeval.core import Segment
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
