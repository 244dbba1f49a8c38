"""The options of every command that calls a model."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from storyeval.cli.options import CommonFlags, bundle

if TYPE_CHECKING:
    from storyeval.llm import CallOptions


@dataclass(frozen=True)
class ModelFlags:
    base_url: str | None
    batch: Path | None
    concurrency: int | None
    price: dict[str, tuple[float, ...]]
    max_cost: float | None
    max_calls: int | None
    dry_run: bool
    max_tokens: int | None
    context_tokens: int | None
    timeout: float | None

    def keywords(self, common: CommonFlags) -> "CallOptions":
        """For a library function that takes `**calls: Unpack[CallOptions]`."""
        return cast("CallOptions", asdict(self) | {"cache": common.cache_in_use})


def _prices(
    ctx: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> dict[str, tuple[float, ...]]:
    prices = {}
    for value in values:
        model, _, numbers = value.rpartition("=")
        try:
            price_in, price_out, *cache = map(float, numbers.split(","))
        except ValueError:
            raise click.BadParameter(f"{value!r} should look like 2,8 or MODEL=2,8.") from None
        prices[model] = price_in, price_out, *cache
    return prices


model_options = bundle(
    "calling",
    ModelFlags,
    click.option(
        "--base-url",
        metavar="URL",
        help="Any OpenAI-compatible server. It gets no hosted provider's key.",
    ),
    click.option(
        "--batch",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="DIR",
        help="Write requests to DIR as Batch input, and read the Batch output put there.",
    ),
    click.option(
        "--concurrency",
        type=click.IntRange(min=1),
        metavar="N",
        help="Calls in flight at once.  [default: 8]",
    ),
    click.option(
        "--price",
        multiple=True,
        callback=_prices,
        metavar="[MODEL=]IN,OUT",
        help="The cost of a million tokens in and out. Those of cache reads and writes may follow.",
    ),
    click.option(
        "--max-cost",
        type=click.FloatRange(min=0),
        metavar="COST",
        help="Stop before spending more than this. Needs --price.",
    ),
    click.option(
        "--max-calls", type=click.IntRange(min=0), metavar="N", help="Stop after N calls."
    ),
    click.option("--dry-run", is_flag=True, help="Estimate calls, tokens and cost; call nothing."),
    click.option(
        "--max-tokens",
        type=click.IntRange(min=1),
        metavar="N",
        help="The longest reply, thinking included.",
    ),
    click.option(
        "--context-tokens",
        type=click.IntRange(min=1),
        metavar="N",
        help="The model's context, so that nothing longer is sent.",
    ),
    click.option(
        "--timeout",
        type=click.FloatRange(min=0, min_open=True),
        metavar="SECONDS",
        help="The deadline for each attempt at a server's reply.  [default: 600]",
    ),
)
