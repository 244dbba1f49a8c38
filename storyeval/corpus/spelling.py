"""Names of systems, criteria and raters that differ only in letter case or spacing are one name."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from storyeval.core import LabelTable, listed
from storyeval.corpus.identity import text_key
from storyeval.corpus.label_columns import NAME_COLUMNS

if TYPE_CHECKING:
    import pandas as pd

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


def spelling_warnings(names: Iterable[str]) -> list[str]:
    """A warning for each set of names that are probably one name, and yet too unlike to merge."""
    spellings: dict[str, list[str]] = defaultdict(list)
    for name in sorted(set(names)):
        spellings[text_key(name.rstrip("."))].append(name)
    return [
        f"Warning: {listed(map(repr, alike))} are spelt almost alike, and are kept apart."
        for alike in spellings.values()
        if len(alike) > 1
    ]


def spelt_alike(tables: Sequence[LabelTable], systems: Iterable[str] = ()) -> list[LabelTable]:
    """So that they join: each name as it is in `systems`, or else in the first table to have it."""
    alike = list(tables)
    for columns in NAME_COLUMNS:
        usual = {name_key(name): name for name in set(systems)} if "system" in columns else {}
        for index, table in enumerate(alike if usual or len(alike) > 1 else ()):
            frames = [rows for rows in (table.frame, table.unlabelled) if rows is not None]
            names = (n for rows in frames for c in columns if c in rows for n in rows[c].unique())
            pairs = ((n, usual.setdefault(name_key(n), n)) for n in names if isinstance(n, str))
            if respelt := {name: common for name, common in pairs if name != common}:
                frame, *blank = (_respelt(rows, columns, respelt) for rows in frames)
                alike[index] = replace(table, frame=frame, unlabelled=blank[0] if blank else None)
    return alike


def _respelt(
    rows: "pd.DataFrame", columns: Sequence[str], respelt: Mapping[str, str]
) -> "pd.DataFrame":
    for column in (name for name in columns if name in rows):
        if (story := _ID_OF.get(column, "")) in rows:
            pairs = zip(rows[column], rows[story], strict=True)
            rows = rows.assign(**{story: [_respelt_id(*pair, respelt) for pair in pairs]})
        rows = rows.assign(**{column: rows[column].replace(dict(respelt))})
    return rows


def _respelt_id(system: str, story: object, respelt: Mapping[str, str]) -> object:
    """An id that was not given is built from the system's name."""
    if system in respelt and f"{story}/".startswith(f"{system}/"):
        return respelt[system] + str(story).removeprefix(system)
    return story
