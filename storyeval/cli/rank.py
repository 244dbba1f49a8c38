"""`storyeval rank`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from storyeval.cli import console, labels
from storyeval.cli.options import CommonFlags, column_option, common_options
from storyeval.core import counted
from storyeval.core.formatting import percent
from storyeval.ranking.options import RankOptions

if TYPE_CHECKING:
    from storyeval.ranking.result import Board, RankResult, Standing

_MAX_FULL_BOARDS = 6


@click.command()
@click.argument(
    "tables", metavar="TABLE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@labels.human_option("People's labels on a random sample, to correct the judge's bias.")
@labels.stories_option
@labels.criterion_option
@click.option("--rater", "raters", multiple=True, metavar="NAME", help="Only this rater's labels.")
@labels.exclude_option
@labels.scale_option
@click.option("--total", is_flag=True, help="Also rank by the sum of the ratings over criteria.")
@labels.as_rankings_option
@labels.resample_option
@labels.resamples_option
@column_option
@common_options
def command(
    tables: tuple[Path, ...],
    human: list[Path] | None,
    stories: list[Path] | None,
    common: CommonFlags,
    **flags: Any,
) -> int:
    """Rank systems from votes, ratings or rankings, with intervals."""
    from storyeval.ranking.api import rank_systems

    options = RankOptions(**flags)
    with console.progress_bars() as progress:
        result = rank_systems(
            tables, options, common.context(progress), human=human, stories=stories
        )
    return console.finish(result, lambda: show(result), as_json=common.as_json)


def show(result: "RankResult") -> None:
    main = result.main_boards
    in_full = main if len(main) <= _MAX_FULL_BOARDS else main[:1]
    if len(main) > 1:
        for board in main:
            console.paragraph(f"{_title(board)}: {board.summary}", bullet="- ")
    for board in in_full:
        if len(main) > 1:
            console.say()
        _show_board(board, result)
    closing: list[str] = list(result.notes)
    unmeasured = {(each.control, each.reason) for each in result.controls if each.reason}
    closing += [f"No control for {name}: {reason}." for name, reason in sorted(unmeasured)]
    if len(in_full) < len(main):
        closing.append("For another board, give --criteria NAME; --json has them all.")
    if closing:
        console.say()
    for line in closing:
        console.paragraph(line)


def _title(board: "Board") -> str:
    group = f", group {board.group}" if board.group else ""
    return board.criterion + group + (", corrected by people" if board.control == "human" else "")


def _show_board(board: "Board", result: "RankResult") -> None:
    from storyeval.reports.ranking import METHODS

    console.paragraph(f"{_title(board)}: {board.summary}", bold=True)
    method = METHODS[board.method]
    units = counted(board.units, board.resampled[:-1])
    has_intervals = any(standing.rank_low for standing in board.systems)
    basis = f"; intervals resample {units}" if has_intervals else f" on {units}"
    console.paragraph(f"{method.measure}s from {counted(board.n, method.label)}{basis}.")
    console.say()
    _show_table(board, result.beside(board))
    effects = [
        f"{'Uncorrected. ' if board.control else ''}{each.summary}"
        for each in result.controls_of(board)
        if each.summary
    ]
    if effects or board.notes:
        console.say()
    for line in (*board.notes, *effects):
        console.paragraph(line, bullet="- ")


def _show_table(board: "Board", beside: Sequence["Board"]) -> None:
    standings = board.systems
    largest = max(abs(standing.strength) for standing in standings)
    digits = 2
    if board.method == "adjusted-mean" and largest > 0:
        digits = min(max(2 - math.floor(math.log10(largest)), 0), 6)
    columns = {
        "#": [str(each.rank) for each in standings],
        "system": [each.system for each in standings],
        "strength": [console.number(each.strength, digits) for each in standings],
        "95% interval": [console.span(each.low, each.high, digits) for each in standings],
        "ranks": [_ranks(each) for each in standings],
        **_plain_columns(standings, digits),
    }
    for other in beside:
        cells = {s.system: f"{console.number(s.strength, digits)} #{s.rank}" for s in other.systems}
        header = f"net of {other.control}" if other.control else "uncorrected"
        columns[header] = [cells.get(each.system, "–") for each in standings]
    if any(each.failures for each in standings):
        columns["failed"] = [f"{each.failures:,}" for each in standings]
    shown = {name: cells for name, cells in columns.items() if set(cells) != {"–"}}
    console.table(list(shown), zip(*shown.values(), strict=True), left=2)


def _ranks(standing: "Standing") -> str:
    low, high = standing.rank_low, standing.rank_high
    return "–" if low is None else str(low) if low == high else f"{low}–{high}"


def _plain_columns(standings: Sequence["Standing"], digits: int) -> dict[str, list[str]]:
    if standings[0].mean is not None:
        return {
            "mean": [console.number(each.mean, digits) for each in standings],
            "worst 10%": [console.number(each.worst_tenth, digits) for each in standings],
        }

    return {
        "mean rank": [console.number(each.mean_rank, 3) for each in standings],
        "won": [percent(each.win_rate) for each in standings],
        "worst 10%": [percent(each.worst_tenth) for each in standings],
    }
