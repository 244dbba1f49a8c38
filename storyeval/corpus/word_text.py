"""The paragraphs of a Word document, as they read with every tracked change accepted.

Converters to HTML lose what is needed here: outline levels, fields and hidden text.
"""

import posixpath
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from storyeval.core import InputError
from storyeval.corpus.paragraphs import BREAK_MARK, Paragraph
from storyeval.corpus.word_headings import CONTENTS, Headings
from storyeval.corpus.word_markup import attribute, has, value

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
