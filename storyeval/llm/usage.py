"""Calls, tokens and cost."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any

from storyeval.core import counted, option

Price = tuple[float, float]
"""For a million input tokens and a million output tokens, in the user's currency."""


@dataclass(frozen=True, slots=True)
class Usage:
    """What a run spent or, in a dry run, would spend."""

    calls: int = 0
    """Requests sent, retries included, and batch replies read for the first time."""
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    priced_cost: float = 0.0
    unpriced_calls: int = 0
    estimated_calls: int = 0

    @classmethod
    def of(
        cls, calls: int, tokens: tuple[int, int], price: Price | None, *, estimated: bool = False
    ) -> "Usage":
        cost = (tokens[0] * price[0] + tokens[1] * price[1]) / 1e6 if price else 0.0
        unpriced = 0 if price else calls
        return cls(calls, 0, *tokens, cost, unpriced, calls if estimated else 0)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(getattr(self, name) + getattr(other, name) for name in self.__slots__))

    def __sub__(self, other: "Usage") -> "Usage":
        return self + Usage(*(-value for value in astuple(other)))

    @property
    def cost(self) -> float | None:
        """None if any model that was called has no price."""
        return None if self.unpriced_calls else round(self.priced_cost, 10)

    @property
    def estimated(self) -> bool:
        """Some of the token counts are ours, not a model's."""
        return self.estimated_calls > 0

    def _serialize(self) -> dict[str, Any]:
        keys = ("calls", "cached", "input_tokens", "output_tokens", "cost", "estimated")
        return {key: getattr(self, key) for key in keys}

    @classmethod
    def _validate(cls, value: object) -> "Usage":
        if isinstance(value, Usage):
            return value
        if not isinstance(value, Mapping):
            raise ValueError("usage must be an object")
        keys = ("calls", "cached", "input_tokens", "output_tokens")
        counts = {key: value.get(key, 0) for key in keys}
        cost = value.get("cost")
        if not all(isinstance(number, int | float) for number in (*counts.values(), cost or 0)):
            raise ValueError("the counts and the cost of usage must be numbers")
        # JSON records only whether any call was unpriced or estimated, not how many were.
        return cls(
            **counts,
            priced_cost=cost or 0.0,
            unpriced_calls=int(cost is None),
            estimated_calls=int(bool(value.get("estimated"))),
        )

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> Any:
        """As a field of a record, it is saved as its counts and cost, and read back from them."""
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            cls._validate,
            serialization=core_schema.plain_serializer_function_ser_schema(cls._serialize),
        )

    def describe(self) -> str:
        parts = [counted(self.calls, "call")]
        if self.calls:
            about = "about " if self.estimated else ""
            parts.append(f"{about}{self.input_tokens:,} tokens in and {self.output_tokens:,} out")
            parts.append(
                f"no price given (set {option('price')})"
                if self.cost is None
                else f"cost {about}{self.cost:,.{2 if self.cost >= 1 else 4}f}"
            )
        if self.cached:
            parts.append(f"{counted(self.cached, 'reply')} from the cache")
        return ", ".join(parts)
