"""From a file's bytes to its text."""

import codecs
import gzip
import re
import zlib
from pathlib import Path

from storyeval.core import InputError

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
_SURROGATE = re.compile("[\ud800-\udfff]")

LEGACY_ENCODING = "Windows-1252"


def suffix_of(path: Path) -> str:
    """The ending that tells a file's format: `.csv` for `Votes.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem_of(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def read_text(path: Path) -> tuple[str, str]:
    """A file's text, line ends untouched, and the encoding that it turned out to have."""
    raw = _read_bytes(path)
    encoding = _declared_encoding(raw)
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        text, encoding = _decode_legacy(raw, error, path), LEGACY_ENCODING
    if (zero := text.find("\0")) >= 0:
        line = text.count("\n", 0, zero) + 1
        raise InputError(
            f"{path}, line {line}: there is a NUL byte, so this is damaged or not a text file. "
            "Remove the byte, or save the file as UTF-8 text."
        )
    return text, encoding


def mend(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON allows and no encoder does. Offsets hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _read_bytes(path: Path) -> bytes:
    try:
        raw = path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file or folder. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}). Check the path.") from None
    if not raw.startswith(_GZIP_MARK):
        return raw
    try:
        return gzip.decompress(raw)
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{path}: the gzip data is damaged. Copy the file again.") from None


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


def _decode_legacy(raw: bytes, error: UnicodeDecodeError, path: Path) -> str:
    # Windows-1252 accepts nearly any bytes, so rule out damaged UTF-8 and other scripts first.
    if error.encoding == "utf-8" and not (_UTF8_SEQUENCE.search(raw) or _HIGH_RUN.search(raw)):
        try:
            return raw.decode("cp1252")
        except UnicodeDecodeError:
            pass
    line = raw.count(b"\n", 0, error.start) + 1
    raise InputError(
        f"{path}, line {line}: the text is damaged, mixes encodings or has an unknown one. "
        "Save the file as UTF-8."
    )
