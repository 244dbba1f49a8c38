"""`storyeval graph`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from storyeval.cli import console
from storyeval.cli.model_options import ModelFlags, model_options
from storyeval.cli.options import CommonFlags, CorpusFlags, common_options, reading_options
from storyeval.continuity.options import METHODS, CheckOptions
from storyeval.core import listed
from storyeval.core.files import refuse_overwrite
from storyeval.core.formatting import one_line

if TYPE_CHECKING:
    from storyeval.continuity.graph.result import GraphResult


@click.command("graph")
@click.argument("sources", metavar="STORY", nargs=-1, required=True)
@click.option("--story", "story_id", metavar="ID", help="Which story, if the file has several.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write the graph as FILE.json or FILE.graphml.",
)
@click.option(
    "--model",
    metavar="MODEL",
    help="Have this model read the story: provider:name, local, or a judge file.",
)
@click.option(
    "--method",
    type=click.Choice([each for each in METHODS if each != "direct"]),
    help="How the model reads, as for check.",
)
@click.option("--part-words", type=int, metavar="N", help="The most that the model reads at once.")
@model_options
@reading_options
@common_options
def command(
    sources: tuple[str, ...],
    story_id: str | None,
    out: Path | None,
    model: str | None,
    method: str | None,
    part_words: int | None,
    calling: ModelFlags,
    reading: CorpusFlags,
    common: CommonFlags,
) -> int:
    """Map one story's scenes, entities, relations and facts, as JSON or GraphML."""
    from storyeval.continuity.graph.api import graph_story
    from storyeval.continuity.graph.result import check_graph_path
    from storyeval.llm import open_session
    from storyeval.runs.outputs import Tally, destination

    options = CheckOptions(model=model, method=method, part_words=part_words)
    calls = calling.keywords(common)
    options.require_model_for(calls)
    corpus = reading.load(sources)
    if out:
        check_graph_path(out)
        refuse_overwrite(out, corpus.files)
    with console.progress_bars() as progress, open_session(**calls) as session:
        result = graph_story(corpus, story_id, options, common.context(progress), session)
    if out and result.read_share:
        result.save(out := destination(out, Tally.of(result, 1)))
    status = console.finish(result, lambda: show(result, calling.dry_run), as_json=common.as_json)
    for note in result.notes:
        console.note(note)
    if out and result.read_share:
        console.note(f"Wrote {out}.")
    elif result.read_share and not common.as_json:
        console.note("For the graph itself, add --json, --out FILE.json or --out FILE.graphml.")
    return status


def show(result: "GraphResult", dry_run: bool) -> None:
    if dry_run and result.usage:
        console.say(f"This would take {result.usage.describe()}.")
    if not result.read_share:
        return
    rows = [
        (scene.number, scene.chapter, where, f"{scene.words:,}", listed(names, most=3))
        for scene, where, names in result.scene_rows()
    ]
    console.table(["scene", "chapter", "starts", "words", "characters"], rows, left=5)
    console.say(f"\n{one_line(result.id)}: {result.describe()}.")
