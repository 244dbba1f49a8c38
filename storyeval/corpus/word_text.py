"""The paragraphs of a Word document, as they read with every tracked change accepted.

Converters to HTML lose what is needed here: outline levels, fields and hidden text.
"""

import posixpath
import re
import zipfile
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from storyeval.core import InputError
from storyeval.corpus.html_text import Paragraph

_CONTENTS, _TITLE, _BODY_OUTLINE = -1, 6, 9
# Word stores its own styles' names in English, whatever language it shows them in.
_HEADING_STYLE = re.compile(r"heading ([1-9])")
_CHAPTER_STYLE = re.compile(r"chapter ?(?:title|heading)")
_CONTENTS_STYLE = re.compile(r"(?:toc|contents) ?(?:[1-9]|heading)")
_CONTENTS_FIELD = re.compile(r"\s*(?:TOC|INDEX)\b")
_GALLERIES_ASIDE = ("Table of Contents", "Cover Pages")
# A drawing's `Fallback` repeats its text box for older programs.
_NEVER_READ = frozenset({"del", "moveFrom", "Fallback", "rt", "pPr", "rPr", "sdtPr"})
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "sym": "•"}


def word_paragraphs(archive: zipfile.ZipFile) -> list[Paragraph]:
    links = fromstring(archive.read("_rels/.rels"))
    main = next(e.attrib["Target"] for e in links if e.attrib["Type"].endswith("/officeDocument"))
    folder, name = posixpath.split(main.lstrip("/"))
    document = fromstring(archive.read(posixpath.join(folder, name)))
    if document.find(".//{*}altChunk") is not None:
        raise InputError(
            f"{archive.filename}: part of its text is in an embedded file. "
            "Open it in Word and save it again."
        )
    style_files = [n for n in archive.namelist() if re.fullmatch(rf"{folder}/styles\d*\.xml", n)]
    reader = _Reader(_style_levels(fromstring(archive.read(style_files[0]))) if style_files else {})
    reader.read(document)
    reader.end_paragraph(0)
    return reader.paragraphs


@dataclass
class _Reader:
    levels: dict[str | None, int]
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
            self._mark_field(_attribute(element, "fldCharType"))
        elif tag == "instrText" and self._fields:
            self._fields[-1] += element.text or ""
        elif tag == "t" or tag in _CHARACTERS:
            if not any(map(_CONTENTS_FIELD.match, self._fields)):
                self._pieces.append(_CHARACTERS.get(tag, element.text or ""))
        else:
            for child in element:
                self.read(child)
            # A paragraph whose mark was deleted runs on into the next.
            if tag == "p" and not _has(element, "pPr/rPr/del", "pPr/rPr/moveFrom"):
                styled = self.levels.get(_value(element, "pPr/pStyle"), 0)
                outlined = _outline_level(element)
                self.end_paragraph(styled if outlined is None or styled < 0 else outlined)

    def end_paragraph(self, level: int) -> None:
        """Its text boxes follow it, so that none breaks into a sentence."""
        if level != _CONTENTS and (paragraph := Paragraph.of("".join(self._pieces), level)):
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
        is_hidden = _value(element, "rPr/vanish") not in ("0", "false", "off")
        # A hidden run may still hold the end of a field.
        return _has(element, "rPr/vanish") and is_hidden and not _has(element, "fldChar")
    if tag == "sdt":
        return _value(element, "sdtPr/docPartObj/docPartGallery") in _GALLERIES_ASIDE
    if tag == "fldSimple":
        return bool(_CONTENTS_FIELD.match(_attribute(element, "instr") or ""))
    return tag == "tr" and _has(element, "trPr/del")


def _style_levels(styles: Element) -> dict[str | None, int]:
    """Each style's level of heading, its own or inherited."""
    by_id = {_attribute(style, "styleId") or "": style for style in styles.iterfind("{*}style")}

    def level(style: Element, depth: int = 0) -> int:
        name = (_value(style, "name") or "").casefold()
        if _CONTENTS_STYLE.match(name):
            return _CONTENTS
        if name == "title" or _CHAPTER_STYLE.match(name):
            return _TITLE if name == "title" else 1
        if heading := _HEADING_STYLE.fullmatch(name):
            return int(heading[1])
        if (outlined := _outline_level(style)) is not None:
            return outlined
        base = by_id.get(_value(style, "basedOn") or "")
        return 0 if base is None or depth > len(by_id) else level(base, depth + 1)

    return {style_id: level(style) for style_id, style in by_id.items()}


def _outline_level(element: Element) -> int | None:
    if (value := _value(element, "pPr/outlineLvl")) is None:
        return None
    return int(value) + 1 if int(value) < _BODY_OUTLINE else 0


def _find(element: Element, path: str) -> Element | None:
    """In any namespace, since strict and transitional files use different ones."""
    return element.find("{*}" + path.replace("/", "/{*}"))


def _has(element: Element, *paths: str) -> bool:
    return any(_find(element, path) is not None for path in paths)


def _value(element: Element, path: str) -> str | None:
    found = _find(element, path)
    return None if found is None else _attribute(found, "val")


def _attribute(element: Element, name: str) -> str | None:
    return next((value for key, value in element.items() if key.endswith("}" + name)), None)
