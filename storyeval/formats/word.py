"""The paragraphs of a Word document, as they read with every tracked change accepted.

Converters to HTML lose what is needed here: outline levels, fields and hidden text.

Which of a Word document's paragraphs are headings, and the numbers that Word gives them.

Finding things in Word's XML, in any namespace: strict and transitional files differ.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from storyeval.core import InputError
from storyeval.formats.paragraphs import BREAK_MARK, Paragraph


def find(element: Element, path: str) -> Element | None:
    return element.find("{*}" + path.replace("/", "/{*}"))


def has(element: Element, *paths: str) -> bool:
    return any(find(element, path) is not None for path in paths)


def value(element: Element, path: str) -> str | None:
    found = find(element, path)
    return None if found is None else attribute(found, "val")


def attribute(element: Element, name: str) -> str | None:
    return next((text for key, text in element.items() if key.endswith("}" + name)), None)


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


_CONTENTS_FIELD = re.compile(r"\s*(?:TOC|INDEX)\b")
_GALLERIES_ASIDE = ("Table of Contents", "Cover Pages")
# A drawing's `Fallback` repeats its text box for older programs.
_NEVER_READ = frozenset({"del", "moveFrom", "Fallback", "rt", "pPr", "rPr", "sdtPr"})
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "sym": "•"}


def word_paragraphs(archive: zipfile.ZipFile, path: Path) -> list[Paragraph]:
    links = fromstring(archive.read("_rels/.rels"))
    main = next(e.attrib["Target"] for e in links if e.attrib["Type"].endswith("/officeDocument"))
    folder, name = posixpath.split(main.lstrip("/"))
    document = fromstring(archive.read(posixpath.join(folder, name)))
    if document.find(".//{*}altChunk") is not None:
        raise InputError(
            f"{path}: part of its text is in an embedded file. Open it in Word and save it again."
        )
    reader = _Reader(
        Headings(_part(archive, folder, "styles"), _part(archive, folder, "numbering"))
    )
    reader.read(document)
    reader.end_paragraph(0)
    return reader.paragraphs


def _part(archive: zipfile.ZipFile, folder: str, stem: str) -> Element:
    """An empty one if the document lacks it."""
    pattern = re.compile(rf"{re.escape(posixpath.join(folder, stem))}\d*\.xml")
    name = next(filter(pattern.fullmatch, archive.namelist()), None)
    return fromstring(archive.read(name)) if name else Element(stem)


@dataclass
class _Reader:
    headings: Headings
    paragraphs: list[Paragraph] = field(default_factory=list)
    _pieces: list[str] = field(default_factory=list)
    _boxes: list[Element] = field(default_factory=list)
    _fields: list[str] = field(default_factory=list)
    """The instructions of the fields that are open, which may span paragraphs."""

    def read(self, element: Element) -> None:
        tag = element.tag.rpartition("}")[2]
        if tag in _NEVER_READ or _is_aside(tag, element):
            return
        if tag == "txbxContent":
            self._boxes.append(element)
        elif tag == "fldChar":
            self._mark_field(attribute(element, "fldCharType"))
        elif tag == "instrText" and self._fields:
            self._fields[-1] += element.text or ""
        elif tag == "rect" and attribute(element, "hr"):
            self._pieces.append(BREAK_MARK)
        elif tag == "t" or tag in _CHARACTERS:
            if not any(map(_CONTENTS_FIELD.match, self._fields)):
                self._pieces.append(_CHARACTERS.get(tag, element.text or ""))
        else:
            for child in element:
                self.read(child)
            # A paragraph whose mark was deleted runs on into the next.
            if tag == "p" and not has(element, "pPr/rPr/del", "pPr/rPr/moveFrom"):
                level = self.headings.level(element)
                self.end_paragraph(level, self.headings.next_number(element) if level > 0 else "")

    def end_paragraph(self, level: int, number: str = "") -> None:
        """Its text boxes follow it, so that none breaks into a sentence."""
        if level != CONTENTS and (paragraph := Paragraph.of("".join(self._pieces), level, number)):
            self.paragraphs.append(paragraph)
        boxes, self._boxes, self._pieces = self._boxes, [], []
        for box in boxes:
            for child in box:
                self.read(child)

    def _mark_field(self, kind: str | None) -> None:
        if kind == "begin":
            self._fields.append("")
        elif kind == "end" and self._fields:
            self._fields.pop()


def _is_aside(tag: str, element: Element) -> bool:
    if tag == "r":
        is_hidden = value(element, "rPr/vanish") not in ("0", "false", "off")
        # A hidden run may still hold the end of a field.
        return has(element, "rPr/vanish") and is_hidden and not has(element, "fldChar")
    if tag == "sdt":
        return value(element, "sdtPr/docPartObj/docPartGallery") in _GALLERIES_ASIDE
    if tag == "fldSimple":
        return bool(_CONTENTS_FIELD.match(attribute(element, "instr") or ""))
    return tag == "tr" and has(element, "trPr/del")
