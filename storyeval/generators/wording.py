"""The systems' prompts, which are TOML files in `prompts/`."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from storyeval.llm import fill

NOTHING = "(none)"


@cache
def prompt_file(name: str) -> dict[str, Any]:
    path = files("storyeval.generators") / "prompts" / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def worded(key: str, /, **values: object) -> str:
    """The template at `file.key`, filled with `values` and the phrases of `common.toml`."""
    name, *path = key.split(".")
    template: Any = prompt_file(name)
    for part in path:
        template = template[part]
    return fill(template.strip(), **(prompt_file("common") | values))


def as_paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(texts) or NOTHING


def as_list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items) or NOTHING
