"""Metrics by name: the built-in ones and those that users register."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from storyeval.core import InputError, choose
from storyeval.metrics import diversity, ending, loops, overuse, repetition, surface
from storyeval.metrics.bertscore import DEFAULT_MODEL, bertscore_metric
from storyeval.metrics.metric import Better, Metric, custom_metric
from storyeval.metrics.rouge import rouge_metrics

F = TypeVar("F", bound=Callable[..., float | None])

# The other keys of a story's or a system's row.
_RESERVED = ("id", "system", "prompt_id", "reasons", "evidence", "stories", "intervals", "details")

_registered: dict[str, Metric] = {}


@dataclass(frozen=True, slots=True)
class MetricSettings:
    bertscore_model: str | None = None
    bertscore_layers: int | None = None
    bertscore_rescale: bool = False
    bertscore_verbatim: bool = False
    fast: bool = False
    rouge_stem: bool = False


def built_in(settings: MetricSettings) -> dict[str, Metric]:
    metrics = (
        *surface.METRICS,
        *diversity.METRICS,
        *repetition.METRICS,
        *loops.METRICS,
        *ending.METRICS,
        *overuse.METRICS,
        *rouge_metrics(stem=settings.rouge_stem),
        bertscore_metric(
            settings.bertscore_model or DEFAULT_MODEL,
            settings.bertscore_layers,
            rescale=settings.bertscore_rescale,
            verbatim=settings.bertscore_verbatim,
            fast=settings.fast,
        ),
    )
    return {metric.name: metric for metric in metrics}


def select(names: Iterable[str] | None, settings: MetricSettings) -> list[Metric]:
    """The metrics named, or all. A name after a minus sign is left out."""
    known = built_in(settings) | _registered
    names = [name.strip() for name in (names.split(",") if isinstance(names, str) else names or ())]
    dropped = {choose(name[1:], known, "metric").name for name in names if name.startswith("-")}
    wanted = dict.fromkeys(name for name in names if not name.startswith("-")) or known
    if chosen := [choose(name, known, "metric") for name in wanted if name not in dropped]:
        return chosen
    raise InputError("Every metric is left out. Name at least one.")


@overload
def register_metric(
    function: F, /, *, name: str | None = ..., better: Better = ..., version: int = ...
) -> F: ...
@overload
def register_metric(
    *, name: str | None = ..., better: Better = ..., version: int = ...
) -> Callable[[F], F]: ...
def register_metric(
    function: Any = None, /, *, name: str | None = None, better: Better = None, version: int = 1
) -> Any:
    """Add `function` to the metrics that `score` and `run` compute. It works as a decorator too.

    The function is called with a story's text, less any boilerplate and user's turns. It also
    gets `prompt` and `reference` if it has parameters of those names; a story that lacks one is
    passed over unless the parameter has a default. It returns a finite number, or None where the
    metric does not apply. Any other value, or an exception, is a failure of that story. Its
    values are never cached.

    `name` is the metric's name, by default the function's; registering it again replaces it.
    `better` is "higher", "lower" or None. `version` goes into the signature: raise it whenever
    the same story would score differently, so that `storyeval diff` will not compare the two.
    """

    def register(function: F) -> F:
        if not callable(function):
            raise InputError(f"{function!r} is not a function. Give a metric's name as name=.")
        chosen = name or getattr(function, "__name__", "")
        _check_name(chosen)
        _registered[chosen] = custom_metric(function, chosen, better, version)
        return function

    return register if function is None else register(function)


def _check_name(name: str) -> None:
    # Tables are read without regard to case, so there `Words` would merge with `words`.
    taken = (*_RESERVED, *built_in(MetricSettings()), *(_registered.keys() - {name}))
    if not name.isidentifier() or name.casefold() in map(str.casefold, taken):
        raise InputError(
            f"{name!r} is taken or is not a plain name, so it cannot name a metric. "
            "Pass another as name=."
        )
