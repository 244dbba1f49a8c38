"""Canon: the statements of a bible, and the findings that contradict them."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from storyeval.continuity.findings import Finding
from storyeval.core.resources import packaged_toml


@cache
def canon_wording() -> dict[str, Any]:
    return packaged_toml("storyeval.continuity.bible", "canon_wording.toml")


@dataclass(frozen=True, slots=True)
class Statement:
    """One fact of a bible file. A sentence of prose has no attribute, and may have no entity."""

    file: str
    line: int
    entity: str
    quote: str
    attribute: str = ""
    value: str = ""
    aliases: tuple[str, ...] = ()

    @property
    def worded(self) -> str:
        """The quote, with the entity's name before it if the quote lacks that."""
        is_named = self.entity.casefold() in self.quote.casefold()
        return self.quote if is_named else f"{self.entity}: {self.quote}"


@dataclass(frozen=True, slots=True)
class CanonFinding(Finding):
    """A passage that contradicts canon. `evidence` has only that passage."""

    canon: Statement
