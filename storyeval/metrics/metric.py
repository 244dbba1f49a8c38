"""What a metric declares, and what it may return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from storyeval.core import NotApplicable, Signature, Span, Story
from storyeval.metrics.sample import Sample
from storyeval.metrics.summaries import Summaries


@dataclass(frozen=True, slots=True)
class Located:
    """A value, with the passages that account for it."""

    value: float
    spans: tuple[Span, ...]


_LACKING = {need: NotApplicable(f"the story has no {need}") for need in ("prompt", "reference")}

Value: TypeAlias = float | Located | NotApplicable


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
    better: Literal["higher", "lower"] | None = None
    needs: tuple[Literal["prompt", "reference"], ...] = ()
    consults: tuple[Literal["prompt", "reference"], ...] = ()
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
        for need in self.needs:
            if not any(map(str.isalnum, getattr(story, need) or "")):
                return _LACKING[need]
        return None


def share(part: float, whole: float, of: str) -> float | NotApplicable:
    return float(part / whole) if whole else NotApplicable(f"the story has no {of}")
