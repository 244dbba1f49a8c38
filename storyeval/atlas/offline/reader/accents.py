"""An accent may be stored apart from its letter, and the tagger then takes the word for another."""

import re
import unicodedata

_DECOMPOSED = re.compile(r"\w[\u0300-\u036f]+")
_UNSEEN = "\u00ad"
"""A soft hyphen, which the parser skips."""


def composed(text: str) -> str:
    """Each letter joined with its accents, padded so that every offset still holds."""

    def join(match: re.Match[str]) -> str:
        letter = unicodedata.normalize("NFC", match[0])
        before = text[match.start() - 1 : match.start()]
        # The padding goes inside the word, so that the word's span takes in all of the original.
        opens_word = not (before.isalpha() or (before and unicodedata.combining(before)))
        return (letter.ljust if opens_word else letter.rjust)(len(match[0]), _UNSEEN)

    return _DECOMPOSED.sub(join, text)
