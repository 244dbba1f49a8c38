"""Calls, tokens and cost."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any

from storyeval.core import counted, option

Price = tuple[float, ...]
"""For a million tokens, in the user's currency: in and out, then perhaps cache read and write."""

# What OpenAI and Anthropic charge to write a prompt to their caches, over the price of input.
_CACHE_WRITE_FACTOR = 1.25
_COUNTS = ("calls", "cached", "input_tokens", "output_tokens")
_CACHE_COUNTS = ("cached_input_tokens", "cache_write_tokens")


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
    cached_input_tokens: int = 0
    cache_write_tokens: int = 0

    @classmethod
    def of(
        cls,
        calls: int,
        tokens: tuple[int, int],
        price: Price | None,
        *,
        estimated: bool = False,
        cache: tuple[int, int] = (0, 0),
    ) -> "Usage":
        """`cache` is how many of the input tokens were read from, and written to, a provider's."""
        cost = 0.0
        if price:
            defaults = (*price[:2], price[0], price[0] * _CACHE_WRITE_FACTOR)
            rates = (*price, *defaults[len(price) :])
            counts = (tokens[0] - sum(cache), tokens[1], *cache)
            cost = sum(count * rate for count, rate in zip(counts, rates, strict=True)) / 1e6
        unpriced = 0 if price else calls
        return cls(calls, 0, *tokens, cost, unpriced, calls if estimated else 0, *cache)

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
        keys: tuple[str, ...] = (*_COUNTS, "cost", "estimated")
        keys += _CACHE_COUNTS if self.cached_input_tokens or self.cache_write_tokens else ()
        return {key: getattr(self, key) for key in keys}

    @classmethod
    def _validate(cls, value: object) -> "Usage":
        if isinstance(value, Usage):
            return value
        if not isinstance(value, Mapping):
            raise ValueError("usage must be an object")
        counts = {key: value.get(key, 0) for key in (*_COUNTS, *_CACHE_COUNTS)}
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
