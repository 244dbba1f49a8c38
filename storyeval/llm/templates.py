"""Prompt templates, filled so that users' text cannot act as a placeholder or close a tag."""

import re

from storyeval.core.signature import digest

_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")


def fill(template: str, /, **values: object) -> str:
    """Replace each known `{name}` in one pass. Other braces, and those in values, are kept."""
    return _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), template)


def fenced(label: str, text: str) -> str:
    """The text between two tags that carry its own hash, so that it cannot close them itself."""
    tag = f"{label}-{digest(text, 8)}"
    return f"<{tag}>\n{text}\n</{tag}>"
