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
    firsts, lasts = compress(lines, [True, *blank_after]), compress(lines, [*blank_after, True])
    return [Span(first[0], last[1]) for first, last in zip(firsts, lasts, strict=True)]


def _has_blank_line(gap: str) -> bool:
    return "\n\n" in gap or "\u2029" in gap or len(_LINE_END.findall(gap)) > 1


def _each_line_is_a_paragraph(unbroken: list[str], blank_lines: int) -> bool:
    """`unbroken` holds the lines that the next one follows with no blank line between."""
    closed = sum(bool(_CLOSES_SENTENCE.search(line[-12:])) for line in unbroken)
    is_hard_wrapped = closed < len(unbroken) / 2 and int(median(map(len, unbroken))) in _WRAP_WIDTHS
    if is_hard_wrapped:
        return False
    return blank_lines == 0 or closed > _LINE_ENDS_PER_BLANK_LINE * blank_lines
