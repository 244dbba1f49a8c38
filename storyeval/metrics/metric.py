"""A user's function as a metric.

What a metric declares, and what it may return.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from storyeval.core import Failure, InputError, NotApplicable, Signature, Span, Story
from storyeval.metrics.sample import Sample
from storyeval.metrics.summaries import Summaries


@dataclass(frozen=True, slots=True)
class Located:
    """A value, with the passages that account for it."""

    value: float
    spans: tuple[Span, ...]


Value: TypeAlias = float | Located | NotApplicable
Better: TypeAlias = Literal["higher", "lower"] | None
Input: TypeAlias = Literal["prompt", "reference"]

INPUTS: tuple[Input, ...] = ("prompt", "reference")

_LACKING = {need: NotApplicable(f"the story has no {need}") for need in INPUTS}


@dataclass(frozen=True, slots=True)
class Merged:
    """A value for each story of a merge, and what was learnt about each system on the way."""

    values: Sequence[Value]
    details: Mapping[str, list[dict[str, Any]]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Metric:
    name: str
    meaning: str
    compute: Callable[[Sample], Any]
    """A story's Value or, for a wider scope, its summary for `merge`: sorted, distinct hashes."""
    better: Better = None
    needs: tuple[Input, ...] = ()
    consults: tuple[Input, ...] = ()
    """Inputs that change the value if the story has them. With `needs`, they key the cache."""
    cacheable: bool = True
    scope: Literal["story", "system", "corpus"] = "story"
    merge: Callable[[Summaries], Merged] | None = None
    yes_or_no: bool = False
    version: int = 1
    settings: Mapping[str, object] = field(default_factory=dict)
    load: Callable[[], object] | None = None
    """Loads the metric's model. Such a metric runs in one process, to hold one copy of it."""

    @property
    def signature(self) -> Signature:
        return Signature.of(self.name, self.version, **self.settings)

    def lacks(self, story: Story) -> NotApplicable | None:
        return next((_LACKING[need] for need in self.needs if not has_input(story, need)), None)


def has_input(story: Story, name: Input) -> bool:
    return any(map(str.isalnum, getattr(story, name) or ""))


def number(value: Value | Failure) -> float | None:
    if isinstance(value, Failure | NotApplicable):
        return None
    return value.value if isinstance(value, Located) else value


def share(part: float, whole: float, of: str) -> float | NotApplicable:
    return float(part / whole) if whole else NotApplicable(f"the story has no {of}")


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
