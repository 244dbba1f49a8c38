"""Setting aside the findings that are doubtful, or that the author intends."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace

from storyeval.continuity.result import CheckedStory
from storyeval.core import InputError
from storyeval.core.format_versions import check_format
from storyeval.core.story import LINE_END
from storyeval.corpus.paths import as_path
from storyeval.formats.decoding import read_text

Ignore = str | os.PathLike[str] | Iterable[str]
"""A file of ids, or the ids themselves."""

FORMAT = 1

_ID = re.compile(r"[0-9a-f]{10}")
_FORMAT = re.compile(r"#\s*format:?\s*(\d+)", re.IGNORECASE)


def ignored_ids(ignore: Ignore | None) -> frozenset[str]:
    if not isinstance(ignore, str | os.PathLike):
        given = () if ignore is None else ignore
        return frozenset(_checked_id(str(each), "ignore", "Give a list of ids.") for each in given)
    ids = set()
    for number, line in enumerate(LINE_END.split(read_text(as_path(ignore))[0]), start=1):
        if version := _FORMAT.fullmatch(line.strip()):
            check_format(version[1], FORMAT, ignore)
        remedy = "Write one id a line, and put # before any remark."
        for word in line.partition("#")[0].replace(",", " ").split():
            ids.add(_checked_id(word, f"{ignore}, line {number}", remedy))
    return frozenset(ids)


def _checked_id(word: str, place: str, remedy: str) -> str:
    if not _ID.fullmatch(word.lower()):
        raise InputError(
            f"{place}: {word[:40]!r} is not a finding's id, which has ten letters and digits. "
            f"{remedy}"
        )
    return word.lower()


def sifted(checked: CheckedStory, least: float, ignored: frozenset[str]) -> CheckedStory:
    if checked.findings is None:
        return checked
    wanted = [each for each in checked.findings if each.id not in ignored]
    return replace(
        checked,
        findings=tuple(each for each in wanted if each.confidence >= least),
        doubtful=tuple(each for each in wanted if each.confidence < least),
        ignored=tuple(each for each in checked.findings if each.id in ignored),
        unverified=tuple(each for each in checked.unverified if each.claim.id not in ignored),
    )
