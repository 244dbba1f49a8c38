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
from storyeval.judges.options import JudgeOptions, SelftestOptions

if TYPE_CHECKING:
    from storyeval.judges.selftest.result import JudgeAssessment, SelftestResult
    from storyeval.stats.means import Mean


@click.command("selftest")
@corpus_argument
@judges_option
@click.option("--rubric", metavar="NAME", help="The rubric to try.  [default: the pairwise one]")
@click.option(
    "--stories",
    type=click.IntRange(min=1),
    default=SelftestOptions.stories,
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
    stories: int,
    calling: ModelFlags,
    reading: CorpusFlags,
    common: CommonFlags,
    **judging: Any,
) -> int:
    """Find out whether a judge is fit for use, with no human labels."""
    from storyeval.judges.selftest.api import selftest

    corpus = reading.load(sources)
    options = SelftestOptions(stories=stories, judging=JudgeOptions(**judging))
    with console.progress_bars() as progress:
        context = common.context(progress)
        result = selftest(corpus, models, options, context, **calling.keywords(common))
    for note in result.notes:
        console.note(note)
    return console.finish(result, lambda: _show(result), as_json=common.as_json)


def _show(result: "SelftestResult") -> None:
    if result.dry_run:
        console.say(f"This would take {result.usage.describe()}.")
        return
    for judge in result.judges:
        console.say(f"{judge.judge}, on {counted(result.stories, 'story')}", bold=True)
        if judge.prefers_original.n:
            _show_figures(judge)
        console.paragraph(judge.summary)
        console.say()
    console.say(result.signature)


def _show_figures(judge: "JudgeAssessment") -> None:
    rows: list[list[object]] = [
        [
            each.description,
            *_cells(each.original),
            percent(each.tie.mean),
            percent(each.damaged.mean),
            each.original.n,
        ]
        for each in judge.damages
    ]
    overall = judge.prefers_original
    header = ["damage", "prefers original", "95% interval", "tie", "prefers damaged", "pairs"]
    console.table(header, [*rows, ["all", *_cells(overall), "", "", overall.n]])
    console.say()
    biases = (
        ("chooses the story shown first", judge.prefers_first, "50%"),
        ("chooses the longer story", judge.prefers_longer, "50%"),
        ("calls identical stories the same", judge.identical_called_same, "100%"),
    )
    rows = [[name, *_cells(share), ideal] for name, share, ideal in biases if share.n]
    console.table(["bias", "share", "95% interval", "ideal"], rows)
    console.say()


def _cells(share: "Mean") -> tuple[str, str]:
    span = "–" if share.low is None else f"{percent(share.low)} to {percent(share.high)}"
    return percent(share.mean), span
