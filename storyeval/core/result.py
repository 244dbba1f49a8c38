"""The interface of every command's result."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


class Result(ABC):
    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints. It always has `failures` and `pending`."""

    @abstractmethod
    def to_frame(self) -> "pd.DataFrame":
        """The main table."""

    def _repr_html_(self) -> str:
        return str(self.to_frame().to_html(max_rows=30, max_cols=30, escape=True))


def as_document(value: Any) -> Any:
    """`dataclasses.asdict`, with lists for tuples and without its slow copying."""
    if isinstance(value, tuple):
        return [as_document(each) for each in value]
    if hasattr(value, "__dataclass_fields__"):
        return {name: as_document(getattr(value, name)) for name in value.__dataclass_fields__}
    return value
