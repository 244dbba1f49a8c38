"""The paragraphs of a Word document, with every tracked change accepted.

The XML is read directly, since converters to HTML lose outline levels, fields and hidden text.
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

_CONTENTS = -1
"""The level of a line in the table of contents."""

# Below every level of heading, so that it opens a chapter only where they do not.
_TITLE = 10
_BODY_OUTLINE = 9
_MAX_STYLE_DEPTH = 20
# Word stores its own styles' names in English, whatever language it shows them in.
_HEADING_STYLE = re.compile(r"heading ([1-9])")
_CHAPTER_STYLE = re.compile(r"chapter ?(?:title|heading)")
_CONTENTS_STYLE = re.compile(r"(?:toc|contents) ?(?:[1-9]|heading)")
_CONTENTS_FIELD = re.compile(r"\s*(?:TOC|INDEX)\b")
_SKIPPED_GALLERIES = ("Table of Contents", "Cover Pages")
# A drawing's `Fallback` repeats its text box for older programs.
_SKIPPED_TAGS = frozenset({"del", "moveFrom", "Fallback", "rt", "pPr", "rPr", "sdtPr"})
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "sym": "•"}


def _find(element: Element, path: str) -> Element | None:
    """Search in any namespace, since strict and transitional files use different ones."""
    return element.find("{*}" + path.replace("/", "/{*}"))


def _has(element: Element, *paths: str) -> bool:
    return any(_find(element, path) is not None for path in paths)


def _value(element: Element, path: str) -> str | None:
    found = _find(element, path)
    return None if found is None else _attribute(found, "val")


def _attribute(element: Element, name: str) -> str | None:
    return next((text for key, text in element.items() if key.endswith("}" + name)), None)


class _Headings:
    """Tells which paragraphs are headings, and the numbers that Word shows before them."""

    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {_attribute(each, "styleId"): each for each in styles.iterfind("{*}style")}
        schemes = {
            _attribute(each, "abstractNumId"): each.findall("{*}lvl")
            for each in numbering.iterfind("{*}abstractNum")
        }
        self._lists = {
            _attribute(each, "numId"): schemes.get(_value(each, "abstractNumId"), [])
            for each in numbering.iterfind("{*}num")
        }
        self._counts: dict[str | None, dict[int, int]] = {}

    def level(self, paragraph: Element) -> int:
        """The paragraph's heading level, which may come from its style; 0 for body text."""
        styled = next((n for n in map(_style_level, self._ancestry(paragraph)) if n is not None), 0)
        outlined = _outline_level(paragraph)
        return styled if outlined is None or styled == _CONTENTS else outlined

    def next_number(self, heading: Element) -> str:
        """Such as `Chapter 2`, in digits whatever the numerals. Call it on each heading in turn."""
        name = self._inherited(heading, "pPr/numPr/numId")
        depth = int(self._inherited(heading, "pPr/numPr/ilvl") or 0)
        levels = self._lists.get(name, [])
        if depth >= len(levels) or _value(levels[depth], "numFmt") in ("none", "bullet"):
            return ""
        counts = {at: count for at, count in self._counts.get(name, {}).items() if at <= depth}
        first = int(_value(levels[depth], "start") or 1)
        counts[depth] = counts[depth] + 1 if depth in counts else first
        self._counts[name] = counts
        pattern = _value(levels[depth], "lvlText") or ""
        return re.sub(r"%([1-9])", lambda mark: str(counts.get(int(mark[1]) - 1, 1)), pattern)

    def _inherited(self, paragraph: Element, path: str) -> str | None:
        values = (_value(each, path) for each in (paragraph, *self._ancestry(paragraph)))
        return next(filter(None, values), None)

    def _ancestry(self, paragraph: Element) -> Iterator[Element]:
        """Its style and those that it is based on, which may form a loop."""
        name = _value(paragraph, "pPr/pStyle")
        for _ in range(_MAX_STYLE_DEPTH):
            if name is None or name not in self._styles:
                return
            yield self._styles[name]
            name = _value(self._styles[name], "basedOn")


def _style_level(style: Element) -> int | None:
    name = (_value(style, "name") or "").casefold()
    if _CONTENTS_STYLE.match(name):
        return _CONTENTS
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
    if (level := _value(element, "pPr/outlineLvl")) is None:
        return None
    return int(level) + 1 if int(level) < _BODY_OUTLINE else 0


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
        _Headings(_part(archive, folder, "styles"), _part(archive, folder, "numbering"))
    )
    reader.read(document)
    reader.end_paragraph(0)
    return reader.paragraphs


def _part(archive: zipfile.ZipFile, folder: str, stem: str) -> Element:
    """A part of the document, such as its styles. It is empty if the document lacks it."""
    pattern = re.compile(rf"{re.escape(posixpath.join(folder, stem))}\d*\.xml")
    name = next(filter(pattern.fullmatch, archive.namelist()), None)
    return fromstring(archive.read(name)) if name else Element(stem)


@dataclass
class _Reader:
    headings: _Headings
    paragraphs: list[Paragraph] = field(default_factory=list)
    _pieces: list[str] = field(default_factory=list)
    _boxes: list[Element] = field(default_factory=list)
    _fields: list[str] = field(default_factory=list)
    """The instructions of the fields that are open, which may span paragraphs."""

    def read(self, element: Element) -> None:
        tag = element.tag.rpartition("}")[2]
        if tag in _SKIPPED_TAGS or _is_skipped(tag, element):
            return
        if tag == "txbxContent":
            self._boxes.append(element)
        elif tag == "fldChar":
            self._mark_field(_attribute(element, "fldCharType"))
        elif tag == "instrText" and self._fields:
            self._fields[-1] += element.text or ""
        elif tag == "rect" and _attribute(element, "hr"):
            self._pieces.append(BREAK_MARK)
        elif tag == "t" or tag in _CHARACTERS:
            if not any(map(_CONTENTS_FIELD.match, self._fields)):
                self._pieces.append(_CHARACTERS.get(tag, element.text or ""))
        else:
            for child in element:
                self.read(child)
            if tag == "p" and not _runs_on(element):
                level = self.headings.level(element)
                self.end_paragraph(level, self.headings.next_number(element) if level > 0 else "")

    def end_paragraph(self, level: int, number: str = "") -> None:
        """Its text boxes follow it, so that none breaks into a sentence."""
        if level != _CONTENTS and (paragraph := Paragraph.of("".join(self._pieces), level, number)):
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


def _runs_on(paragraph: Element) -> bool:
    """Whether its mark was deleted, or it is a drop cap, which Word saves as a paragraph."""
    frame = _find(paragraph, "pPr/framePr")
    is_drop_cap = frame is not None and _attribute(frame, "dropCap") in ("drop", "margin")
    return is_drop_cap or _has(paragraph, "pPr/rPr/del", "pPr/rPr/moveFrom")


def _is_skipped(tag: str, element: Element) -> bool:
    if tag == "r":
        is_hidden = _value(element, "rPr/vanish") not in ("0", "false", "off")
        # A hidden run may still hold the end of a field.
        return _has(element, "rPr/vanish") and is_hidden and not _has(element, "fldChar")
    if tag == "sdt":
        return _value(element, "sdtPr/docPartObj/docPartGallery") in _SKIPPED_GALLERIES
    if tag == "fldSimple":
        return bool(_CONTENTS_FIELD.match(_attribute(element, "instr") or ""))
    return tag == "tr" and _has(element, "trPr/del")
