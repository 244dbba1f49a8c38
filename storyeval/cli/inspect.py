"""`storyeval inspect`."""

from typing import Any

import click

from storyeval.cli import console
from storyeval.cli.options import CommonFlags, CorpusFlags, common_options, reading_options

_CASES_SHOWN = 3
_SYSTEMS_SHOWN = 30
_LONGEST_QUOTE = 70


@click.command("inspect")
@click.argument("sources", metavar="FILE...", nargs=-1, required=True)
@click.option("--strict", is_flag=True, help="Exit with status 1 if there is any warning.")
@reading_options
@common_options
def command(
    sources: tuple[str, ...], strict: bool, reading: CorpusFlags, common: CommonFlags
) -> int:
    """Show how stories or labels were read, and what would spoil a comparison."""
    from storyeval.pipeline.inspect import inspect

    result = inspect(lambda: reading.load(sources), sources, reading.columns)
    status = console.finish(result, lambda: show(result.to_dict()), as_json=common.as_json)
    return console.GATE_FAILED if strict and result.warnings else status


def show(document: dict[str, Any]) -> None:
    console.say(f"{document['kind'].capitalize()}: {document['summary']}.", bold=True)
    for rows, is_text in ((document["first_rows"], True), (document["systems"], False)):
        if rows:
            console.say()
            header = [name.replace("_", " ") for name in rows[0]]
            cells = (list(row.values()) for row in rows[:_SYSTEMS_SHOWN])
            console.table(header, cells, left=len(header) if is_text else 1)
    if (rest := len(document["systems"]) - _SYSTEMS_SHOWN) > 0:
        console.say(f"and {rest:,} more, which --json lists")
    for warning in document["warnings"]:
        cases = warning["cases"]
        console.say()
        console.say(
            f"{warning['kind'].replace('_', ' ')} ({len(cases):,}): {warning['message']}", bold=True
        )
        for case in cases[:_CASES_SHOWN]:
            console.say(f"  {case['id']}: {case.get('detail') or _last_words(case['quote'])}")
        if (rest := len(cases) - _CASES_SHOWN) > 0:
            console.say(f"  and {rest:,} more, which --json lists")
    if not document["warnings"]:
        console.say("\nNo warnings.")


def _last_words(quote: str) -> str:
    words = " ".join(quote.split())
    if len(words) > _LONGEST_QUOTE:
        words = "…" + words[-_LONGEST_QUOTE:].split(" ", 1)[-1]
    return f"“{words}”"
