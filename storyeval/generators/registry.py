"""Systems by name: the published ones and those that users register."""

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, overload

from pydantic import create_model

from storyeval.core import InputError
from storyeval.generators import agents_room, baselines, collab, ibsen, magnet, storywriter
from storyeval.generators.desk import Desk, StoryFailed
from storyeval.generators.manuscript import Manuscript, Passage
from storyeval.generators.system import Options, System
from storyeval.llm import CallFailed
from storyeval.llm.outcomes import excerpt

F = TypeVar("F", bound=Callable[..., Any])

_BUILT_IN = {
    system.name: system
    for module in (baselines, agents_room, storywriter, magnet, ibsen, collab)
    for system in module.SYSTEMS
}
_NAME = re.compile(r"\w[\w.+-]*")

_registered: dict[str, System] = {}


def systems() -> dict[str, System]:
    return _BUILT_IN | _registered


def describe_systems() -> list[dict[str, Any]]:
    return [
        {
            "name": system.name,
            "summary": system.summary,
            "roles": list(system.roles),
            "options": system.options().model_dump(exclude={"revise"}),
        }
        for system in systems().values()
    ]


@overload
def register_generator(function: F, /, *, name: str | None = None) -> F: ...
@overload
def register_generator(*, name: str | None = None) -> Callable[[F], F]: ...
def register_generator(
    function: F | None = None, /, *, name: str | None = None
) -> F | Callable[[F], F]:
    """Add a system: a function from a desk to the story's text, or to a list of its scenes.

    Its other parameters, which need defaults, become its options.
    """

    def register(function: F) -> F:
        if not callable(function):
            raise InputError("register_generator takes a function. Give its name as name=...")
        called = name or function.__name__
        if called in _BUILT_IN or not _NAME.fullmatch(called):
            raise InputError(
                f"A system cannot be named {called!r}. Give name= one of letters, digits and "
                "hyphens that no built-in system has."
            )
        summary = (inspect.getdoc(function) or "your own system").splitlines()[0]
        options = _options_of(function, called)
        _registered[called] = System(called, summary, _adapted(function), ("*",), options)
        return function

    return register if function is None else register(function)


def _options_of(function: Callable[..., Any], name: str) -> type[Options]:
    parameters = list(inspect.signature(function).parameters.values())
    own = parameters[1:]
    if not parameters or any(each.default is each.empty or each.name == "revise" for each in own):
        raise InputError(
            f"The system {name!r} must take the desk first. Give its other parameters defaults, "
            "and name none of them 'revise'."
        )
    fields: dict[str, Any] = {
        each.name: (type(each.default) if _is_plain(each.default) else Any, each.default)
        for each in own
    }
    return create_model("UserOptions", __base__=Options, **fields)


def _is_plain(value: object) -> bool:
    return isinstance(value, bool | int | float | str)


def _adapted(function: Callable[..., Any]) -> Callable[[Desk, Options], Manuscript]:
    def write(desk: Desk, options: Options) -> Manuscript:
        try:
            story = function(desk, **{key: value for key, value in options if key != "revise"})
            if isinstance(story, Iterable) and not hasattr(story, "keys"):
                story = story if isinstance(story, str) else list(story)
        except (CallFailed, InputError, StoryFailed):
            raise
        except Exception as error:
            raise StoryFailed(f"{type(error).__name__}: {excerpt(str(error))}") from error
        if isinstance(story, str):
            return Manuscript(story)
        if isinstance(story, list) and all(isinstance(s, str) and s.strip() for s in story):
            return Manuscript.of(Passage(s, scene=str(n)) for n, s in enumerate(story, start=1))
        raise StoryFailed(f"it returned {excerpt(repr(story))}, not a text or a list of scenes")

    return write
