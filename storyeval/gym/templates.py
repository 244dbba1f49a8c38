"""The engine's prompts and word lists."""

from functools import cache
from typing import Any

from storyeval.core.resources import packaged_toml
from storyeval.llm import Message, fill


@cache
def wording() -> dict[str, Any]:
    return packaged_toml("storyeval.gym", "prompts/wording.toml")


@cache
def word_lists() -> dict[str, Any]:
    return packaged_toml("storyeval.gym", "prompts/words.toml")


def storyteller_prompt(name: str, /, **values: object) -> list[Message]:
    return [
        {"role": "system", "content": wording()["storyteller"]},
        {"role": "user", "content": fill(wording()[name], **values)},
    ]


def block_quote(text: str) -> str:
    """The text as a Markdown block quote, which it cannot break out of.

    Not `llm.fenced`: weak storytellers copy its tags into the story, and then write little else.
    """
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def labelled_lines(**values: object) -> str:
    """A line for each value that is not empty, with a list's items joined."""
    return "\n".join(
        f"{name.replace('_', ' ').capitalize()}: "
        + ("; ".join(map(str, value)) if isinstance(value, list | tuple) else str(value))
        for name, value in values.items()
        if value
    )
