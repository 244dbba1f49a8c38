"""Lines as the writer ended them, whether or not a program wrapped them afterwards."""

import re
import unicodedata
from itertools import compress, pairwise
from typing import NamedTuple

from storyeval.core import Span

LINE_END = re.compile(r"\r\n|[\r\n\u2028]")

_LINE = re.compile(r"\S(?:[^\r\n\u2028\u2029]*\S)?")
_CLOSES_SENTENCE = re.compile(r"""[.!?…:。！？]["'“”‘’»)\]*_\s]*$|["“”»]$""")
_BROKEN_AT_HYPHEN = re.compile(r"(?<=[^\s-]-)|(?<=[^\s-]--)")

_MARGINS = range(25, 201)
# Wrapping by hand or in a proportional font leaves up to this share of a full line unused.
_RAGGEDNESS = 0.2
_SHARE_OF_OVERLONG_LINES = 0.02


class _Break(NamedTuple):
    """A line end with text on both sides of it."""

    position: int
    width: int
    reach: int
    """The width that the line would have if the next word stood on it."""
    closes: bool
    next_indent: int
    next_is_capital: bool


def line_spans(text: str) -> list[Span]:
    """Each line without the space around it. Lines that a hard wrap divided are one."""
    typed = [Span(*match.span()) for match in _LINE.finditer(text)]
    wraps = _wraps(text, typed)
    return joined(typed, [at not in wraps for at in range(len(typed) - 1)]) if wraps else typed


def unwrap(text: str) -> str:
    """The text with its hard wraps undone, and nothing else changed."""

    def mend(gap: re.Match[str]) -> str:
        return "" if _BROKEN_AT_HYPHEN.match(gap.string, gap.start()) else " "

    pieces, done = [], 0
    for line in line_spans(text):
        mended = re.sub(r"(?<!\s)\s*[\r\n\u2028]\s*", mend, line.of(text))
        pieces += [text[done : line.start], mended]
        done = line.end
    return "".join([*pieces, text[done:]])


def joined(spans: list[Span], divided: list[bool]) -> list[Span]:
    """Neighbouring spans as one, except where `divided` is true of the gap between them."""
    firsts, lasts = compress(spans, [True, *divided]), compress(spans, [*divided, True])
    return [Span(first.start, last.end) for first, last in zip(firsts, lasts, strict=True)]


def closes_sentence(text: str, line: Span) -> bool:
    return bool(_CLOSES_SENTENCE.search(text, max(line.start, line.end - 12), line.end))


def has_blank_line(gap: str) -> bool:
    return "\n\n" in gap or "\u2029" in gap or len(LINE_END.findall(gap)) > 1


def _wraps(text: str, lines: list[Span]) -> set[int]:
    """The positions of the lines that end only because the next word did not fit."""
    margin = _margin(text, lines)
    if margin not in _MARGINS:
        return set()
    breaks = _breaks(text, lines)
    full = [each for each in breaks if each.reach > margin * (1 - _RAGGEDNESS)]
    # Verse also breaks in mid-sentence, but short of the margin and before a capital.
    sure = [b for b in full if not b.closes and (b.reach > margin or not b.next_is_capital)]
    if 2 * sum(each.width for each in sure) <= sum(b.width for b in breaks if not b.closes):
        return set()
    # A paragraph may end near the margin too, so a line must be as full as some sure wrap.
    least_reach = min(margin + 1, *(each.reach for each in sure))
    indent = min(each.next_indent for each in sure)
    wraps = [
        each
        for each in full
        if each.reach >= least_reach and not (each.closes and each.next_indent > indent)
    ]
    # A few long lines among many that end sentences are no sign of wrapping.
    return {each.position for each in wraps} if 3 * len(sure) >= len(wraps) else set()


def _margin(text: str, lines: list[Span]) -> int:
    """The width of the longest lines, leaving out a few that could not be wrapped."""
    breakable = [line for line in lines if text.find(" ", line.start, line.end) >= 0]
    breakable.sort(key=lambda line: line.start - line.end)
    return (
        _width(text, breakable[int(len(breakable) * _SHARE_OF_OVERLONG_LINES)]) if breakable else 0
    )


def _breaks(text: str, lines: list[Span]) -> list[_Break]:
    found = []
    for position, (line, following) in enumerate(pairwise(lines)):
        if not has_blank_line(text[line.end : following.start]):
            width, word = _width(text, line), following.of(text).partition(" ")[0]
            reach = width + 1 + _letters(word)
            closes = closes_sentence(text, line) and not word[0].islower()
            found.append(
                _Break(position, width, reach, closes, _indent(text, following), word[0].isupper())
            )
    return found


def _indent(text: str, line: Span) -> int:
    start = line.start
    while start and text[start - 1] in " \t":
        start -= 1
    return line.start - start


def _width(text: str, line: Span) -> int:
    return _indent(text, line) + _letters(line.of(text))


def _letters(text: str) -> int:
    return len(unicodedata.normalize("NFC", text))
