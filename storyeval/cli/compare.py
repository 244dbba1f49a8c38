"""`storyeval compare`."""

from pathlib import Path

import click

from storyeval.cli import console
from storyeval.cli.check import RunCheckFlags, checking_options
from storyeval.cli.generate import generating_options
from storyeval.cli.judge import judging_options
from storyeval.cli.model_options import ModelFlags, model_options
from storyeval.cli.options import (
    CommonFlags,
    column_option,
    comma_list,
    common_options,
    plugin_option,
    scheduler_option,
)
from storyeval.cli.run import finish
from storyeval.cli.score import scoring_options
from storyeval.generators.options import GenerateOptions
from storyeval.judges.options import JudgeOptions
from storyeval.metrics.options import ScoreOptions


@click.command("compare")
@click.argument("prompts", metavar="PROMPTS", type=click.Path(path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The run folder."
)
@click.option("--model", required=True, metavar="MODEL", help="The model that writes.")
@click.option(
    "--judge",
    multiple=True,
    callback=comma_list,
    metavar="MODEL",
    help="The model or panel that judges. It compares pairs unless given --rubric.",
)
@click.option(
    "--corpus",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="[NAME=]CORPUS",
    help="Also enter your own stories for these prompts.",
)
@generating_options("single-pass,agents-room,storywriter,magnet,ibsen")
@click.option(
    "--skip",
    multiple=True,
    callback=comma_list,
    metavar="STAGE",
    help="Leave out score, check, judge, rank or report.",
)
@scoring_options
@checking_options("check-")
@judging_options
@model_options
@plugin_option
@column_option
@scheduler_option
@common_options
def command(
    prompts: Path,
    out: Path,
    model: str,
    judge: tuple[str, ...],
    corpus: tuple[Path, ...],
    generating: GenerateOptions,
    skip: tuple[str, ...],
    scoring: ScoreOptions,
    checking: RunCheckFlags,
    judging: JudgeOptions,
    calling: ModelFlags,
    columns: dict[str, str],
    scheduler: str | None,
    common: CommonFlags,
) -> int:
    """Generate with several systems, then score, check, judge and rank them."""
    from storyeval.pipeline.compare import compare
    from storyeval.pipeline.options import RunOptions

    options = RunOptions(
        panel=judge or None, skip=skip, score=scoring, check=checking.options(), judge=judging
    )
    with console.progress_bars() as progress:
        context, calls = common.context(progress, scheduler), calling.keywords(common)
        result = compare(
            prompts,
            out,
            model,
            generating,
            options,
            context,
            calls,
            corpus=corpus or None,
            columns=columns,
        )
    return finish(result, common)
