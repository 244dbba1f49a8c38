"""How a long stage tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the items done and the items in all."""


def silent(stage: str, done: int, total: int) -> None:
    """The library's default: only the command line draws progress."""
