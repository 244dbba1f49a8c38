"""Merging names that differ only in letter case or spacing."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from storyeval.core import Note, listed
from storyeval.corpus.ids import text_key


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def canonical_spellings(names: Iterable[str | None]) -> dict[str, str]:
    """Map each rarer spelling of a name to its most common spelling."""
    usual: dict[str, str] = {}
    by_frequency = (name for name, _ in Counter(filter(None, names)).most_common())
    pairs = ((name, usual.setdefault(name_key(name), name)) for name in by_frequency)
    return {name: common for name, common in pairs if name != common}


def describe_renamed(renamed: Mapping[str, str]) -> str:
    return listed((f"{name!r} as {usual!r}" for name, usual in renamed.items()), 8)


def spelling_warnings(names: Iterable[str]) -> list[Note]:
    """A warning for each set of names that look like one name, but differ too much to merge."""
    spellings: dict[str, list[str]] = defaultdict(list)
    for name in sorted(set(names)):
        spellings[text_key(name.rstrip("."))].append(name)
    return [
        Note.warning(
            "similar_names",
            f"{listed(map(repr, alike))} are spelled almost alike, but count as different names.",
        )
        for alike in spellings.values()
        if len(alike) > 1
    ]
