"""Systems by name: the built-in ones and those that users register."""

import re
from collections.abc import Callable
from typing import Any, TypeVar, overload

from storyeval.core import InputError
from storyeval.generators.custom import as_system
from storyeval.generators.system import System
from storyeval.generators.systems import BUILT_IN

F = TypeVar("F", bound=Callable[..., Any])

_NAME = re.compile(r"\w[\w.+-]*")

_registered: dict[str, System] = {}


def known_systems() -> dict[str, System]:
    return BUILT_IN | _registered


@overload
def register_generator(function: F, /, *, name: str | None = None) -> F: ...
@overload
def register_generator(*, name: str | None = None) -> Callable[[F], F]: ...
def register_generator(
    function: F | None = None, /, *, name: str | None = None
) -> F | Callable[[F], F]:
    """Add a system of your own to those that `generate` and `compare` can name.

    Args:
        function: Takes a task, and returns the story's text or a list of its scenes. Its other
            parameters need defaults, and become its options. The task has `prompt`, `words` and
            `columns`; `ask`, `write` and `ask_json` to call a model; `gather` to make calls at
            once; and `log`. A run that resumes calls the function again, so its prompts must
            not depend on the clock or on unseeded chance.
        name: The system's name, if it is not the function's.
    """

    def register(function: F) -> F:
        if not callable(function):
            raise InputError("register_generator takes a function. Give its name as name=...")
        called = name or getattr(function, "__name__", "")
        if called in BUILT_IN or not _NAME.fullmatch(called):
            raise InputError(
                f"A system cannot be named {called!r}. Give name= one of letters, digits and "
                "hyphens that no built-in system has."
            )
        _registered[called] = as_system(function, called)
        return function

    return register if function is None else register(function)
