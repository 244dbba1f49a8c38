"""`storyeval run`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from storyeval.cli import console
from storyeval.cli.check import Checking, checking_options
from storyeval.cli.judge import Judging, judging_options
from storyeval.cli.labels import scale_option
from storyeval.cli.model_options import Calling, model_options
from storyeval.cli.options import (
    Common,
    Reading,
    comma_list,
    common_options,
    corpus_argument,
    plugin_option,
    reading_options,
)
from storyeval.cli.score import Scoring, scoring_options

if TYPE_CHECKING:
    from storyeval.pipeline.running import RunResult


@click.command("run")
@corpus_argument
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The run folder."
)
@click.option(
    "--judge",
    multiple=True,
    callback=comma_list,
    metavar="MODEL",
    help="provider:name, local, or a judge or panel file. It compares pairs unless given --rubric.",
)
@click.option("--human", metavar="TABLE", help="People's labels, to rank by and validate against.")
@scale_option
@click.option(
    "--skip",
    multiple=True,
    callback=comma_list,
    metavar="STAGE",
    help="Leave out score, check, judge, rank, validate or report.",
)
@scoring_options
@checking_options("check-")
@judging_options
@model_options
@plugin_option
@reading_options
@common_options
def command(
    sources: tuple[str, ...],
    out: Path,
    judge: tuple[str, ...],
    human: str | None,
    scale: str | None,
    skip: tuple[str, ...],
    scoring: Scoring,
    checking: Checking,
    judging: Judging,
    calling: Calling,
    reading: Reading,
    common: Common,
) -> int:
    """Score, check, judge, rank and validate a corpus, and write a report."""
    from storyeval.pipeline.running import run

    corpus = reading.load(sources)
    with console.progress_bars() as progress:
        result = run(
            corpus,
            out,
            judge=judge or None,
            check_model=checking.check_model,
            human=human,
            skip=skip,
            options={
                "score": vars(scoring),
                "check": checking.keywords(),
                "judge": judging.keywords(),
                "validate": {"scale": scale},
            },
            seed=common.seed,
            jobs=common.jobs,
            scheduler=common.scheduler,
            progress=progress,
            **calling.keywords(common),
        )
    return finish(result, common)


def finish(result: "RunResult", common: Common) -> int:
    """The summary, then what failed, and last the report's path, where the eye falls."""

    def show() -> None:
        console.say()
        for sentence in result.summary:
            console.paragraph(sentence, bullet="- ")

    status = console.finish(result, show, as_json=common.as_json)
    if place := result.report or result.folder:
        line = f"\n{'Report' if result.report else 'Run'}: {place}"
        console.note(line) if common.as_json else console.say(line, bold=True)
    return status
