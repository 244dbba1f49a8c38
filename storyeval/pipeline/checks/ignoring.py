"""Setting aside the findings that are doubtful, or that the author intends."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from storyeval.core import InputError
from storyeval.corpus.decoding import read_text
from storyeval.pipeline.checks.records import CheckedStory

Ignore = str | os.PathLike[str] | Iterable[str]
"""A file of ids, or the ids themselves."""

FORMAT = 1

_ID = re.compile(r"[0-9a-f]{10}")
_FORMAT = re.compile(r"#\s*format:?\s*(\d{1,6})\s*")


def ignored_ids(ignore: Ignore | None) -> frozenset[str]:
    if not isinstance(ignore, str | os.PathLike):
        return frozenset(ignore or ())
    ids = set()
    for number, line in enumerate(read_text(Path(ignore))[0].splitlines(), start=1):
        if (version := _FORMAT.fullmatch(line)) and int(version[1]) > FORMAT:
            raise InputError(f"{ignore}: its format is newer than {FORMAT}. Upgrade storyeval.")
        for word in line.partition("#")[0].replace(",", " ").split():
            if not _ID.fullmatch(word.lower()):
                raise InputError(
                    f"{ignore}, line {number}: {word[:40]!r} is not a finding's id, which has ten "
                    "letters and digits. Write one id a line, and put # before any remark."
                )
            ids.add(word.lower())
    return frozenset(ids)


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
