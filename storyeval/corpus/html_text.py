"""The paragraphs of an HTML document."""

import re
import warnings
from dataclasses import dataclass
from typing import Any

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = [*_HEADINGS, "p", "div", "li", "blockquote", "pre", "tr", "section", "dd", "dt", "hr"]
_NOT_PROSE = ["head", "script", "style", "nav", "rt", "svg"]
_ASIDE = re.compile(r"\b(?:toc|footnotes?|endnotes?|rearnotes?|noteref|pagebreak)\b")
_NOTE_ID = re.compile(r"(?:foot|end)note-")
_BREAK_MARK = "* * *"


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    heading: int
    """Its level, or 0 for body text."""


def html_paragraphs(markup: str | bytes) -> list[Paragraph]:
    from bs4 import BeautifulSoup, CData, NavigableString

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That XHTML is being read as HTML, which is meant.
        soup: Any = BeautifulSoup(markup, "html.parser")
    for element in [*soup(_NOT_PROSE), *soup(_is_aside)]:
        element.extract()
    # Control characters, which XML cannot hold, stand for the ends of blocks and lines.
    for element in soup([*_BLOCKS, "br", "td"]):
        if element.name in _BLOCKS:
            element.insert_before(f"\1{_HEADINGS.get(element.name, 0)}")
            element.insert_after((_BREAK_MARK if element.name == "hr" else "") + "\0010")
        else:
            element.insert_after("\2" if element.name == "br" else " ")
    flat = "0" + soup.get_text(types=(NavigableString, CData))
    paragraphs = []
    for block in flat.split("\1"):
        lines = (re.sub(r"[ \t\r\n]+", " ", line).strip() for line in block[1:].split("\2"))
        if text := "\n".join(lines).strip():
            paragraphs.append(Paragraph(text, int(block[0])))
    return paragraphs


def _is_aside(element: Any) -> bool:
    roles = f"{element.get('epub:type', '')} {element.get('role', '')}"
    return bool(_ASIDE.search(roles) or _NOTE_ID.match(element.get("id", "")))
