"""`storyeval demo`."""

from pathlib import Path

import click

from storyeval.cli import console
from storyeval.cli.options import CommonFlags, common_options
from storyeval.cli.run import finish
from storyeval.core import Context


@click.command("demo")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="storyeval-demo",
    show_default=True,
    metavar="DIR",
    help="The run folder.",
)
@common_options
def command(out: Path, common: CommonFlags) -> int:
    """Run every stage on a small bundled corpus. No key is needed."""
    from storyeval.pipeline.demo import demo

    with console.progress_bars() as progress:
        result = demo(out, Context(seed=common.seed, jobs=common.jobs, progress=progress))
    return finish(result, common)
