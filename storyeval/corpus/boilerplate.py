"""What a text file holds besides its story, and the scenes that its markup declares."""

import re

from storyeval.core import Segment, Story

_GUTENBERG_START = re.compile(r"\*\*\* ?START OF (?:THIS|THE) PROJECT GUTENBERG[^*]{0,300}\*\*\*")
_GUTENBERG_END = re.compile(
    r"^(?:End of (?:the )?Project Gutenberg|\*\*\* ?END OF (?:THIS|THE) PROJECT GUTENBERG)",
    re.IGNORECASE | re.MULTILINE,
)
_CREDITS = re.compile(r"\s*(?:Produced by|E-?text prepared by) (?:[^\n]*\S[^\S\n]*\n){1,6}")

_MARKDOWN = re.compile(
    r"\A---\r?\n(?:[\w-]+:[^\n]*\n)(?:[^\n]*\n){0,50}?---(?=\s)"  # front matter
    r"|<!--(?:(?!<!--).){0,10000}?-->"
    r"|!\[[^\]\n]{0,300}\]\([^)\n]{0,2000}\)"  # a picture
    r"|(?<=\])\([^)\s]{1,2000}\)",  # where a link leads
    re.DOTALL,
)
_FOUNTAIN = re.compile(
    r"\A(?i:title|credit|authors?|source|draft date|contact):[^\n]*\n(?:[^\n]*\S[^\S\n]*\n)*"
    r"|/\*(?:(?!/\*).)*?\*/|\[\[(?:(?!\[\[).)*?\]\]"  # the boneyard, and notes
    r"|^=[^\n]*",  # a synopsis
    re.DOTALL | re.MULTILINE,
)
_SCENE_HEADING = re.compile(
    r"^(?:(?:INT\.?/EXT|INT|EXT|EST|I/E)[. ]|\.(?=\w))[^\r\n]*", re.IGNORECASE | re.MULTILINE
)


def markdown_segments(text: str) -> tuple[Segment, ...]:
    return tuple(Segment(*m.span(), "boilerplate", "markup") for m in _MARKDOWN.finditer(text))


def fountain_segments(text: str) -> tuple[Segment, ...]:
    """The title page, notes and cut scenes of a screenplay, and a segment for each scene."""
    aside = tuple(Segment(*m.span(), "boilerplate", "markup") for m in _FOUNTAIN.finditer(text))
    script = Story("", text, segments=aside).prose
    headings = [m for m in _SCENE_HEADING.finditer(script) if _follows_a_gap(script, m.start())]
    ends = [*(heading.start() for heading in headings[1:]), len(text)]
    scenes = zip(headings, ends, strict=False)
    return (*aside, *(Segment(m.start(), end, "scene", m[0].strip(". ")) for m, end in scenes))


def _follows_a_gap(text: str, line_start: int) -> bool:
    return not text[text.rfind("\n", 0, max(0, line_start - 1)) + 1 : line_start].strip()


def gutenberg_segments(text: str) -> tuple[Segment, ...]:
    """Project Gutenberg's header and footer."""
    segments = []
    body = 0
    if start := _GUTENBERG_START.search(text):
        body = (_CREDITS.match(text, start.end()) or start).end()
        segments.append(Segment(0, body, "boilerplate", "Project Gutenberg header"))
    if end := _GUTENBERG_END.search(text, body):
        segments.append(Segment(end.start(), len(text), "boilerplate", "Project Gutenberg footer"))
    return tuple(segments)
