"""Sizes beyond anything that users bring, which are refused before they cost time or memory."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from storyeval.core import InputError

MOST_WORDS = 2_000_000
MOST_CHARACTERS = 30_000_000
DEEPEST_NESTING = 100
UNPACKED_BYTES = 200_000_000
UNPACKED_RATIO = 100


def check_length(text: str, place: str) -> None:
    if len(text) > MOST_CHARACTERS or (
        len(text) > 2 * MOST_WORDS and len(text.split(maxsplit=MOST_WORDS)) > MOST_WORDS
    ):
        raise InputError(
            f"{place}: a story may have up to {MOST_WORDS:,} words and {MOST_CHARACTERS:,} "
            "characters, and this has more. Split it into volumes."
        )


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST_NESTING):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
        if not level:
            return False
    return True


def most_unpacked(path: Path) -> int:
    return max(UNPACKED_BYTES, UNPACKED_RATIO * path.stat().st_size)


def check_unpacked(path: Path, size: int) -> None:
    if size > most_unpacked(path):
        raise InputError(
            f"{path}: it unpacks to over {UNPACKED_BYTES // 10**6} MB and over {UNPACKED_RATIO} "
            "times its size. If that is right, unpack or export it yourself."
        )


@contextmanager
def unpacking(path: Path, kind: str) -> Iterator[None]:
    """Guard the reading of a file in a binary format: a zip's size first, then any fault in it."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        yield
    except InputError:
        raise
    # The libraries for these formats meet a damaged file with every kind of exception.
    except Exception as error:
        raise InputError(
            f"{path}: cannot read it as {kind} ({type(error).__name__}). It may be damaged or "
            "locked with a password: open it and save it again."
        ) from None
