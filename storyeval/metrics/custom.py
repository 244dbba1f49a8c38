"""A user's function as a metric."""

import inspect
from collections.abc import Callable
from typing import Any

from storyeval.core import InputError, NotApplicable
from storyeval.metrics.metric import INPUTS, Better, Input, Metric, has_input
from storyeval.metrics.sample import Sample


def custom_metric(function: Callable[..., Any], name: str, better: Better, version: int) -> Metric:
    if better not in ("higher", "lower", None):
        raise InputError(f"better={better!r} is not a direction. Use 'higher', 'lower' or None.")
    inputs = _inputs(function, name)

    def compute(sample: Sample) -> Any:
        given = {key: getattr(sample.story, key) for key in inputs if has_input(sample.story, key)}
        value = function(sample.unpadded, **given)
        return NotApplicable(f"{name} returned None") if value is None else value

    # A partial or a callable object would be described by the docstring of its class.
    described = inspect.getdoc(function) if inspect.isroutine(function) else None
    meaning = (described or name).splitlines()[0].rstrip(".")
    needs = tuple(key for key, is_required in inputs.items() if is_required)
    # No hash of a function covers all that it calls and reads, so its values are never kept.
    return Metric(name, meaning, compute, better, needs, cacheable=False, version=version)


def _inputs(function: Callable[..., Any], name: str) -> dict[Input, bool]:
    """What the function takes besides the text, and whether it requires each."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some compiled functions declare none.
        return {}
    found = signature.parameters
    inputs = {key: found[key].default is inspect.Parameter.empty for key in INPUTS if key in found}
    try:
        signature.bind("text", **inputs)
    except TypeError as error:
        raise InputError(
            f"The metric {name} cannot be called ({error}). "
            "It must take the text first, and may require only prompt and reference besides."
        ) from None
    return inputs
