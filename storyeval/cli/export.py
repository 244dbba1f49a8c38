"""`storyeval export`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from storyeval.cli import console
from storyeval.cli.generate import role_option, words_option
from storyeval.cli.model_options import ModelFlags, model_options
from storyeval.cli.options import (
    CommonFlags,
    CorpusFlags,
    column_option,
    comma_list,
    common_options,
    corpus_argument,
    reading_options,
)
from storyeval.core import counted
from storyeval.generators.export.options import (
    BacktranslationOptions,
    PreferenceOptions,
    PremiseOptions,
)

if TYPE_CHECKING:
    from storyeval.generators.export.result import ExportResult

_out_option = click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FILE.jsonl",
    help="Where to write the rows.",
)


@click.group("export")
def command() -> None:
    """Make training data for the generators, in TRL's formats."""


@command.command()
@corpus_argument
@click.option("--model", required=True, metavar="MODEL", help="The teacher.")
@click.option(
    "--system",
    default=BacktranslationOptions.system,
    show_default=True,
    metavar="NAME",
    help="Whose agents to train: also agents-room-plan or agents-room-write.",
)
@click.option(
    "--only",
    multiple=True,
    callback=comma_list,
    metavar="ROLE",
    help="Keep just these roles, such as planner or writer.climax.",
)
@_out_option
@model_options
@reading_options
@common_options
def backtranslation(
    sources: tuple[str, ...],
    calling: ModelFlags,
    reading: CorpusFlags,
    common: CommonFlags,
    **flags: Any,
) -> int:
    """Work back from gold stories to what each agent of Agents' Room should write."""
    from storyeval.generators.export.api import export_backtranslation

    corpus, options = reading.load(sources), BacktranslationOptions(**flags)
    calls = calling.keywords(common)
    with console.progress_bars() as progress:
        result = export_backtranslation(corpus, options, common.context(progress), calls)
    return _finish(result, common)


@command.command()
@click.argument("prompts", metavar="PROMPTS", type=click.Path(path_type=Path))
@click.option("--model", required=True, metavar="MODEL", help="The model that plays.")
@click.option("--judge", metavar="MODEL", help="The model that picks.  [default: --model]")
@click.option(
    "--system", default=PreferenceOptions.system, metavar="NAME", help="Such as magnet:steps=30."
)
@words_option
@role_option
@_out_option
@model_options
@column_option
@common_options
def preferences(prompts: Path, calling: ModelFlags, common: CommonFlags, **flags: Any) -> int:
    """Play MAGNET, and keep each character's better and worse action."""
    from storyeval.generators.export.api import export_preferences

    options, calls = PreferenceOptions(**flags), calling.keywords(common)
    with console.progress_bars() as progress:
        result = export_preferences(prompts, options, common.context(progress), calls)
    return _finish(result, common)


@command.command()
@corpus_argument
@click.option(
    "--judge", multiple=True, callback=comma_list, metavar="MODEL", help="Keep what it rates well."
)
@click.option(
    "--rubric",
    default=PremiseOptions.rubric,
    show_default=True,
    metavar="NAME",
    help="What the judge rates: a rubric's name or file.",
)
@click.option(
    "--min-score",
    type=float,
    metavar="SCORE",
    help="The lowest mean rating kept.  [default: the middle of the scale]",
)
@click.option(
    "--max-errors",
    type=click.IntRange(min=0),
    default=PremiseOptions.max_errors,
    show_default=True,
    metavar="N",
    help="The most continuity errors in a story kept.",
)
@click.option("--check-model", metavar="MODEL", help="Check continuity with this model.")
@_out_option
@model_options
@reading_options
@common_options
def premises(
    sources: tuple[str, ...],
    calling: ModelFlags,
    reading: CorpusFlags,
    common: CommonFlags,
    **flags: Any,
) -> int:
    """Turn the good stories of a corpus into premise-to-story examples."""
    from storyeval.generators.export.api import export_premises

    corpus, calls = reading.load(sources), calling.keywords(common)
    with console.progress_bars() as progress:
        result = export_premises(corpus, PremiseOptions(**flags), common.context(progress), calls)
    return _finish(result, common)


def _finish(result: "ExportResult", common: CommonFlags) -> int:
    for note in result.notes:
        console.note(note)
    return console.finish(result, lambda: _show(result), as_json=common.as_json)


def _show(result: "ExportResult") -> None:
    if result.dry_run:
        console.say(f"This would take roughly {result.usage.describe()}.")
        return
    console.say(f"Made {counted(len(result.rows), 'row')}.")
    for reason, count in Counter(each.reason for each in result.left_out).most_common():
        console.say(f"Left out {count:,}: {reason}.")
