"""Paragraphs, whether blank lines or single line ends divide them."""

import re
from itertools import compress, pairwise, starmap
from statistics import median

from storyeval.core import Span

_LINE = re.compile(r"\S(?:[^\r\n\u2028\u2029]*\S)?")
_LINE_END = re.compile(r"\r\n|[\r\n\u2028]")
_CLOSES_SENTENCE = re.compile(r"""[.!?…:。！？]["'”’»)\]*_ ]*$|["”»]$""")

_WRAP_WIDTHS = range(40, 121)
# A title or a few scene breaks do not make blank lines the text's convention.
_LINE_ENDS_PER_BLANK_LINE = 3


def paragraph_spans(text: str) -> list[Span]:
    """Blocks between blank lines, or each line in a text that ends paragraphs with one newline."""
    lines = [match.span() for match in _LINE.finditer(text)]
    blank_after = [_has_blank_line(text[a[1] : b[0]]) for a, b in pairwise(lines)]
    unbroken = [text[a:b] for (a, b), blank in zip(lines, blank_after, strict=False) if not blank]
    if not unbroken or _each_line_is_a_paragraph(unbroken, sum(blank_after)):
        return list(starmap(Span, lines))
    indented = [_opens_indented(text, a, b) for a, b in pairwise(lines)]
    # A typescript is wrapped too, but opens its paragraphs with an indent and no blank line.
    if sum(indented) > _LINE_ENDS_PER_BLANK_LINE * sum(blank_after) and _is_flush(text, lines):
        blank_after = [a or b for a, b in zip(blank_after, indented, strict=True)]
    firsts, lasts = compress(lines, [True, *blank_after]), compress(lines, [*blank_after, True])
    return [Span(first[0], last[1]) for first, last in zip(firsts, lasts, strict=True)]


def _opens_indented(text: str, before: tuple[int, int], line: tuple[int, int]) -> bool:
    return text.endswith(("  ", "\t"), before[1], line[0]) and _closes(text[slice(*before)])


def _is_flush(text: str, lines: list[tuple[int, int]]) -> bool:
    """Whether a good part of the lines start at the margin, so that an indent means something."""
    return sum(text.endswith(("\n", "\r"), 0, start) for start, _ in lines) > len(lines) / 4


def _closes(line: str) -> bool:
    return bool(_CLOSES_SENTENCE.search(line[-12:]))


def _has_blank_line(gap: str) -> bool:
    return "\n\n" in gap or "\u2029" in gap or len(_LINE_END.findall(gap)) > 1


def _each_line_is_a_paragraph(unbroken: list[str], blank_lines: int) -> bool:
    """`unbroken` holds the lines that the next one follows with no blank line between."""
    closed = sum(map(_closes, unbroken))
    is_hard_wrapped = closed < len(unbroken) / 2 and int(median(map(len, unbroken))) in _WRAP_WIDTHS
    if is_hard_wrapped:
        return False
    return blank_lines == 0 or closed > _LINE_ENDS_PER_BLANK_LINE * blank_lines
