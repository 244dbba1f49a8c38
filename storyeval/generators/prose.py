"""Telling a story's prose from what a chat model puts around it."""

import re

_PREAMBLE = re.compile(
    r"\A(?:(?:sure|certainly|of course|okay)\W+)?here(?: is|['’]s) [^\n]{0,80}?"
    r"\b(?:story|section|passage|continuation|scene|ending|opening)\b[^\n]{0,80}:\s*\n",
    re.IGNORECASE,
)
_TITLE = re.compile(r"\A(?:#{1,6} [^\n]{1,100}|\*\*[^\n*]{0,99}[^\n*.!?]\*\*|Title: [^\n]+)\s*\n")
# Small models copy the tags around a prompt's texts, and not always exactly.
_OWN_TAG = re.compile(r"</?[a-z_-]+-[0-9a-f]{5,16}>")


def bare(text: str) -> str:
    """The reply without a greeting, a title or echoed tags, which would tell systems apart."""
    text = _OWN_TAG.sub("", text).strip()
    return _TITLE.sub("", _PREAMBLE.sub("", text).lstrip()).strip()
