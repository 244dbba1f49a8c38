"""`storyeval score`."""

from pathlib import Path
from typing import TYPE_CHECKING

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
from storyeval.metrics.options import ScoreOptions

if TYPE_CHECKING:
    from storyeval.metrics.result import ScoreResult, SystemScores

_SYSTEMS_PER_TABLE = 3
_HABITS_SHOWN_PER_METRIC = 2

scoring_options = bundle(
    "scoring",
    ScoreOptions,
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
    scoring: ScoreOptions,
    reading: CorpusFlags,
    scheduler: str | None,
    common: CommonFlags,
) -> int:
    """Compute metrics for each story and each system."""
    from storyeval.metrics.api import score_corpus
    from storyeval.metrics.result import RATING_COLUMNS, as_ratings
    from storyeval.runs.outputs import Tally, destination, tally_labels

    if out:
        check_table_path(out)
    corpus = reading.load(sources)
    if out:
        refuse_overwrite(out, corpus.files)
    with console.progress_bars() as progress:
        result = score_corpus(corpus, scoring, common.context(progress, scheduler))
    if out:
        rows = as_ratings(result)
        made = Tally.of(result, sum("failure" not in row for row in rows))
        out = destination(out, made, tally_labels)
        write_table(out, rows, RATING_COLUMNS)
        console.note(f"Saved the scores to {out}.")
    return console.finish(result, lambda: _show(result), as_json=common.as_json)


def _show(result: "ScoreResult") -> None:
    systems = result.system_scores
    names = [metric.name for metric in result.metrics_with_values]
    for start in range(0, len(systems), _SYSTEMS_PER_TABLE):
        group = systems[start : start + _SYSTEMS_PER_TABLE]
        rows = [[name, *(_cell(system, name) for system in group)] for name in names]
        sizes = ["stories", *(f"{system.stories:,}" for system in group)]
        console.table(["mean [95% interval]", *(each.system for each in group)], [sizes, *rows])
        console.say()
    for system in systems:
        _show_habits(system)
    for note in result.notes:
        console.say(note)


def _cell(system: "SystemScores", metric: str) -> str:
    interval = system.intervals[metric]
    cell = figure(system.means[metric])
    # When every prompt gives the same value, resampling claims a certainty that no sample has.
    if interval.low != interval.high:
        cell += f" [{figure(interval.low)}, {figure(interval.high)}]"
    return cell if interval.n == system.stories else f"{cell} n={interval.n:,}"


def _show_habits(system: "SystemScores") -> None:
    shown = [
        f"{habit.text} ({counted(habit.prompts, 'prompt')})"
        for habits in system.habits.values()
        for habit in habits[:_HABITS_SHOWN_PER_METRIC]
        if habit.beyond_chance
    ]
    if shown:
        console.say(f"{system.system} overuses: {'; '.join(shown)}")
