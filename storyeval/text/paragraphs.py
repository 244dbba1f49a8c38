"""Paragraphs, whether blank lines or single line ends divide them."""

from itertools import pairwise

from storyeval.core import Span
from storyeval.text.lines import closes_sentence, has_blank_line, join_spans, line_spans

# A title or a few scene breaks do not make blank lines the text's convention.
_LINE_ENDS_PER_BLANK_LINE = 3


def paragraph_spans(text: str) -> list[Span]:
    """Blocks between blank lines, or each line in a text that ends paragraphs with one newline."""
    lines = line_spans(text)
    blank = [has_blank_line(text[a.end : b.start]) for a, b in pairwise(lines)]
    adjacent = [pair for pair, is_blank in zip(pairwise(lines), blank, strict=True) if not is_blank]
    if not adjacent or _each_line_is_a_paragraph(text, adjacent, sum(blank)):
        return lines
    return join_spans(lines, blank)


def _each_line_is_a_paragraph(text: str, adjacent: list[tuple[Span, Span]], blanks: int) -> bool:
    """`adjacent` holds the pairs of lines that have no blank line between them."""
    closed = [closes_sentence(text, line) for line, _ in adjacent]
    running_on = sum(
        not closes and text[following.start].islower()
        for closes, (_, following) in zip(closed, adjacent, strict=True)
    )
    if running_on > len(adjacent) / 2:
        return False
    return blanks == 0 or sum(closed) > _LINE_ENDS_PER_BLANK_LINE * blanks
