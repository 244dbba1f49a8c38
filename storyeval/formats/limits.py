"""Sizes beyond anything that users bring, which are refused before they cost time or memory."""

from pathlib import Path
from typing import Any

from storyeval.core import InputError

DEEPEST_NESTING = 100
UNPACKED_BYTES = 200_000_000
UNPACKED_RATIO = 100


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST_NESTING):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
        if not level:
            return False
    return True


def check_unpacked(path: Path, size: int) -> None:
    if size > max(UNPACKED_BYTES, UNPACKED_RATIO * path.stat().st_size):
        raise InputError(
            f"{path}: it unpacks to over {UNPACKED_BYTES // 10**6} MB and over {UNPACKED_RATIO} "
            "times its size. If that is right, unpack or export it yourself."
        )
