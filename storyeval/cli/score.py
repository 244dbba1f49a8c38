"""`storyeval score`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from storyeval.cli import console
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
from storyeval.core import counted
from storyeval.core.files import check_table_path, refuse_overwrite, write_table
from storyeval.core.formatting import figure

_SYSTEMS_A_TABLE = 3


@dataclass(frozen=True)
class Scoring:
    metrics: tuple[str, ...]
    bertscore_model: str | None
    bertscore_layers: int | None
    bertscore_rescale: bool
    bertscore_verbatim: bool
    fast: bool
    rouge_stem: bool


scoring_options = bundle(
    "scoring",
    Scoring,
    click.option(
        "--metrics",
        multiple=True,
        callback=comma_list,
        metavar="A,B",
        help="The metrics to compute; --metrics=-bertscore leaves one out.  [default: all]",
    ),
    click.option(
        "--bertscore-model", metavar="NAME", help="The encoder.  [default: roberta-large]"
    ),
    click.option(
        "--bertscore-layers",
        type=click.IntRange(min=1),
        metavar="N",
        help="The layer to compare at.  [default: bert-score's choice, or else the last]",
    ),
    click.option("--bertscore-rescale", is_flag=True, help="Rescale by bert-score's baseline."),
    click.option(
        "--bertscore-verbatim",
        is_flag=True,
        help="Read curly quotes, hard wraps and Unicode forms as typed, as bert-score does.",
    ),
    click.option("--fast", is_flag=True, help="Run the encoder in bfloat16 where that is quicker."),
    click.option("--rouge-stem", is_flag=True, help="Stem words before ROUGE."),
)


@click.command("score")
@corpus_argument
@scoring_options
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="TABLE",
    help="Save the scores as a ratings table, which rank and validate read.",
)
@plugin_option
@reading_options
@scheduler_option
@common_options
def command(
    sources: tuple[str, ...],
    out: Path | None,
    scoring: Scoring,
    reading: CorpusFlags,
    scheduler: str | None,
    common: CommonFlags,
) -> int:
    """Compute metrics for each story and each system."""
    from storyeval.metrics.api import score
    from storyeval.metrics.result import RATING_COLUMNS, as_ratings

    if out:
        check_table_path(out)
    corpus = reading.load(sources)
    if out:
        refuse_overwrite(out, corpus.files)
    with console.progress_bars() as progress:
        result = score(
            corpus,
            **vars(scoring),
            seed=common.seed,
            jobs=common.jobs,
            scheduler=scheduler,
            cache=common.cache_in_use,
            progress=progress,
        )
    if out:
        write_table(out, as_ratings(result), RATING_COLUMNS)
        console.note(f"Saved the scores to {out}.")
    return console.finish(result, lambda: show(result.to_dict()), as_json=common.as_json)


def show(document: dict[str, Any]) -> None:
    systems = document["systems"]
    names = [metric["name"] for metric in document["metrics"]]
    shown = [name for name in names if any(system[name] is not None for system in systems)]
    for start in range(0, len(systems), _SYSTEMS_A_TABLE):
        group = systems[start : start + _SYSTEMS_A_TABLE]
        rows = [[name, *(_cell(system, name) for system in group)] for name in shown]
        sizes = ["stories", *(f"{system['stories']:,}" for system in group)]
        console.table(["mean [95% interval]", *(each["system"] for each in group)], [sizes, *rows])
        console.say()
    _show_habits(systems)
    for line in document["notes"]:
        console.say(line)


def _cell(system: dict[str, Any], name: str) -> str:
    interval = system["intervals"][name]
    cell = figure(system[name])
    # When every prompt gives the same value, resampling claims a certainty that no sample has.
    if interval["low"] != interval["high"]:
        cell += f" [{figure(interval['low'])}, {figure(interval['high'])}]"
    return cell if interval["n"] == system["stories"] else f"{cell} n={interval['n']:,}"


def _show_habits(systems: list[dict[str, Any]]) -> None:
    for system in systems:
        habits = [
            f"{habit['text']} ({counted(habit['prompts'], 'prompt')})"
            for listed in system["details"].values()
            for habit in listed[:2]
            if habit["beyond_chance"]
        ]
        if habits:
            console.say(f"{system['system']} overuses: {'; '.join(habits)}")
