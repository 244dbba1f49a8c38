"""`storyeval rank`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from storyeval.cli import console, labels
from storyeval.cli.options import CommonFlags, column_option, common_options
from storyeval.cli.tables import show_table
from storyeval.core import counted
from storyeval.ranking.options import RankOptions

if TYPE_CHECKING:
    from storyeval.ranking.result import Board, RankResult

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
@labels.lower_is_better_option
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
    from storyeval.reports.ranking import board_title

    main = result.main_boards
    in_full = main if len(main) <= _MAX_FULL_BOARDS else main[:1]
    if len(main) > 1:
        for board in main:
            console.paragraph(f"{board_title(board)}: {board.summary}", bullet="- ")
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


def _show_board(board: "Board", result: "RankResult") -> None:
    from storyeval.reports.ranking import METHODS, board_title, leaderboard

    console.paragraph(f"{board_title(board)}: {board.summary}", bold=True)
    method = METHODS[board.method]
    units = counted(board.units, board.resampled[:-1])
    basis = f"; intervals resample {units}" if board.has_intervals else f" on {units}"
    way = " Lower is better." if board.better == "lower" else ""
    console.paragraph(f"{method.measure}s from {counted(board.n, method.label)}{basis}.{way}")
    console.say()
    show_table(leaderboard(result, board))
    effects = [
        f"{'Uncorrected. ' if board.control else ''}{each.summary}"
        for each in result.controls_of(board)
        if each.summary
    ]
    if effects or board.notes:
        console.say()
    for line in (*board.notes, *effects):
        console.paragraph(line, bullet="- ")
