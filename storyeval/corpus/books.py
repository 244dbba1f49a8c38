"""Word and EPUB files. Their text is their paragraphs, with a blank line between each two."""

import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from storyeval.core import InputError, Segment
from storyeval.corpus.html_text import Paragraph, html_paragraphs
from storyeval.corpus.limits import unpacking

Book = tuple[str, tuple[Segment, ...]]

_WORD_STYLES = """
p[style-name^='toc'] => !
p[style-name^='Contents'] => !
p[style-name='Title'] => h6:fresh
p[style-name^='Chapter Title'] => h1:fresh
p[style-name^='Chapter Heading'] => h1:fresh
"""
_CONTENTS = re.compile(r"(?:table of )?contents", re.IGNORECASE)
_NOT_THE_STORY = frozenset({"toc", "cover", "copyright-page", "title-page", "colophon"})
_DRM = "META-INF/rights.xml"


def read_word(path: Path) -> Book:
    """With tracked changes accepted, and without comments, notes or the table of contents."""
    import mammoth

    with unpacking(path, "a Word document"), path.open("rb") as file:
        converted = mammoth.convert_to_html(
            file,
            style_map=_WORD_STYLES,
            include_embedded_style_map=False,
            convert_image=lambda image: [],
        )
        return _assemble([html_paragraphs(converted.value)])


def read_epub(path: Path) -> Book:
    """The documents in reading order, without the cover, the contents and the notes."""
    with unpacking(path, "an EPUB"), zipfile.ZipFile(path) as archive:
        if _DRM in archive.namelist():
            raise InputError(f"{path}: this book is locked with DRM. Use a copy without it.")
        return _assemble([html_paragraphs(archive.read(name)) for name in _reading_order(archive)])


BOOK_READERS: dict[str, Callable[[Path], Book]] = {".docx": read_word, ".epub": read_epub}


def _reading_order(archive: zipfile.ZipFile) -> Iterator[str]:
    from defusedxml.ElementTree import fromstring

    def elements(document: Any, tag: str) -> list[Any]:
        return list(document.iterfind(f".//{{*}}{tag}"))

    container = fromstring(archive.read("META-INF/container.xml"))
    package_name = elements(container, "rootfile")[0].get("full-path")
    package = fromstring(archive.read(package_name))
    items = {item.get("id"): item for item in elements(package, "item")}
    guide = elements(package, "reference")
    # A reference into the middle of a document says nothing about the rest of it.
    aside = {each.get("href") for each in guide if each.get("type") in _NOT_THE_STORY}
    for entry in elements(package, "itemref"):
        item = items[entry.get("idref")]
        is_aside = "nav" in item.get("properties", "").split() or item.get("href") in aside
        if entry.get("linear") != "no" and not is_aside:
            name = posixpath.join(posixpath.dirname(package_name), unquote(item.get("href")))
            yield posixpath.normpath(name)


@dataclass
class _Chapter:
    start: int
    title: str


def _assemble(documents: list[list[Paragraph]]) -> Book:
    """Chapters open at the highest level of heading that recurs, or else with each document."""
    documents = [[p for p in each if not _CONTENTS.fullmatch(p.text)] for each in documents]
    levels = [p.heading for each in documents for p in each if p.heading]
    level = min((each for each in levels if levels.count(each) > 1), default=min(levels, default=0))
    chapters, texts, offset = [], [], 0
    for document in documents:
        for index, paragraph in enumerate(document):
            if 0 < paragraph.heading <= level:
                chapters.append(_Chapter(offset, " ".join(paragraph.text.split())))
            elif not level and not index and len(documents) > 1:
                chapters.append(_Chapter(offset, f"Part {len(chapters) + 1}"))
            texts.append(paragraph.text)
            offset += len(paragraph.text) + 2
    text = "\n\n".join(texts)
    ends = [*(chapter.start - 2 for chapter in chapters[1:]), len(text)]
    spans = zip(chapters, ends, strict=False)
    return text, tuple(Segment(each.start, end, "chapter", each.title) for each, end in spans)
