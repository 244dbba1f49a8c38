"""The documents of an EPUB that hold its story, and the titles that its contents give them."""

import posixpath
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from storyeval.core import InputError
from storyeval.core.formatting import bare_name, one_line
from storyeval.formats.decoding import decode
from storyeval.formats.html import html_paragraphs, parse_html
from storyeval.formats.paragraphs import Paragraph

_NOT_THE_STORY = frozenset({"toc", "cover", "copyright-page", "title-page", "colophon"})
_MAX_FRONT_MATTER_CHARACTERS = 5000
_ENCRYPTION = "META-INF/encryption.xml"
_NCX = "application/x-dtbncx+xml"


def epub_documents(
    archive: zipfile.ZipFile, path: Path
) -> tuple[list[list[Paragraph]], list[str | None]]:
    """Each document's paragraphs in reading order, and its title if the contents give one."""
    container = fromstring(archive.read("META-INF/container.xml"))
    base = container.find(".//{*}rootfile").attrib["full-path"]
    package = fromstring(archive.read(base))
    names = list(dict.fromkeys(_reading_order(package, base)))
    if _encrypted(archive).intersection(names):
        raise InputError(f"{path}: this book is locked with DRM. Use a copy without it.")
    aside = _front_matter(package, base, names)
    documents = {}
    for name in names:
        paragraphs = html_paragraphs(_read_page(archive, path, name))
        # Some books call the file that opens with their title page by that name, story and all.
        is_long = sum(len(each.text) for each in paragraphs) > _MAX_FRONT_MATTER_CHARACTERS
        if paragraphs and (name not in aside or is_long):
            documents[name] = paragraphs
    titles = dict(reversed(list(_contents(archive, path, package, base))))
    if not titles.keys() & documents.keys():
        titles = {name: f"Part {number}" for number, name in enumerate(documents, start=1)}
    return list(documents.values()), [titles.get(name) for name in documents]


def _read_page(archive: zipfile.ZipFile, path: Path, name: str) -> str:
    return decode(archive.read(name), path / name)[0]


def _member(base: str, link: str) -> str:
    """The archive's name for the file that a link in the file `base` leads to."""
    file = unquote(link.partition("#")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), file))


def _is_nav(item: Element) -> bool:
    return "nav" in item.get("properties", "").split()


def _reading_order(package: Element, base: str) -> Iterator[str]:
    items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
    for entry in package.iterfind(".//{*}itemref"):
        item = items[entry.get("idref")]
        is_picture = item.get("media-type", "").startswith("image/")
        if entry.get("linear") != "no" and not _is_nav(item) and not is_picture:
            yield _member(base, item.attrib["href"])


def _front_matter(package: Element, base: str, names: list[str]) -> set[str]:
    guide = package.iterfind(".//{*}reference")
    links = (each.get("href", "") for each in guide if each.get("type") in _NOT_THE_STORY)
    # A link into the middle of a document says nothing about the rest of it.
    marked = {_member(base, link) for link in links if "#" not in link}
    return marked | {name for name in names if bare_name(PurePosixPath(name).stem) == "titlepage"}


def _encrypted(archive: zipfile.ZipFile) -> set[str]:
    """The encrypted files. A book without DRM may list its fonts here."""
    if _ENCRYPTION not in archive.namelist():
        return set()
    ciphers = fromstring(archive.read(_ENCRYPTION)).iterfind(".//{*}CipherReference")
    return {unquote(cipher.get("URI", "")) for cipher in ciphers}


def _contents(
    archive: zipfile.ZipFile, path: Path, package: Element, base: str
) -> Iterator[tuple[str, str]]:
    """Each entry's document and title, from EPUB 3's navigation page and EPUB 2's NCX."""
    for item in package.iterfind(".//{*}item"):
        if not _is_nav(item) and item.get("media-type") != _NCX:
            continue
        if (name := _member(base, item.attrib["href"])) not in archive.namelist():
            continue
        page = parse_html(_read_page(archive, path, name))
        for link in page.select("nav:first-of-type a[href]"):
            yield _member(name, str(link["href"])), one_line(link.get_text())
        for target in page.select("navpoint > content[src]"):
            if label := target.find_previous("navlabel"):
                yield _member(name, str(target["src"])), one_line(label.get_text())
