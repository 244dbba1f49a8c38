"""What an author has laid down outside a story, and a passage that goes against it."""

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
        """The statement as it reads with nothing around it."""
        is_named = self.entity.casefold() in self.quote.casefold()
        return self.quote if is_named else f"{self.entity}: {self.quote}"

    def to_dict(self) -> dict[str, Any]:
        return {"where": f"{self.file}:{self.line}", "line": self.line, "quote": self.worded}


@dataclass(frozen=True, slots=True)
class CanonFinding(Finding):
    """Its first side is not in the story, so `evidence` has only the passage at fault."""

    canon: Statement

    def to_dict(self) -> dict[str, Any]:
        return Finding.to_dict(self) | {"canon": self.canon.to_dict()}
