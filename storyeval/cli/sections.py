"""Help that lists a command's own options first, and each shared group under a heading."""

from collections import defaultdict

import click

_HEADINGS = {
    "scoring": "Scoring",
    "checking": "Checking",
    "judging": "Judging",
    "ranking": "Ranking and validating",
    "calling": "Calling models",
    "reading": "Reading the corpus",
    "common": "Common options",
}
"""By the name of the bundle."""

_OWN = "Options"


def sectioned(command: click.Command) -> click.Command:
    """The same command, or group of commands, with its help in sections."""
    if isinstance(command, click.Group):
        command.commands = {name: sectioned(each) for name, each in command.commands.items()}
        return command
    copy = _SectionedCommand(command.name)
    vars(copy).update(vars(command))
    return copy


class _SectionedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        bundles: dict[str, str] = getattr(self.callback, "bundles", {})
        sections: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections[_HEADINGS.get(bundles.get(option.name or "", ""), _OWN)].append(record)
        for heading in (_OWN, *_HEADINGS.values()):
            if sections[heading]:
                with formatter.section(heading):
                    formatter.write_dl(sections[heading])
