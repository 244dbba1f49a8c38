"""`storyeval graph`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from storyeval.cli import console
from storyeval.cli.options import CommonFlags, CorpusFlags, common_options, reading_options
from storyeval.core import listed
from storyeval.core.files import refuse_overwrite
from storyeval.core.formatting import one_line

if TYPE_CHECKING:
    from storyeval.continuity.graph.api import GraphResult


@click.command("graph")
@click.argument("sources", metavar="STORY", nargs=-1, required=True)
@click.option("--story", "story_id", metavar="ID", help="Which story, if the file has several.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write the graph as FILE.json or FILE.graphml.",
)
@reading_options
@common_options
def command(
    sources: tuple[str, ...],
    story_id: str | None,
    out: Path | None,
    reading: CorpusFlags,
    common: CommonFlags,
) -> int:
    """Map one story's scenes, entities, relations and facts, as JSON or GraphML."""
    from storyeval.continuity.graph.api import check_graph_path, graph

    corpus = reading.load(sources)
    if out:
        check_graph_path(out)
        refuse_overwrite(out, corpus.files)
    result = graph(corpus, story_id=story_id)
    if out:
        result.save(out)
    status = console.finish(result, lambda: show(result), as_json=common.as_json)
    for note in result.notes:
        console.note(note)
    if out:
        console.note(f"Wrote {out}.")
    elif not common.as_json:
        console.note("For the graph itself, add --json, --out FILE.json or --out FILE.graphml.")
    return status


def show(result: "GraphResult") -> None:
    rows = [
        (number, chapter, where, f"{words:,}", listed(names, most=3))
        for number, chapter, where, words, names in result.scene_rows()
    ]
    console.table(["scene", "chapter", "starts", "words", "characters"], rows, left=5)
    console.say(f"\n{one_line(result.world.story.id)}: {result.describe()}.")
