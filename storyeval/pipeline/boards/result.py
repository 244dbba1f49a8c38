"""What `rank` returns."""

from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from storyeval.core import Failure, Result


@dataclass(frozen=True, slots=True)
class WorstCase:
    """A story and its mean rating, or a prompt and the share of its comparisons won."""

    story_id: str | None
    prompt_id: str | None
    value: float


@dataclass(frozen=True, slots=True)
class Record:
    """A system's labels as they stand, with nothing fitted."""

    n: int
    prompts: int | None = None
    mean: float | None = None
    win_rate: float | None = None
    mean_rank: float | None = None
    worst_tenth: float | None = None
    """The mean of its lowest tenth of stories, or its win rate on its lowest tenth of prompts."""
    worst: tuple[WorstCase, ...] = ()


@dataclass(frozen=True, slots=True)
class Standing:
    system: str
    strength: float
    low: float | None
    high: float | None
    rank: int
    rank_low: int | None
    rank_high: int | None
    flags: tuple[str, ...]
    """Any of `unbeaten`, `winless`, `unbounded` and `few_prompts`."""
    missing_resamples: int
    failures: int
    record: Record

    def to_dict(self) -> dict[str, Any]:
        row = asdict(self)
        record: dict[str, Any] = row.pop("record")
        return row | record | {"flags": list(self.flags), "worst": list(record["worst"])}


@dataclass(frozen=True)
class Pair:
    """The paired test of two systems. `distinct` is None where there are too few prompts."""

    better: str
    worse: str
    difference: float
    low: float | None
    high: float | None
    p: float | None
    p_adjusted: float | None
    distinct: bool | None
    more_prompts: int | None
    """For neighbours not told apart: about how many more prompts that would take."""


@dataclass(frozen=True, slots=True)
class Control:
    """The size of a length or position effect, or the reason why it was not measured."""

    criterion: str
    control: str
    group: int | None
    effect: float | None = None
    low: float | None = None
    high: float | None = None
    summary: str | None = None
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class Board:
    criterion: str
    control: str | None
    group: int | None
    """Numbered from 1 when the labels fall into sets of systems that never met."""
    method: str
    signature: str
    metric: bool
    resampled: str
    units: int
    n: int
    summary: str
    notes: tuple[str, ...]
    systems: tuple[Standing, ...]
    pairs: tuple[Pair, ...] = field(repr=False)
    win_probability: tuple[tuple[float | None, ...], ...] = field(repr=False)
    """The chance that the row's system beats the column's, both in the order of `systems`."""

    @property
    def neighbours(self) -> tuple[Pair, ...]:
        place = {standing.system: index for index, standing in enumerate(self.systems)}
        return tuple(pair for pair in self.pairs if place[pair.worse] - place[pair.better] == 1)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__} | {
            "notes": list(self.notes),
            "systems": [standing.to_dict() for standing in self.systems],
            "pairs": [dict(vars(pair)) for pair in self.pairs],
            "win_probability": [list(row) for row in self.win_probability],
            "neighbours": [dict(vars(pair)) for pair in self.neighbours],
        }


@dataclass(frozen=True)
class RankResult(Result):
    """Leaderboards, best system first. The raw ones come first, then those with a control."""

    kind: str
    signature: str
    boards: tuple[Board, ...]
    controls: tuple[Control, ...] = ()
    notes: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = field(default=(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "signature": self.signature,
            "boards": [board.to_dict() for board in self.boards],
            "controls": [asdict(control) for control in self.controls],
            "notes": list(self.notes),
            "failures": [failure.to_dict() for failure in self.failures],
            "pending": 0,
        }

    def to_frame(self) -> pd.DataFrame:
        """A row for each system on each board."""
        rows = [
            {"criterion": board.criterion, "control": board.control, "group": board.group}
            | standing.to_dict()
            for board in self.boards
            for standing in board.systems
        ]
        return pd.DataFrame(rows).drop(columns="worst")
