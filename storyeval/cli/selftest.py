"""`storyeval selftest`."""

from typing import TYPE_CHECKING, Any

import click

from storyeval.cli import console
from storyeval.cli.judge import criteria_option, judges_option, part_words_option, separately_option
from storyeval.cli.model_options import ModelFlags, model_options
from storyeval.cli.options import (
    CommonFlags,
    CorpusFlags,
    common_options,
    corpus_argument,
    reading_options,
)
from storyeval.core import counted
from storyeval.core.formatting import percent

if TYPE_CHECKING:
    from storyeval.judges.selftest.api import SelftestResult

_BIASES = (
    ("prefers_first", "chooses the story shown first", "50%"),
    ("prefers_longer", "chooses the longer story", "50%"),
    ("identical_called_same", "calls identical stories the same", "100%"),
)


@click.command("selftest")
@corpus_argument
@judges_option
@click.option("--rubric", metavar="NAME", help="The rubric to try.  [default: the pairwise one]")
@click.option(
    "--stories",
    type=click.IntRange(min=1),
    default=20,
    show_default=True,
    metavar="N",
    help="Stories to damage. Each takes up to 13 calls.",
)
@criteria_option
@separately_option
@part_words_option
@model_options
@reading_options
@common_options
def command(
    sources: tuple[str, ...],
    models: tuple[str, ...],
    calling: ModelFlags,
    reading: CorpusFlags,
    common: CommonFlags,
    **options: Any,
) -> int:
    """Find out whether a judge is fit for use, with no human labels."""
    from storyeval.judges.selftest.api import selftest

    corpus = reading.load(sources)
    options |= calling.keywords(common)
    with console.progress_bars() as progress:
        result = selftest(corpus, model=models, seed=common.seed, progress=progress, **options)
    for note in result.notes:
        console.note(note)
    return console.finish(result, lambda: show(result), as_json=common.as_json)


def show(result: "SelftestResult") -> None:
    if result.dry_run:
        console.say(f"This would take {result.usage.describe()}.")
        return
    for judge in result.judges:
        console.say(f"{judge['judge']}, on {counted(result.stories, 'story')}", bold=True)
        if judge["prefers_original"]["n"]:
            _show_figures(judge)
        console.paragraph(judge["summary"])
        console.say()
    console.say(result.signature)


def _show_figures(judge: dict[str, Any]) -> None:
    damages = [
        [
            row["description"],
            *_cells(row["original"]),
            *(_cells(row[side])[0] for side in ("tie", "damaged")),
            row["original"]["n"],
        ]
        for row in judge["damages"]
    ]
    overall = judge["prefers_original"]
    header = ["damage", "prefers original", "95% interval", "tie", "prefers damaged", "pairs"]
    console.table(header, [*damages, ["all", *_cells(overall), "", "", overall["n"]]])
    console.say()
    biases = [[name, *_cells(judge[key]), ideal] for key, name, ideal in _BIASES if judge[key]["n"]]
    console.table(["bias", "share", "95% interval", "ideal"], biases)
    console.say()


def _cells(share: dict[str, Any]) -> tuple[str, str]:
    span = "–" if share["low"] is None else f"{percent(share['low'])} to {percent(share['high'])}"
    return percent(share["mean"]), span
