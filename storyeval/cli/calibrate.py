"""`storyeval calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from storyeval.cli import console, labels
from storyeval.cli.options import Common, column_option, common_options
from storyeval.core import InputError, files

if TYPE_CHECKING:
    from storyeval.pipeline.calibration.result import CalibrateResult

_HEAVIEST = 3
_file = click.Path(path_type=Path)


@click.command()
@labels.human_option("People's labels, to fit a predictor to.")
@labels.judge_option
@click.option("--apply", type=_file, metavar="FILE", help="Rate stories with this saved predictor.")
@click.option(
    "--out",
    type=_file,
    metavar="FILE",
    help="Save the predictor (JSON); with --apply, its ratings.",
)
@click.option("--predictions", type=_file, metavar="TABLE", help="Save the out-of-fold ratings.")
@click.option("--name", default="calibrated", show_default=True, help="Its name as a rater.")
@labels.stories_option
@labels.criterion_option
@labels.exclude_option
@labels.scale_option
@labels.resamples_option
@column_option
@common_options
def command(out: Path | None, predictions: Path | None, common: Common, **options: Any) -> int:
    """Combine judges and metrics into one predictor of people's scores."""
    from storyeval.pipeline.calibrating import calibrate

    saved, tables = (None, [out, predictions]) if options["apply"] else (out, [predictions])
    read = [*(options["human"] or ()), *options["judge"], *(options["stories"] or ())]
    for path in filter(None, (out, predictions)):
        files.refuse_overwrite(path, filter(None, [*read, options["apply"]]))
    for path in filter(None, tables):
        files.check_table_path(path)
    if saved and saved == predictions:
        raise InputError(f"--out and --predictions are both {saved}. Give each its own file.")
    with console.progress_bars() as progress:
        result = calibrate(seed=common.seed, progress=progress, **options)
    if saved:
        files.write_json(saved, result.calibration.model_dump(mode="json"))
        console.note(f"Wrote {saved}. Use it with: storyeval calibrate --apply {saved} --judge ...")
    for path in filter(None, tables):
        if not result.ratings:
            raise InputError(
                f"There are no ratings for {path}. A fit to votes gives them with --apply."
            )
        files.write_table(path, result.ratings)
        console.note(f"Wrote {path}.")
    return console.finish(result, lambda: show(result), as_json=common.as_json)


def show(result: "CalibrateResult") -> None:
    console.paragraph(result.summary, bold=True)
    method = (
        "kendall"
        if any(row.method == "kendall" and row.level == "pooled" for row in result.results)
        else "accuracy"
    )
    cells = {
        (row.judge, row.criterion): row
        for row in (*result.baselines, *result.results)
        if (row.level, row.method) == ("pooled", method)
    }
    rivals = list(dict.fromkeys(row.judge for row in result.baselines))
    lines = []
    for formula in result.calibration.criteria if result.results else ():
        own = cells[result.calibration.name, formula.criterion]
        beside = [cells.get((name, formula.criterion)) for name in rivals]
        heaviest = sorted(formula.inputs, key=lambda each: -abs(each.weight))[:_HEAVIEST]
        lines.append(
            [
                formula.criterion,
                ", ".join(each.name for each in heaviest),
                console.number(own.value),
                console.span(own.low, own.high),
                *(console.number(row.value if row else None) for row in beside),
            ]
        )
    if lines:
        console.say()
        console.table(
            ["criterion", "heaviest inputs", method, "95% interval", *rivals], lines, left=2
        )
    if result.notes:
        console.say()
    for line in result.notes:
        console.paragraph(line, bullet="- ")
