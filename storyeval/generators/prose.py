"""Telling a story's prose from what a chat model puts around it."""

import re

from storyeval.text.words import count_words

_LONGEST_REFUSAL = 120

_REFUSAL = re.compile(
    r"(?:(?:i['’]m|i am) (?:\w+ )?sorry|i apologi[sz]e|sorry|unfortunately|as an ai\b[^.]*?)?"
    r"[\s,.]*(?:but )?i(?: can(?:no|['’])t| won['’]t| will not|(?:['’]m| am) (?:not |un)able to)"
    r" (?:(?:assist|help|comply)(?: you)? with|fulfil+|write|create|generate|provide|continue)"
    r" (?:(?:that|this|it)\s*[.,!]|[^.\n]{0,40}\b(?:request|story|content|prompt)\b)",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"\A(?:(?:sure|certainly|of course|okay)\W+)?here(?: is|['’]s) [^\n]{0,80}?"
    r"\b(?:story|section|passage|continuation|scene|ending|opening)\b[^\n]{0,80}:\s*\n",
    re.IGNORECASE,
)
_TITLE = re.compile(r"\A(?:#{1,6} [^\n]{1,100}|\*\*[^\n*]{0,99}[^\n*.!?]\*\*|Title: [^\n]+)\s*\n")
# Small models copy the tags around a prompt's texts, and not always exactly.
_OWN_TAG = re.compile(r"</?[a-z_-]+-[0-9a-f]{5,16}>")


def is_refusal(text: str) -> bool:
    """Only a short reply that opens by declining the task, since narrators also say "I can't"."""
    return count_words(text) <= _LONGEST_REFUSAL and _REFUSAL.match(text.strip()) is not None


def bare(text: str) -> str:
    """The reply without a greeting, a title or echoed tags, which would tell systems apart."""
    text = _OWN_TAG.sub("", text).strip()
    return _TITLE.sub("", _PREAMBLE.sub("", text).lstrip()).strip()
