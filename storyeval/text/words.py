"""Words: runs of letters or digits, with apostrophes allowed inside."""

import unicodedata

import regex

from storyeval.core import Span
from storyeval.core.story import INVISIBLE_CHARACTERS

# Combining marks belong to their letter: without them Hindi and Thai words fall apart.
_RUN = rf"[\p{{L}}\p{{N}}][\p{{L}}\p{{N}}\p{{M}}{INVISIBLE_CHARACTERS}]*"
WORD = regex.compile(rf"{_RUN}(?:['’‘ʼ]{_RUN})*")


def normalise(text: str) -> str:
    """NFKC, straight apostrophes, case folded. Offsets do not survive this."""
    for character in INVISIBLE_CHARACTERS:
        text = text.replace(character, "")
    # With these two out of the way, most English is seen at a glance to be in NFKC already.
    text = unicodedata.normalize("NFKC", text.replace("…", "...").replace("\xa0", " "))
    return text.replace("’", "'").replace("‘", "'").replace("ʼ", "'").casefold()


def words(text: str) -> list[str]:
    """The normalised words of a text."""
    found: list[str] = WORD.findall(normalise(text))
    return found


def word_spans(text: str) -> list[Span]:
    """Where each word is in the unchanged text."""
    return [Span(*match.span()) for match in WORD.finditer(text)]


def count_words(text: str) -> int:
    return len(words(text))
