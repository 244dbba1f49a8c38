"""Prompt templates, which are TOML files in `prompts/`."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from storyeval.core.resources import packaged_toml
from storyeval.llm import fill

NOTHING = "(none)"


@cache
def prompt_file(name: str) -> dict[str, Any]:
    return packaged_toml("storyeval.generators", f"prompts/{name}.toml")


def render(key: str, /, **values: object) -> str:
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
