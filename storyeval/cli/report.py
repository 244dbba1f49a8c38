"""`storyeval report`."""

from pathlib import Path

import click

from storyeval.cli.options import Common, common_options
from storyeval.cli.run import finish


@click.command("report")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Where to write it.  [default: report.html in the run]",
)
@common_options
def command(run: Path, out: Path | None, common: Common) -> int:
    """Draw the report of a run folder again."""
    from storyeval.pipeline.reporting import report

    return finish(report(run, out), common)
