"""The options of each export."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from storyeval.core import InputError

if TYPE_CHECKING:
    from storyeval.judges.panel import PanelLike
    from storyeval.judges.rubric import RubricLike
    from storyeval.llm import ModelLike


@dataclass(frozen=True, kw_only=True)
class BacktranslationOptions:
    model: "ModelLike"
    """The teacher."""
    system: str = "agents-room"
    only: Iterable[str] = ()
    """The roles to keep, such as `planner` or `writer.climax`. By default all are kept."""
    out: Path | None = None


@dataclass(frozen=True, kw_only=True)
class PreferenceOptions:
    model: "ModelLike"
    judge: "ModelLike | None" = None
    """By default, `model`."""
    system: str = "magnet"
    """It may have options, as in `magnet:steps=30`."""
    words: int | None = None
    roles: "Mapping[str, ModelLike]" = field(default_factory=dict)
    columns: Mapping[str, str] | None = None
    out: Path | None = None


@dataclass(frozen=True, kw_only=True)
class PremiseOptions:
    judge: "PanelLike | None" = None
    rubric: "RubricLike" = "storywriter"
    min_score: float | None = None
    """The lowest mean rating that is kept. By default, the middle of the rubric's scale."""
    max_errors: int = 0
    check_model: "ModelLike | None" = None
    out: Path | None = None

    def __post_init__(self) -> None:
        if not self.judge and self.min_score is not None:
            raise InputError("--min-score needs a judge. Add --judge MODEL.")
