"""Which of a Word document's paragraphs are headings, and the numbers that Word gives them."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from storyeval.corpus.word_markup import attribute, value

CONTENTS = -1
"""The level of a line in the table of contents."""

# Below every level of heading, so that it opens a chapter only where they do not.
_TITLE = 10
_BODY_OUTLINE = 9
_LONGEST_ANCESTRY = 20
# Word stores its own styles' names in English, whatever language it shows them in.
_HEADING_STYLE = re.compile(r"heading ([1-9])")
_CHAPTER_STYLE = re.compile(r"chapter ?(?:title|heading)")
_CONTENTS_STYLE = re.compile(r"(?:toc|contents) ?(?:[1-9]|heading)")


class Headings:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {attribute(each, "styleId"): each for each in styles.iterfind("{*}style")}
        schemes = {
            attribute(each, "abstractNumId"): each.findall("{*}lvl")
            for each in numbering.iterfind("{*}abstractNum")
        }
        self._lists = {
            attribute(each, "numId"): schemes.get(value(each, "abstractNumId"), [])
            for each in numbering.iterfind("{*}num")
        }
        self._counts: dict[str | None, dict[int, int]] = {}

    def level(self, paragraph: Element) -> int:
        """Its own or its style's, which may be inherited; 0 for body text."""
        styled = next((n for n in map(_style_level, self._ancestry(paragraph)) if n is not None), 0)
        outlined = _outline_level(paragraph)
        return styled if outlined is None or styled == CONTENTS else outlined

    def next_number(self, heading: Element) -> str:
        """Such as `Chapter 2`, in digits whatever the numerals. Call it on each heading in turn."""
        name = self._inherited(heading, "pPr/numPr/numId")
        depth = int(self._inherited(heading, "pPr/numPr/ilvl") or 0)
        levels = self._lists.get(name, [])
        if depth >= len(levels) or value(levels[depth], "numFmt") in ("none", "bullet"):
            return ""
        counts = {at: count for at, count in self._counts.get(name, {}).items() if at <= depth}
        first = int(value(levels[depth], "start") or 1)
        counts[depth] = counts[depth] + 1 if depth in counts else first
        self._counts[name] = counts
        pattern = value(levels[depth], "lvlText") or ""
        return re.sub(r"%([1-9])", lambda mark: str(counts.get(int(mark[1]) - 1, 1)), pattern)

    def _inherited(self, paragraph: Element, path: str) -> str | None:
        values = (value(each, path) for each in (paragraph, *self._ancestry(paragraph)))
        return next(filter(None, values), None)

    def _ancestry(self, paragraph: Element) -> Iterator[Element]:
        """Its style and those that it is based on, which may form a loop."""
        name = value(paragraph, "pPr/pStyle")
        for _ in range(_LONGEST_ANCESTRY):
            if name is None or name not in self._styles:
                return
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")


def _style_level(style: Element) -> int | None:
    name = (value(style, "name") or "").casefold()
    if _CONTENTS_STYLE.match(name):
        return CONTENTS
    if name == "title":
        return _TITLE
    if _CHAPTER_STYLE.match(name):
        return 1
    # Pandoc bases the subtitle on the title.
    if name == "subtitle":
        return 0
    heading = _HEADING_STYLE.fullmatch(name)
    return int(heading[1]) if heading else _outline_level(style)


def _outline_level(element: Element) -> int | None:
    if (level := value(element, "pPr/outlineLvl")) is None:
        return None
    return int(level) + 1 if int(level) < _BODY_OUTLINE else 0
