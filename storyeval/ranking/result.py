"""What `rank` returns."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from storyeval.core import Failure, Result, counted
from storyeval.core.result import as_document


@dataclass(frozen=True, slots=True)
class WorstCase:
    """A story and its mean rating, or a prompt and the share of its comparisons won."""

    story_id: str | None
    prompt_id: str | None
    value: float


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
    n: int
    """This and the rest are of the system's labels as they stand, with nothing fitted."""
    prompts: int | None = None
    mean: float | None = None
    win_rate: float | None = None
    mean_rank: float | None = None
    worst_tenth: float | None = None
    """The mean of its lowest tenth of stories, or its win rate on its lowest tenth of prompts."""
    worst: tuple[WorstCase, ...] = ()


@dataclass(frozen=True, slots=True)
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
    neighbours: tuple[Pair, ...] = field(repr=False)


Part = Board | Control


@dataclass(frozen=True, repr=False)
class RankResult(Result):
    """Leaderboards, best system first. The raw ones come first, then those with a control."""

    kind: str
    signature: str
    boards: tuple[Board, ...]
    controls: tuple[Control, ...] = ()
    notes: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()

    def __repr__(self) -> str:
        first = self.main_boards[0]
        sizes = f"{counted(len(self.boards), 'board')}, {counted(len(self.failures), 'failure')}"
        return f"<RankResult: {sizes}. On {first.criterion}, {first.summary}>"

    @property
    def main_boards(self) -> list[Board]:
        """Each criterion's board as people corrected it, or else its raw one."""
        corrected = [board for board in self.boards if board.control == "human"]
        done = {board.criterion for board in corrected}
        return corrected + [b for b in self.boards if b.control is None and b.criterion not in done]

    def beside(self, board: Board) -> list[Board]:
        """The other boards on which its systems stand for its criterion."""
        names = {standing.system for standing in board.systems}
        return [
            other
            for other in self.boards
            if other is not board
            and other.criterion == board.criterion
            and any(standing.system in names for standing in other.systems)
        ]

    def to_dict(self) -> dict[str, Any]:
        return {**as_document(self), "pending": 0}

    def to_frame(self) -> pd.DataFrame:
        """A row for each system on each board."""
        rows = [
            {"criterion": board.criterion, "control": board.control, "group": board.group}
            | as_document(standing)
            for board in self.boards
            for standing in board.systems
        ]
        return pd.DataFrame(rows).drop(columns="worst")
