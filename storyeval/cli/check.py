"""`storyeval check`."""

from typing import TYPE_CHECKING

import click

from storyeval.cli import console
from storyeval.cli.options import Common, Reading, common_options, corpus_argument, reading_options
from storyeval.core import counted

if TYPE_CHECKING:
    from storyeval.pipeline.checking import CheckResult


@click.command("check")
@corpus_argument
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Show findings at least this sure; 0 shows the doubtful ones too.",
)
@click.option("--strict", is_flag=True, help="Exit with status 1 if there is any finding.")
@reading_options
@common_options
def command(
    sources: tuple[str, ...],
    min_confidence: float | None,
    strict: bool,
    reading: Reading,
    common: Common,
) -> int:
    """Find continuity errors, each with its two passages."""
    from storyeval.atlas.offline import DEFAULT_CONFIDENCE
    from storyeval.pipeline.checking import check

    corpus = reading.load(sources)
    least = DEFAULT_CONFIDENCE if min_confidence is None else min_confidence
    with console.progress_bars() as progress:
        result = check(corpus, min_confidence=least, jobs=common.jobs, progress=progress)
    status = console.finish(result, lambda: show(result), as_json=common.as_json)
    found = any(checked.findings for checked in result.stories)
    return console.GATE_FAILED if strict and found else status


def show(result: "CheckResult") -> None:
    total = 0
    for checked in result.stories:
        place = checked.story.path or checked.story.id
        for finding in checked.findings or ():
            total += 1
            where = f"{place}:{finding.evidence[1].line}"
            about = f"{finding.kind}, confidence {finding.confidence:.2f}, id {finding.id}"
            console.say(f"{where}: {finding.message} ({about})", bold=True)
            for passage in finding.evidence:
                console.say(f"  {place}:{passage.line}: {' '.join(passage.quote.split())}")
            console.say()
    read = sum(checked.findings is not None for checked in result.stories)
    console.say(f"{counted(total, 'finding')} in {counted(read, 'story')}.")
