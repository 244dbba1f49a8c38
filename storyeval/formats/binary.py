"""Opening a file as bytes, gzipped or not, with a limit on how far it may unpack."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from storyeval.core import InputError

BLOCK_BYTES = 16_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_UNPACKED_RATIO = 100

_GZIP_MARK = b"\x1f\x8b"


def read_blocks(path: Path) -> Iterator[bytes]:
    """A file's bytes, unpacked if they are gzipped."""
    try:
        with path.open("rb") as raw:
            is_packed, size = raw.peek(2).startswith(_GZIP_MARK), 0
            file = gzip.GzipFile(fileobj=raw) if is_packed else raw
            while block := file.read(BLOCK_BYTES):
                if is_packed:
                    check_unpacked_size(path, size := size + len(block))
                yield block
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file or folder. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: the gzip data is damaged. Copy the file again.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}). Check the path.") from None


@contextmanager
def open_binary(path: Path, kind: str) -> Iterator[BinaryIO]:
    """Open a file in a binary format, gzipped or not. Any fault in reading it is bad input."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    try:
        with path.open("rb") as raw:
            is_packed = raw.peek(2).startswith(_GZIP_MARK)
            file: BinaryIO = io.BytesIO(b"".join(read_blocks(path))) if is_packed else raw
            if zipfile.is_zipfile(file):
                with zipfile.ZipFile(file) as archive:
                    check_unpacked_size(path, sum(each.file_size for each in archive.infolist()))
            yield file
    except InputError:
        raise
    # The libraries for these formats meet a damaged file with every kind of exception.
    except Exception as error:
        raise InputError(
            f"{path}: cannot read it as {kind} ({type(error).__name__}). It may be damaged or "
            "locked with a password: open it and save it again."
        ) from None


def check_unpacked_size(path: Path, size: int) -> None:
    if size > max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * path.stat().st_size):
        raise InputError(
            f"{path}: it unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB and over "
            f"{MAX_UNPACKED_RATIO} times its size. If that is right, unpack or export it yourself."
        )
