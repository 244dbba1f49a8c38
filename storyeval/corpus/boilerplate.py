"""What a file holds besides its story."""

import re

from storyeval.core import Segment

_GUTENBERG_START = re.compile(r"\*\*\* ?START OF (?:THIS|THE) PROJECT GUTENBERG[^*]{0,300}\*\*\*")
_GUTENBERG_END = re.compile(
    r"^(?:End of (?:the )?Project Gutenberg|\*\*\* ?END OF (?:THIS|THE) PROJECT GUTENBERG)",
    re.IGNORECASE | re.MULTILINE,
)
_CREDITS = re.compile(r"\s*(?:Produced by|E-?text prepared by) (?:[^\n]*\S[^\S\n]*\n){1,6}")


def find_boilerplate(text: str) -> tuple[Segment, ...]:
    """Project Gutenberg's header and footer."""
    segments = []
    body = 0
    if start := _GUTENBERG_START.search(text):
        body = (_CREDITS.match(text, start.end()) or start).end()
        segments.append(Segment(0, body, "boilerplate", "Project Gutenberg header"))
    if end := _GUTENBERG_END.search(text, body):
        segments.append(Segment(end.start(), len(text), "boilerplate", "Project Gutenberg footer"))
    return tuple(segments)
