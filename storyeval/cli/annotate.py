"""`storyeval annotate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from storyeval.cli import console
from storyeval.cli.options import (
    CommonFlags,
    CorpusFlags,
    common_options,
    corpus_argument,
    reading_options,
)
from storyeval.core import counted, silent
from storyeval.validation.options import AnnotateOptions

if TYPE_CHECKING:
    from storyeval.validation.annotate.result import AnnotateResult


@click.command()
@corpus_argument
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="annotate.html",
    show_default=True,
    metavar="FILE",
    help="The page to write.",
)
@click.option("--pairwise", is_flag=True, help="Compare two stories at a time, not rate one.")
@click.option(
    "--pairs-from",
    type=click.Path(path_type=Path),
    metavar="TABLE",
    help="Compare only pairs that a judge voted on.",
)
@click.option(
    "--criterion",
    "criteria",
    multiple=True,
    metavar="NAME[=QUESTION]",
    help="What to ask; once for each question.  [default: overall]",
)
@click.option("--rubric", metavar="NAME", help="Ask the questions of a judge's rubric.")
@click.option("--scale", metavar="LOW-HIGH", help="Within 0-10; 0-1 is yes/no.  [default: 1-5]")
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    default=AnnotateOptions.sample,
    show_default=True,
    metavar="N",
    help="The most stories or pairs to ask about.",
)
@reading_options
@common_options
def command(
    sources: tuple[str, ...],
    out: Path,
    pairs_from: Path | None,
    criteria: tuple[str, ...],
    reading: CorpusFlags,
    common: CommonFlags,
    **flags: Any,
) -> int:
    """Write a page on which people rate or compare stories blind."""
    from storyeval.validation.annotate.api import annotate

    questions = dict(criterion.partition("=")[::2] for criterion in criteria)
    options = AnnotateOptions(criteria=questions, **flags)
    corpus, context = reading.load(sources), common.context(silent)
    result = annotate(corpus, out, options, context, pairs_from=pairs_from)
    return console.finish(result, lambda: show(result), as_json=common.as_json)


def show(result: "AnnotateResult") -> None:
    count = len(result.items)
    task = (
        f"{counted(count, 'pair')} to compare"
        if result.pairwise
        else f"{counted(count, 'story')} to rate"
    )
    console.say(f"Wrote {result.page}, with {task}.", bold=True)
    for line in result.notes:
        console.say(line)
    console.say("Send it to each rater. What they download goes into `rank` or `validate --human`.")
