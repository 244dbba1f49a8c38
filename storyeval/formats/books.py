"""Word and EPUB files. Their readers are imported on first use, with the XML parser."""

import zipfile
from collections.abc import Callable
from pathlib import Path

from storyeval.formats.decoding import unpacking
from storyeval.formats.paragraphs import Book, assemble


def read_word(path: Path) -> Book:
    """With tracked changes accepted, and without comments, notes or the table of contents."""
    from storyeval.formats.word import word_paragraphs

    with unpacking(path, "a Word document") as file, zipfile.ZipFile(file) as archive:
        return assemble([word_paragraphs(archive, path)], [None])


def read_epub(path: Path) -> Book:
    """The documents in reading order, without the cover, the contents and the notes."""
    from storyeval.formats.epub import epub_documents

    with unpacking(path, "an EPUB") as file, zipfile.ZipFile(file) as archive:
        return assemble(*epub_documents(archive, path))


BOOK_READERS: dict[str, Callable[[Path], Book]] = {".docx": read_word, ".epub": read_epub}
