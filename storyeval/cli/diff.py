"""`storyeval diff`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from storyeval.cli import console
from storyeval.cli.options import CommonFlags, comma_list, common_options
from storyeval.core.formatting import figure

if TYPE_CHECKING:
    from storyeval.pipeline.diff.result import DiffResult

_HEADER = ("system", "measure", "verdict", "before", "after", "change", "95% interval")


@click.command("diff")
@click.argument("before", type=click.Path(path_type=Path))
@click.argument("after", type=click.Path(path_type=Path))
@click.option(
    "--measures",
    multiple=True,
    callback=comma_list,
    metavar="A,B",
    help="Only these: metrics, contradictions, empty, judge, people or judge:CRITERION.",
)
@click.option("--strict", is_flag=True, help="Exit with status 1 if anything got clearly worse.")
@common_options
def command(
    before: Path, after: Path, measures: tuple[str, ...], strict: bool, common: CommonFlags
) -> int:
    """Show what changed between two run folders, beyond noise."""
    from storyeval.pipeline.diff.api import diff

    result = diff(before, after, measures=measures)
    status = console.finish(result, lambda: show(result), as_json=common.as_json)
    return console.GATE_FAILED if strict and result.regressed else status


def _gap(value: float) -> str:
    """With its sign, and never rounded to nothing."""
    return f"{value:+.1g}" if abs(value) < 0.001 else "+" * (value > 0) + figure(value)


def show(result: "DiffResult") -> None:
    console.paragraph(result.summary, bold=True)
    rows = [
        (
            *(each.system, each.measure, each.verdict),
            *(figure(each.before), figure(each.after), _gap(each.difference or 0)),
            "–"
            if each.low is None or each.high is None
            else f"{_gap(each.low)} to {_gap(each.high)}",
            each.prompts,
            f"{each.p_adjusted:.3f}".replace("0.000", "<0.001"),
        )
        for each in result.clear
    ]
    if rows:
        console.say()
        console.table((*_HEADER, "prompts", "p (Holm)"), rows, left=3)
    if result.notes:
        console.say()
    for note in result.notes:
        console.paragraph(note, bullet="- ")
