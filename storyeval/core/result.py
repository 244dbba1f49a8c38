"""The interface of every command's result, for code that must not load pydantic."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from storyeval.core.failure import Failure

if TYPE_CHECKING:
    import pandas as pd


class Result(ABC):
    if TYPE_CHECKING:

        @property
        def failures(self) -> tuple[Failure, ...]: ...

        @property
        def pending(self) -> int: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints. It always has `failures` and `pending`."""

    @abstractmethod
    def to_frame(self) -> "pd.DataFrame":
        """The main table."""

    def _repr_html_(self) -> str:
        return str(self.to_frame().to_html(max_rows=30, max_cols=30, escape=True))
