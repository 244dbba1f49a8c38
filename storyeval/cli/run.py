"""`storyeval run`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from storyeval.cli import console, labels
from storyeval.cli.check import Checking, checking_options
from storyeval.cli.judge import Judging, judging_options
from storyeval.cli.model_options import ModelFlags, model_options
from storyeval.cli.options import (
    CommonFlags,
    CorpusFlags,
    bundle,
    comma_list,
    common_options,
    corpus_argument,
    plugin_option,
    reading_options,
    scheduler_option,
)
from storyeval.cli.score import Scoring, scoring_options

if TYPE_CHECKING:
    from storyeval.pipeline.run import RunResult


@dataclass(frozen=True)
class _Ranking:
    exclude_systems: tuple[str, ...]
    scale: str | None
    as_rankings: bool
    resample: str
    resamples: int
    own_systems: dict[str, str]
    epsilon: float

    def keywords(self, *own: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("exclude_systems", "resamples", *own)}


_ranking_options = bundle(
    "ranking",
    _Ranking,
    labels.exclude_option,
    labels.scale_option,
    labels.as_rankings_option,
    labels.resample_option,
    labels.resamples_option,
    labels.own_system_option,
    labels.epsilon_option,
)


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
@labels.human_option("People's labels, to rank by and validate against.")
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
@_ranking_options
@model_options
@plugin_option
@reading_options
@scheduler_option
@common_options
def command(
    sources: tuple[str, ...],
    out: Path,
    judge: tuple[str, ...],
    human: list[Path] | None,
    skip: tuple[str, ...],
    scoring: Scoring,
    checking: Checking,
    judging: Judging,
    ranking: _Ranking,
    calling: ModelFlags,
    reading: CorpusFlags,
    scheduler: str | None,
    common: CommonFlags,
) -> int:
    """Score, check, judge, rank and validate a corpus, and write a report."""
    from storyeval.pipeline.run import run
    from storyeval.pipeline.stages import describes_labels

    theirs = {k: v for k, v in reading.columns.items() if human and describes_labels(k, v)}
    ours = {k: v for k, v in reading.columns.items() if k not in theirs}
    corpus = replace(reading, columns=ours).load(sources)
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
                "rank": ranking.keywords("as_rankings", "resample"),
                "validate": ranking.keywords("scale", "own_systems", "epsilon")
                | {"columns": theirs},
            },
            seed=common.seed,
            jobs=common.jobs,
            scheduler=scheduler,
            progress=progress,
            **calling.keywords(common),
        )
    return finish(result, common)


def finish(result: "RunResult", common: CommonFlags) -> int:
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
