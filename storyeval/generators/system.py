"""The declaration of a system, and the pieces that its replies and options are made of."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, StringConstraints, ValidationError

from storyeval.formats.toml_files import TomlModel, first_problems
from storyeval.generators.context import GenerationContext, Shape, StoryFailed
from storyeval.generators.manuscript import Manuscript

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Options(TomlModel):
    """What may follow a system's name, as in `magnet:steps=30:revise=on`."""

    revise: bool = False


class AgentReply(BaseModel):
    """A model's JSON reply. Keys beyond those asked for do no harm."""


class Size(NamedTuple):
    """A rough forecast of one story's work, for dry runs."""

    calls: int
    words_in: int
    words_out: int


@dataclass(frozen=True, slots=True)
class System:
    name: str
    summary: str
    write: Callable[[GenerationContext, Any], Manuscript]
    roles: tuple[str, ...]
    """`actor.*` stands for an actor of any name, and `*` for any role."""
    options: type[Options] = Options
    prompts: tuple[str, ...] = ()
    """The files in `prompts/` that it reads, whose hash its signature carries."""
    size: Callable[[int, Any], Size] | None = None


def given_setup(desk: GenerationContext, column: str, shape: type[Shape]) -> Shape | None:
    """A cast and goals from the prompt's own row, where the user has written them."""
    cell = desk.columns.get(column)
    if cell is None:
        return None
    try:
        return shape.model_validate(json.loads(cell) if isinstance(cell, str) else cell)
    except (ValueError, RecursionError) as error:
        problem = first_problems(error) if isinstance(error, ValidationError) else "it is not JSON"
        raise StoryFailed(f"the prompt's {column!r} column cannot be used: {problem}") from None
