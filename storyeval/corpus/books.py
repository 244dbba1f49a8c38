"""Word and EPUB files. Their text is their paragraphs, with a blank line between each two."""

import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from storyeval.core import InputError, Segment
from storyeval.corpus.html_text import Paragraph, html_paragraphs
from storyeval.corpus.limits import unpacking

Book = tuple[str, tuple[Segment, ...]]

_CONTENTS = re.compile(r"(?:table of )?contents", re.IGNORECASE)
_NOT_THE_STORY = frozenset({"toc", "cover", "copyright-page", "title-page", "colophon"})
_ENCRYPTION = "META-INF/encryption.xml"


def read_word(path: Path) -> Book:
    """With tracked changes accepted, and without comments, notes or the table of contents."""
    from storyeval.corpus.word_text import word_paragraphs

    with unpacking(path, "a Word document"), zipfile.ZipFile(path) as archive:
        return _assemble([word_paragraphs(archive)])


def read_epub(path: Path) -> Book:
    """The documents in reading order, without the cover, the contents and the notes."""
    with unpacking(path, "an EPUB"), zipfile.ZipFile(path) as archive:
        names = list(_reading_order(archive))
        if _encrypted(archive).intersection(names):
            raise InputError(f"{path}: this book is locked with DRM. Use a copy without it.")
        return _assemble([html_paragraphs(archive.read(name)) for name in names])


BOOK_READERS: dict[str, Callable[[Path], Book]] = {".docx": read_word, ".epub": read_epub}


def _encrypted(archive: zipfile.ZipFile) -> set[str]:
    """Books without DRM list their fonts here too."""
    from defusedxml.ElementTree import fromstring

    if _ENCRYPTION not in archive.namelist():
        return set()
    ciphers = fromstring(archive.read(_ENCRYPTION)).iterfind(".//{*}CipherReference")
    return {unquote(cipher.get("URI", "")) for cipher in ciphers}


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
        is_picture = item.get("media-type", "").startswith("image/")
        if entry.get("linear") != "no" and not is_aside and not is_picture:
            name = posixpath.join(posixpath.dirname(package_name), unquote(item.get("href")))
            yield posixpath.normpath(name)


@dataclass
class _Chapter:
    start: int
    title: str


def _assemble(documents: list[list[Paragraph]]) -> Book:
    """Chapters open at the highest level of heading that recurs, or else with each document."""
    documents = [[p for p in each if not _CONTENTS.fullmatch(p.text)] for each in documents]
    levels = Counter(p.heading for each in documents for p in each if p.heading)
    level = min((each for each in levels if levels[each] > 1), default=min(levels, default=0))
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
