"""Metrics by name: the built-in ones and those that users register."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, overload

from storyeval.core import InputError, NotApplicable, choose
from storyeval.metrics import diversity, ending, looping, overuse, repetition, surface
from storyeval.metrics.bertscore import DEFAULT_MODEL, bertscore_metric
from storyeval.metrics.metric import Metric
from storyeval.metrics.rouge import rouge_metrics
from storyeval.metrics.sample import Sample

F = TypeVar("F", bound=Callable[..., float | None])
Better = Literal["higher", "lower"] | None

_INPUTS: tuple[Literal["prompt", "reference"], ...] = ("prompt", "reference")
# The other keys of a story's or a system's row.
_RESERVED = ("id", "system", "prompt_id", "reasons", "evidence", "stories", "intervals", "details")

_registered: dict[str, Metric] = {}


@dataclass(frozen=True, slots=True)
class MetricSettings:
    bertscore_model: str | None = None
    bertscore_layers: int | None = None
    bertscore_rescale: bool = False
    fast: bool = False
    rouge_stem: bool = False


def built_in(settings: MetricSettings) -> dict[str, Metric]:
    metrics = (
        *surface.METRICS,
        *diversity.METRICS,
        *repetition.METRICS,
        *looping.METRICS,
        *ending.METRICS,
        *overuse.METRICS,
        *rouge_metrics(stem=settings.rouge_stem),
        bertscore_metric(
            settings.bertscore_model or DEFAULT_MODEL,
            settings.bertscore_layers,
            rescale=settings.bertscore_rescale,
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
    """Add a function to the metrics that `score` computes; it also works as a decorator.

    The function takes a story's text, and gets `prompt` and `reference` too if it has parameters
    of those names. It returns a number, or None where the metric does not apply. Raise `version`
    whenever the same input would score differently.
    """

    def register(function: F) -> F:
        metric = _declare(function, name or getattr(function, "__name__", ""), better, version)
        _registered[metric.name] = metric
        return function

    return register if function is None else register(function)


def _declare(function: Callable[..., Any], name: str, better: Better, version: int) -> Metric:
    if not name.isidentifier() or name in _RESERVED or name in built_in(MetricSettings()):
        raise InputError(
            f"{name!r} is taken or is not a plain name, so it cannot name a metric. "
            "Pass another as name=."
        )
    if better not in ("higher", "lower", None):
        raise InputError(f"better={better!r} is not a direction. Use 'higher', 'lower' or None.")
    needs = tuple(each for each in _INPUTS if each in inspect.signature(function).parameters)

    def compute(sample: Sample) -> Any:
        value = function(sample.text, **{need: getattr(sample.story, need) for need in needs})
        return NotApplicable(f"{name} returned None") if value is None else value

    meaning = (inspect.getdoc(function) or name).splitlines()[0].rstrip(".")
    # A function can be edited without its version being raised, so its values are never kept.
    return Metric(name, meaning, compute, better, needs, cacheable=False, version=version)
