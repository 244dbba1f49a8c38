"""Leaderboards as tables, and whose labels a run ranks."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from storyeval.core import listed
from storyeval.ranking.result import Board, RankResult, Standing
from storyeval.reports.table import Cell, Column, Table, decimals

if TYPE_CHECKING:
    from storyeval.judges.summary import SystemMeanRow
    from storyeval.reports.run import Run


class RankingMethod(NamedTuple):
    measure: str
    label: str
    """What it is fitted to, in the singular."""


METHODS = {
    "bradley-terry": RankingMethod("Bradley-Terry log-strength", "vote"),
    "plackett-luce": RankingMethod("Plackett-Luce log-strength", "ranking"),
    "adjusted-mean": RankingMethod("Adjusted mean", "rating"),
}
_CONTROL_TITLES = {None: "Uncorrected", "human": "Corrected by people"}


@dataclass(frozen=True, slots=True)
class RunRanking:
    source: str
    """`people` or `judge`, or `labels` where a table given as people's has a judge's rows."""
    rater: str
    """`people`, or the judges' names."""
    result: RankResult


def rankings_of(run: "Run") -> list[RunRanking]:
    """People's first, then the judge's."""
    others = run.rank_human.judged_by if run.rank_human else None
    given = ("labels", others) if others else ("people", "people")
    both = (*given, run.rank_human), ("judge", judge_names(run), run.rank)
    return [RunRanking(source, rater, result) for source, rater, result in both if result]


def judge_names(run: "Run") -> str:
    return listed(run.judge.judges, 3) if run.judge else "the judge"


def unranked_means(run: "Run") -> dict[str, dict[str, "SystemMeanRow"]]:
    """The judge's means by criterion and system, if no leaderboard shows its verdicts."""
    return run.judge.means if run.judge and not run.rank else {}


def board_title(board: Board) -> str:
    group = f", group {board.group}" if board.group else ""
    return board.criterion + group + (", corrected by people" if board.control == "human" else "")


def leaderboard(result: RankResult, board: Board) -> Table:
    """Each system's strength and rank, its strength under each control, and its raw figures."""
    rows = {each.system: each for each in board.systems}
    places = decimals(each.strength for each in board.systems)

    def raw(name: str, field: str, *, is_percent: bool = False) -> Column:
        cells = {system: Cell(getattr(each, field)) for system, each in rows.items()}
        return Column(name, cells, places=places, is_percent=is_percent)

    def controlled(control: str | None) -> Column:
        others = result.standings(board.criterion, control).items()
        cells = {name: Cell.of(s.strength, s, f"#{s.rank}") for name, s in others if name in rows}
        return Column(_CONTROL_TITLES.get(control, f"Net of {control}"), cells, places=places)

    is_rated = board.systems[0].mean is not None
    counts = {
        system: Cell(each.n, note=f"{each.failures:,} failed" if each.failures else "")
        for system, each in rows.items()
    }
    columns = [
        strength_column("Strength", board),
        Column("Rank", {name: Cell(s.rank, note=_rank_range(s)) for name, s in rows.items()}),
        *map(controlled, dict.fromkeys(other.control for other in result.beside(board))),
        raw("Mean", "mean") if is_rated else raw("Won", "win_rate", is_percent=True),
        raw("Worst 10%", "worst_tenth", is_percent=not is_rated),
        Column("Mean rank", {name: Cell(s.mean_rank) for name, s in rows.items()}, places=3),
        Column(f"{METHODS[board.method].label.capitalize()}s", counts),
    ]
    flags = {system: ", ".join(each.flags).replace("_", " ") for system, each in rows.items()}
    filled = [column for column in columns if not column.is_empty]
    return Table("system", dict.fromkeys(rows), filled, row_notes=flags)


def strength_column(name: str, board: Board) -> Column:
    return Column(name, {s.system: Cell.of(s.strength, s) for s in board.systems}, board.better)


def _rank_range(standing: Standing) -> str:
    low, high = standing.rank_low, standing.rank_high
    return "" if low == high else f"{low}–{high}"
