"""`storyeval gym`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from storyeval.cli import console
from storyeval.cli.model_options import ModelFlags, model_options
from storyeval.cli.options import CommonFlags, column_option, comma_list, common_options
from storyeval.core.files import to_json

if TYPE_CHECKING:
    from storyeval.gym.result import GymResult

_LIST: dict[str, Any] = {"multiple": True, "callback": comma_list, "metavar": "A,B"}
_COUNT: dict[str, Any] = {"type": click.IntRange(min=1), "metavar": "N"}
_FOLDER: dict[str, Any] = {"type": click.Path(file_okay=False, path_type=Path), "metavar": "DIR"}

_models = click.option("--models", **_LIST, required=True, help="The storytellers to test.")
_judges = click.option("--judges", **_LIST, help="Models, or a panel file, to rate the episodes.")
_out = click.option("--out", **_FOLDER, help="Save the episodes, ratings and report here.")
_refine = click.option("--refine", is_flag=True, help="Criticise and rewrite each outline.")
_pacing = click.option(
    "--pacing",
    type=click.Choice(["benchmark", "ordinary"]),
    default="benchmark",
    show_default=True,
    help="Which thresholds hurry a story along.",
)


@click.group("gym")
def command() -> None:
    """Test models as tellers of interactive stories."""


@command.command("run")
@_models
@click.option("--user-model", required=True, metavar="MODEL", help="The model that plays users.")
@_judges
@click.option("--personas", **_LIST, help="Names, TOML files or folders.  [default: all]")
@click.option("--turns", **_COUNT, help="The most turns a user gets.  [default: the persona's]")
@click.option("--repeats", **_COUNT, default=1, help="Episodes for each model and persona.")
@_pacing
@_refine
@_out
@model_options
@common_options
def run(calling: ModelFlags, common: CommonFlags, **options: Any) -> int:
    """Play every model with every simulated persona, and judge the episodes."""
    from storyeval.gym.api import run_episodes

    with console.progress_bars() as progress:
        calls = calling.keywords(common)
        result = run_episodes(seed=common.seed, progress=progress, **options, **calls)
    return _finish(result, options["out"], common)


@command.command("review")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=Path)
@_judges
@click.option("--human", type=Path, metavar="TABLE", help="People's ratings of the episodes.")
@_out
@model_options
@column_option
@common_options
def review(calling: ModelFlags, common: CommonFlags, **options: Any) -> int:
    """Sum up saved episodes, NARRA-Gym's logs or chats; with --judges, judge them afresh."""
    from storyeval.gym.api import review_episodes

    with console.progress_bars() as progress:
        calls = calling.keywords(common)
        result = review_episodes(seed=common.seed, progress=progress, **options, **calls)
    return _finish(result, options["out"], common)


class _Terminal:
    """Talks on standard error, which leaves standard output to the result."""

    def tell(self, text: str, *, heading: bool = False) -> None:
        import textwrap

        lines = [textwrap.fill(console.inert(line), 88) for line in text.splitlines()]
        click.secho("\n" + "\n".join(lines), bold=heading or None, err=True)

    def ask(self, question: str) -> str | None:
        click.echo(f"\n{question}\n> ", nl=False, err=True)
        try:
            return input().strip()
        except (EOFError, KeyboardInterrupt):
            return None


@command.command("play")
@_models
@click.option("--rater", required=True, metavar="NAME", help="A name or code for the player.")
@click.option("--out", **_FOLDER, required=True, help="Add a file here for each episode.")
@click.option("--turns", **_COUNT, default=12, show_default=True, help="The most turns a story.")
@_pacing
@_refine
@model_options
@common_options
def play(calling: ModelFlags, common: CommonFlags, **options: Any) -> int:
    """Play an episode with each model yourself, in a hidden order, and rate it."""
    from storyeval.gym import play as playing

    result = playing.play(player=_Terminal(), **options, **calling.keywords(common))

    def reveal() -> None:
        console.say()
        for number, episode in enumerate(result.episodes, start=1):
            console.say(f"Story {number} was told by {episode['system']}: {episode['file']}")
        console.say(f"For rankings and a report: storyeval gym review {options['out']} --out DIR")

    return console.finish(result, reveal, as_json=common.as_json)


@command.command("personas")
@common_options
def personas(common: CommonFlags) -> int:
    """List the bundled personas, and the files to copy for your own."""
    from storyeval.gym.persona import describe_personas

    rows = describe_personas()
    if common.as_json:
        click.echo(to_json({"personas": rows, "failures": [], "pending": 0}, ascii_only=True))
        return console.DONE
    for row in rows:
        console.say(f"{row['name']} ({row['file']})", bold=True)
        console.paragraph(f"Need: {row['need']}", bullet="  ")
        console.paragraph(f"Resists: {'; '.join(row['resists'])}.", bullet="  ")
    return console.DONE


def _finish(result: "GymResult", out: Path | None, common: CommonFlags) -> int:
    for note in result.notes:
        console.note(note)
    status = console.finish(result, lambda: show(result), as_json=common.as_json)
    if result.report:
        console.note(f"Wrote {result.report}.")
    elif not (out or result.dry_run):
        console.note("To read the episodes, add --out.")
    return status


def show(result: "GymResult") -> None:
    for line in result.summary:
        console.paragraph(line, bullet="- ")
    for key, rows in (("system", result.models), ("persona", result.personas)):
        if rows and not result.dry_run:
            console.say()
            cells = [_cells(row, key) for row in rows]
            shown = [name for name in cells[0] if any(row[name] != "–" for row in cells)]
            console.table(shown, [[row[name] for name in shown] for row in cells])


def _cells(row: dict[str, Any], key: str) -> dict[str, object]:
    cells = {"model" if key == "system" else key: row[key]}
    for name in ("StoryQ", "UX"):
        score = row["scores"].get(name, {})
        cells[name] = console.number(score.get("mean"), 2)
        cells[f"{name} 95%"] = console.span(score.get("low"), score.get("high"))
    worst, other = row["worst"], "persona" if key == "system" else "system"
    return cells | {
        "episodes": row["episodes"],
        "failed": row["failed"],
        "overrides": console.number(row["overrides"], 0),
        "worst with": f"{worst[other]} ({worst['score']:.2f})" if worst else "–",
    }
