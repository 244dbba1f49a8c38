"""From a file's bytes to its text."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from storyeval.core import InputError
from storyeval.formats.limits import check_unpacked

# UTF-32's little-endian mark begins with UTF-16's, so it must be tried first.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_GZIP_MARK = b"\x1f\x8b"
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xc3][\x80-\xbf]|[\xe2-\xef][\x80-\xbf]{2}")
_HIGH_RUN = re.compile(rb"[\x80-\xff]{4}")
# What Mac Roman and Central European text become in Windows-1252: `didnÕt`, `by³a`.
_MISPLACED = re.compile(r"[a-z][À-ÖØ-ÞŠŽŸ]|[.,!?][ÓÕ](?!\w)|[a-z][³¹¿¾][a-z]")
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_SURROGATE = re.compile("[\ud800-\udfff]")

LEGACY_ENCODING = "Windows-1252"
BLOCK_BYTES = 16_000_000


def suffix_of(path: Path) -> str:
    """The ending that tells a file's format: `.csv` for `Votes.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem_of(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def read_text(path: Path) -> tuple[str, str]:
    """A file's text, line ends untouched, and the encoding that it turned out to have."""
    return decode(b"".join(read_blocks(path)), path)


def decode(raw: bytes, path: Path, first_line: int = 1) -> tuple[str, str]:
    encoding = _declared_encoding(raw)
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        text, encoding = _decode_legacy(raw, error, path, first_line), LEGACY_ENCODING
    if (zero := text.find("\0")) >= 0:
        line = text.count("\n", 0, zero) + first_line
        raise InputError(
            f"{path}, line {line}: there is a NUL byte, so this is damaged or not a text file. "
            "Remove the byte, or save the file as UTF-8 text."
        )
    return text, encoding


def replace_surrogates(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON allows and no encoder does. Offsets hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def read_blocks(path: Path) -> Iterator[bytes]:
    """A file's bytes, unpacked if they are gzipped."""
    try:
        with path.open("rb") as raw:
            is_packed, size = raw.peek(2).startswith(_GZIP_MARK), 0
            file = gzip.GzipFile(fileobj=raw) if is_packed else raw
            while block := file.read(BLOCK_BYTES):
                if is_packed:
                    check_unpacked(path, size := size + len(block))
                yield block
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file or folder. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: the gzip data is damaged. Copy the file again.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}). Check the path.") from None


@contextmanager
def unpacking(path: Path, kind: str) -> Iterator[BinaryIO]:
    """Open a file in a binary format, gzipped or not. Any fault in reading it is bad input."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    try:
        with path.open("rb") as raw:
            is_packed = raw.peek(2).startswith(_GZIP_MARK)
            file: BinaryIO = io.BytesIO(b"".join(read_blocks(path))) if is_packed else raw
            if zipfile.is_zipfile(file):
                with zipfile.ZipFile(file) as archive:
                    check_unpacked(path, sum(member.file_size for member in archive.infolist()))
            yield file
    except InputError:
        raise
    # The libraries for these formats meet a damaged file with every kind of exception.
    except Exception as error:
        raise InputError(
            f"{path}: cannot read it as {kind} ({type(error).__name__}). It may be damaged or "
            "locked with a password: open it and save it again."
        ) from None


def read_in_parts(path: Path) -> Iterator[tuple[str, str, int]]:
    """A block of whole lines at a time: its text, its encoding and its first line's number."""
    blocks, line = read_blocks(path), 1
    rest = next(blocks, b"")
    # In UTF-16 and UTF-32 a newline's byte is also found inside other characters.
    if not _declared_encoding(rest).startswith("utf-8"):
        rest += b"".join(blocks)
    for block in blocks:
        lines, newline, rest = rest.rpartition(b"\n")
        if newline:
            yield *decode(lines, path, line), line
            line += lines.count(b"\n") + 1
        rest += block
    yield *decode(rest, path, line), line


def _declared_encoding(raw: bytes) -> str:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return encoding
    # Latin text in UTF-16 with no mark has a zero in every other byte.
    even, odd = raw[0:400:2], raw[1:400:2]
    if odd.count(0) > len(odd) / 2 and 0 not in even:
        return "utf-16-le"
    if even.count(0) > len(even) / 2 and 0 not in odd:
        return "utf-16-be"
    return "utf-8"


def _decode_legacy(raw: bytes, error: UnicodeDecodeError, path: Path, first_line: int) -> str:
    # Windows-1252 accepts nearly any bytes, so rule out damaged UTF-8 and other scripts first.
    if error.encoding == "utf-8" and not (_UTF8_SEQUENCE.search(raw) or _HIGH_RUN.search(raw)):
        with suppress(UnicodeDecodeError):
            text = raw.decode("cp1252")
            if 10 * len(_MISPLACED.findall(text)) <= len(_HIGH_BYTE.findall(raw)):
                return text
    line = raw.count(b"\n", 0, error.start) + first_line
    raise InputError(
        f"{path}, line {line}: the text is damaged, mixes encodings or has an unknown one. "
        "Save the file as UTF-8."
    )
