"""InputError, for mistakes that the user can fix."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """Bad input or usage. The message names the file, the row, the cause and the remedy."""


def choose(name: str, known: Mapping[str, T], what: str) -> T:
    """Look up a metric, rubric or the like by name; an unknown name lists the known ones."""
    if name not in known:
        raise InputError(f"There is no {what} named {name!r}. Use one of: {', '.join(known)}.")
    return known[name]
