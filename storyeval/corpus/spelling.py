"""Names of systems, criteria and raters that differ only in letter case or spacing are one name."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from storyeval.core import Note, listed
from storyeval.corpus.ids import text_key

if TYPE_CHECKING:
    pass


_ID_OF = {"system": "story_id", "left": "left_id", "right": "right_id"}


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def respellings(names: Iterable[str | None]) -> dict[str, str]:
    """Each rarer spelling, with the commonest one of that name."""
    usual: dict[str, str] = {}
    by_frequency = (name for name, _ in Counter(filter(None, names)).most_common())
    pairs = ((name, usual.setdefault(name_key(name), name)) for name in by_frequency)
    return {name: common for name, common in pairs if name != common}


def describe(respelt: Mapping[str, str]) -> str:
    return listed((f"{name!r} as {usual!r}" for name, usual in respelt.items()), 8)


def spelling_warnings(names: Iterable[str]) -> list[Note]:
    """A warning for each set of names that are probably one name, and yet too unlike to merge."""
    spellings: dict[str, list[str]] = defaultdict(list)
    for name in sorted(set(names)):
        spellings[text_key(name.rstrip("."))].append(name)
    return [
        Note.warning(
            "similar_names",
            f"{listed(map(repr, alike))} are spelt almost alike, and are kept apart.",
        )
        for alike in spellings.values()
        if len(alike) > 1
    ]
