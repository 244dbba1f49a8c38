"""The paragraphs of an HTML document."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup
from bs4.element import CData, NavigableString, Tag

from storyeval.formats.paragraphs import BREAK_MARK, SPACES, Paragraph

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {*_HEADINGS, "p", "div", "li", "blockquote", "pre", "tr", "section", "dd", "dt", "hr"}
_BLOCKS |= {"article", "aside", "header", "footer", "figure", "figcaption", "center"}
_NOT_PROSE = {"head", "script", "style", "nav", "rt", "svg"}
_ASIDE = re.compile(
    r"\b(?:toc|footnotes?|endnotes?|rearnotes?|noteref|pagebreak|cover|titlepage|halftitlepage"
    r"|copyright-page|imprint|colophon)\b"
)
# EPUB 2 has no roles, so its notes and page numbers are known by the usual classes.
_ASIDE_CLASS = re.compile(r"(?:foot|end)notes?|(?:foot)?note-?ref|fnanchor|pagenum")
_NOTE_ID = re.compile(r"(?:foot|end)note-")
_MIN_CONTENTS_ENTRIES = 2


def parse_html(markup: str) -> BeautifulSoup:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That XHTML is being read as HTML, which is meant.
        return BeautifulSoup(markup, "html.parser")


def html_paragraphs(markup: str) -> list[Paragraph]:
    blocks = list(_blocks(parse_html(markup)))
    # An older book's contents page is marked by nothing but its lines' being links.
    has_contents = sum(is_link for _, is_link in blocks) >= _MIN_CONTENTS_ENTRIES
    return [paragraph for paragraph, is_link in blocks if not (is_link and has_contents)]


def _blocks(soup: Any) -> Iterator[tuple[Paragraph, bool]]:
    """Each paragraph, and whether it is body text that does nothing but link within the book."""
    pieces: list[str] = []
    level, has_link, has_prose = 0, False, False
    # A node, the level of its heading, and whether it is in a link. None is a block's edge.
    stack: list[tuple[Any, int, bool]] = [(None, 0, False), (soup, 0, False)]
    while stack:
        node, heading, linked = stack.pop()
        if node is None:
            if paragraph := Paragraph.of("".join(pieces), level):
                yield paragraph, has_link and not has_prose and not level
            pieces, level, has_link, has_prose = [], 0, False, False
        elif type(node) in (NavigableString, CData):
            pieces.append(SPACES.sub(" ", node))
            level = heading or level
            has_link |= linked
            has_prose |= not linked and any(map(str.isalpha, node))
        elif isinstance(node, Tag) and not _is_aside(node):
            if node.name in ("br", "td", "th"):
                pieces.append("\n" if node.name == "br" else " ")
            children = [NavigableString(BREAK_MARK)] if node.name == "hr" else node.contents
            inner = _HEADINGS.get(node.name, heading), linked or _leads_within(node)
            edge = [(None, 0, False)] * (node.name in _BLOCKS)
            stack += [*edge, *((child, *inner) for child in reversed(children)), *edge]


def _leads_within(element: Any) -> bool:
    return element.name == "a" and ":" not in element.get("href", ":")


def _is_aside(element: Any) -> bool:
    roles = f"{element.get('epub:type', '')} {element.get('role', '')}"
    return bool(
        element.name in _NOT_PROSE
        or element.has_attr("hidden")
        or _ASIDE.search(roles)
        or _NOTE_ID.match(element.get("id", ""))
        or any(map(_ASIDE_CLASS.fullmatch, element.get("class", ())))
    )
