"""`storyeval export`."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from storyeval.cli import console
from storyeval.cli.generate import role_option, words_option
from storyeval.cli.model_options import Calling, model_options
from storyeval.cli.options import (
    Common,
    Reading,
    column_option,
    comma_list,
    common_options,
    corpus_argument,
    reading_options,
)
from storyeval.core import Progress, counted
from storyeval.core.files import refuse_overwrite

if TYPE_CHECKING:
    from storyeval.pipeline.exporting import ExportResult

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
    default="agents-room",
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
    model: str,
    system: str,
    only: tuple[str, ...],
    out: Path,
    calling: Calling,
    reading: Reading,
    common: Common,
) -> int:
    """Work back from gold stories to what each agent of Agents' Room should write."""
    from storyeval.pipeline.exporting import export_backtranslation

    corpus, calls = reading.load(sources), calling.keywords(common)

    def work(progress: Progress) -> "ExportResult":
        return export_backtranslation(
            corpus, model=model, system=system, only=only, progress=progress, **calls
        )

    return _export(work, out, corpus.files, common)


@command.command()
@click.argument("prompts", metavar="PROMPTS", type=click.Path(path_type=Path))
@click.option("--model", required=True, metavar="MODEL", help="The model that plays.")
@click.option("--judge", metavar="MODEL", help="The model that picks.  [default: --model]")
@click.option("--system", default="magnet", metavar="NAME", help="Such as magnet:steps=30.")
@words_option
@role_option
@_out_option
@model_options
@column_option
@common_options
def preferences(
    prompts: Path,
    model: str,
    judge: str | None,
    system: str,
    words: int,
    roles: dict[str, str],
    out: Path,
    calling: Calling,
    columns: dict[str, str],
    common: Common,
) -> int:
    """Play MAGNET, and keep each character's better and worse action."""
    from storyeval.corpus.prompts import load_prompts
    from storyeval.pipeline.exporting import export_preferences

    def work(progress: Progress) -> "ExportResult":
        return export_preferences(
            load_prompts(prompts, columns=columns),
            model=model,
            judge=judge,
            system=system,
            words=words,
            roles=roles,
            seed=common.seed,
            progress=progress,
            **calling.keywords(common),
        )

    return _export(work, out, [prompts], common)


@command.command()
@corpus_argument
@click.option(
    "--judge", multiple=True, callback=comma_list, metavar="MODEL", help="Keep what it rates well."
)
@click.option("--rubric", default="storywriter", show_default=True, metavar="NAME")
@click.option(
    "--min-score",
    type=float,
    metavar="SCORE",
    help="The lowest mean rating kept.  [default: the middle of the scale]",
)
@click.option(
    "--max-errors",
    type=click.IntRange(min=0),
    default=0,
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
    judge: tuple[str, ...],
    rubric: str,
    min_score: float | None,
    max_errors: int,
    check_model: str | None,
    out: Path,
    calling: Calling,
    reading: Reading,
    common: Common,
) -> int:
    """Turn the sound stories of a corpus into premise-to-story examples."""
    from storyeval.pipeline.exporting import export_premises

    corpus = reading.load(sources)

    def work(progress: Progress) -> "ExportResult":
        return export_premises(
            corpus,
            judge=judge or None,
            rubric=rubric,
            min_score=min_score,
            max_errors=max_errors,
            check_model=check_model,
            jobs=common.jobs,
            progress=progress,
            **calling.keywords(common),
        )

    return _export(work, out, corpus.files, common)


def _export(
    work: Callable[[Progress], "ExportResult"], out: Path, inputs: Iterable[Path], common: Common
) -> int:
    from storyeval.pipeline.export_result import check_export_path

    check_export_path(out)
    refuse_overwrite(out, inputs)
    with console.progress_bars() as progress:
        result = work(progress)
    if result.rows and not result.dry_run:
        result.write(out)
    for note in result.notes:
        console.note(note)
    return console.finish(result, lambda: _show(result, out), as_json=common.as_json)


def _show(result: "ExportResult", out: Path) -> None:
    if result.dry_run:
        console.say(f"This would take roughly {result.usage.describe()}.")
        return
    rows = counted(len(result.rows), "row")
    console.say(f"Wrote {rows} to {out}." if result.rows else f"No rows, so {out} was not written.")
    for reason, count in Counter(each["reason"] for each in result.left_out).most_common():
        console.say(f"Left out {count:,}: {reason}.")
