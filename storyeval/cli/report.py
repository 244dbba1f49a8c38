"""`storyeval report`."""

from pathlib import Path

import click

from storyeval.cli import console
from storyeval.cli.options import CommonFlags, comma_list, common_options
from storyeval.cli.run import finish


@click.command("report")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Where to write the page, or the table.  [default: report.html in the run]",
)
@click.option(
    "--table",
    type=click.Choice(["csv", "markdown", "latex"], case_sensitive=False),
    help="Print one row a system, with intervals and n, and draw no page.",
)
@click.option(
    "--columns",
    multiple=True,
    callback=comma_list,
    metavar="A,B",
    help="The table's columns: metrics, contradictions, judge, people, judge:CRITERION, cost.",
)
@click.option(
    "--export",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also write each plot as SVG and PDF, and each table as CSV, Markdown and LaTeX.",
)
@click.option("--all-texts", is_flag=True, help="Keep every story's text, whatever the size.")
@common_options
def command(
    run: Path,
    out: Path | None,
    table: str | None,
    columns: tuple[str, ...],
    export: Path | None,
    all_texts: bool,
    common: CommonFlags,
) -> int:
    """Draw a run's report again, or export its tables and plots."""
    from storyeval.pipeline.report import report, report_table

    if table is None:
        if columns:
            raise click.UsageError("--columns chooses the columns of --table. Add that.")
        result = report(run, out, export=export, all_texts=all_texts)
        if export:
            console.note(f"Plots and tables: {export}")
        return finish(result, common)
    if export or all_texts:
        raise click.UsageError("--table draws no page. Give --export or --all-texts without it.")
    made = report_table(run, table, columns=columns, out=out)
    shown = f"Table: {out}" if out else made.table.removesuffix("\n")
    return console.finish(made, lambda: console.say(shown), as_json=common.as_json)
