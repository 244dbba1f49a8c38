"""IBSEN (Han et al., 2024): a director steers actors through a play's goals."""

from storyeval.generators.ibsen.directing import write
from storyeval.generators.ibsen.play import IbsenOptions, goal_count
from storyeval.generators.system import Size, System

_CALLS_PER_GOAL = 18


def _size(words: int, options: IbsenOptions) -> Size:
    calls = 1 + _CALLS_PER_GOAL * goal_count(words, options)
    return Size(calls, 600 * calls, 400 + 70 * calls + words)


SYSTEMS = (
    System(
        "ibsen",
        "a director steers actors with memories through a play, which is then told as prose",
        write,
        ("designer", "director", "actor.*", "checker", "narrator"),
        IbsenOptions,
        ("ibsen",),
        _size,
    ),
)
