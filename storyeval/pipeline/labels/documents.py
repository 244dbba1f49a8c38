"""Results that are made of dataclasses, as their JSON documents."""

from typing import Any


def as_document(value: Any) -> Any:
    """`dataclasses.asdict`, with lists for tuples and without its slow copying."""
    if isinstance(value, tuple):
        return [as_document(each) for each in value]
    if hasattr(value, "__dataclass_fields__"):
        return {name: as_document(getattr(value, name)) for name in value.__dataclass_fields__}
    return value
