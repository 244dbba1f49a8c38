"""Write reference/flags.md from the commands' own help. Run it after changing a flag."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from storyeval.cli import app

PAGE = Path(__file__).parent / "reference" / "flags.md"

INTRODUCTION = """\
# Commands and flags

<!-- Written by `python docs/build_flags.py`. Edit the commands' help, not this page. -->

This page describes the flags in the same words as `storyeval COMMAND --help`."""

# A flag that this many commands describe in the same words is described once, at the end.
MIN_COMMANDS_SHARING = 4

Row = tuple[str, str]


def commands(group: click.Group, parent: click.Context) -> Iterator[click.Context]:
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        assert command is not None
        context = click.Context(command, parent, info_name=name)
        if isinstance(command, click.Group):
            yield from commands(command, context)
        else:
            yield context


def flags(context: click.Context) -> list[Row]:
    options = (each for each in context.command.params if isinstance(each, click.Option))
    return [row for option in options if (row := option.get_help_record(context))]


def as_markdown(text: str) -> str:
    return re.sub(r"([<*|])", r"\\\1", " ".join(text.split()))


def table(rows: list[Row]) -> str:
    lines = ["| flag | meaning |", "|---|---|"]
    for flag, meaning in rows:
        name = flag.replace("|", r"\|")
        lines.append(f"| `{name}` | {as_markdown(meaning)} |")
    return "\n".join(lines)


def section(context: click.Context, shared: list[Row]) -> Iterator[str]:
    command, rows = context.command, flags(context)
    yield f"## {context.command_path.removeprefix('storyeval ')}"
    yield f"`{' '.join([context.command_path, *command.collect_usage_pieces(context)])}`"
    yield as_markdown((command.help or "").split("\n\n")[0])
    if own := [row for row in rows if row not in shared]:
        yield table(own)
    if names := [f"`{row[0].split()[0].rstrip(',')}`" for row in rows if row in shared]:
        yield f"It takes these [shared flags](#shared-flags): {', '.join(names)}."


def render() -> str:
    contexts = list(commands(app, click.Context(app, info_name="storyeval")))
    uses = Counter(row for context in contexts for row in flags(context))
    shared = sorted(row for row, count in uses.items() if count >= MIN_COMMANDS_SHARING)
    sections = [part for context in contexts for part in section(context, shared)]
    return "\n\n".join([INTRODUCTION, *sections, "## Shared flags", table(shared)]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
