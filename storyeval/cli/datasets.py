"""`storyeval datasets`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from storyeval.cli import console
from storyeval.cli.options import CommonFlags, common_options

if TYPE_CHECKING:
    from storyeval.datasets.api import DatasetsResult


@click.command("datasets")
@click.argument("name", required=False)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Save the set here as plain tables.",
)
@common_options
def command(name: str | None, out: Path | None, common: CommonFlags) -> int:
    """List the public sets that dataset:NAME stands for, or save one."""
    from storyeval.datasets.api import list_datasets, save_dataset

    if out and not name:
        raise click.UsageError("--out saves one set. Give its name.")
    result = save_dataset(name, out) if name and out else list_datasets(name)
    return console.finish(result, lambda: _show(result), as_json=common.as_json)


def _show(result: "DatasetsResult") -> None:
    for each in result.datasets:
        size = f"{each.megabytes} MB, " if each.megabytes else ""
        console.say(f"dataset:{each.name} ({size}{each.licence})", bold=True)
        for line in (each.contents, f"Tables: {', '.join(each.tables)}.", each.citation, each.url):
            console.paragraph(line, bullet="  ")
        console.say()
    if result.files:
        console.paragraph(f"Saved {', '.join(result.files)}.")
    else:
        console.paragraph(
            "Give dataset:NAME in place of a corpus, prompts or labels, or dataset:NAME/TABLE for "
            "one table. A set is downloaded from its authors on first use."
        )
