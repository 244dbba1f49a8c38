"""The options of `load`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from storyeval.corpus.sources import Source


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    references: "Source | None" = None
    rank_references: bool = False
    chapters: bool = False
