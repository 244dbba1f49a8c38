"""Quoted speech. Marks are read by their position, so curly and straight ones agree."""

import re
from collections.abc import Iterator, Sequence

from storyeval.core import Span
from storyeval.text.paragraphs import paragraph_spans

_DOUBLE = re.compile(r'["“”„«»「」]')
_SINGLE_OPENER = re.compile(r"(?<![^\s(\[—–*_-])['‘’](?=[^\s'‘’])")
_SINGLE_CLOSER = re.compile(r"(?<=[.,!?…;:—–*_-])['‘’](?!\w)")
_SINGLE_AFTER_WORD = re.compile(r"(?<=[\w\u0300-\u036f])['‘’](?!\w)")
_BEFORE_OPENER = "([—–-:,*_"


def dialogue_spans(text: str, paragraphs: Sequence[Span] | None = None) -> list[Span]:
    """Each stretch of quoted text, marks included, in the style of mark that the text favours.

    A quotation left open ends with its paragraph, as a speech of several paragraphs does.
    """
    paragraphs = paragraph_spans(text) if paragraphs is None else paragraphs
    favours_single = len(_SINGLE_CLOSER.findall(text)) > len(_DOUBLE.findall(text)) / 2
    find = _single_quoted if favours_single else _double_quoted
    return [span for paragraph in paragraphs for span in find(text, paragraph)]


def _double_quoted(text: str, paragraph: Span) -> Iterator[Span]:
    opened: int | None = None
    for mark in _DOUBLE.finditer(text, paragraph.start, paragraph.end):
        at = mark.start()
        before = text[at - 1] if at > paragraph.start else " "
        after = text[at + 1] if at + 1 < paragraph.end else " "
        if opened is None:
            # A mark that hangs on the word before it is inches, or closes what never opened.
            if before.isspace() or before in _BEFORE_OPENER or after.isalpha():
                opened = at
        elif before.isspace() and after.isalnum():
            yield Span(opened, at - 1)
            opened = at
        else:
            yield Span(opened, at + 1)
            opened = None
    if opened is not None and opened + 1 < paragraph.end:
        yield Span(opened, paragraph.end)


def _single_quoted(text: str, paragraph: Span) -> Iterator[Span]:
    position, has_closer = paragraph.start, True
    while opener := _SINGLE_OPENER.search(text, position, paragraph.end):
        # Punctuation first: a mark straight after a word is more often a possessive.
        closer = _SINGLE_CLOSER.search(text, opener.end(), paragraph.end) if has_closer else None
        has_closer = closer is not None  # Searching again for each opener takes quadratic time.
        closer = closer or _SINGLE_AFTER_WORD.search(text, opener.end(), paragraph.end)
        if closer is None:
            if opener.start() == paragraph.start:
                yield paragraph
            return
        yield Span(opener.start(), closer.end())
        position = closer.end()
