"""Telling paths from story texts, and naming a system after its file."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from storyeval.core import InputError
from storyeval.corpus.story_files import STORY_SUFFIXES
from storyeval.datasets import table_path
from storyeval.datasets.dataset import PREFIX
from storyeval.formats.decoding import stem_of, suffix_of
from storyeval.formats.tables import TABLE_SUFFIXES
from storyeval.formats.workbooks import split_sheet_name

SUFFIXES = (*TABLE_SUFFIXES, *STORY_SUFFIXES)

_SHARD = re.compile(r"(?<=.)-\d{5}-of-\d{5}(?:-[0-9a-f]{16})?$")
_DATASET = re.compile(rf"([^=]+=)?{PREFIX}[\w/-]+")
_MAX_PATH_CHARACTERS = 1024
_MAX_NAME_BYTES = 255


def as_path(given: str | os.PathLike[str]) -> Path:
    name = os.fspath(given)
    if not _could_be_path(name):
        raise InputError("A string on its own is taken as a path. Put texts or rows in a list.")
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for an unknown ~user)


def input_path(given: str | os.PathLike[str], *tables: str) -> Path:
    """A path to read. For `dataset:NAME`, it is the first of `tables` that the set has."""
    path = as_path(given)
    return table_path(path, *tables) or path


def labels_path(given: str | os.PathLike[str]) -> Path:
    """A set's labels are people's, or its judges' where no people labelled it."""
    return input_path(given, "labels", "judges")


def are_paths(items: Sequence[object]) -> bool:
    """In a list, strings are stories unless one is plainly a file and the rest could be."""
    return all(map(_looks_like_path, items)) and any(map(_is_plainly_path, items))


def split_name(given: str | os.PathLike[str]) -> tuple[str, Path]:
    """`NAME=FILE`, unless a file really has that name."""
    path = input_path(given, "stories")
    name, equals, rest = os.fspath(given).partition("=")
    if equals and name and rest and not _exists(path):
        return name, input_path(rest, "stories")
    return "", path


def distinct_stems(paths: Sequence[Path]) -> list[str]:
    """Each path's stem, with enough of the path that `a/out.csv` and `b/out.csv` stay apart.

    A dataset's shards, such as `train-00000-of-00002`, share one.
    """
    whole = [path.resolve() if path.name in ("", "..") else path.absolute() for path in paths]
    stems = [p.name if p.is_dir() else split_sheet_name(p)[1] or stem_of(p) for p in whole]
    repeats = Counter(stems)
    names = []
    for path, stem in zip(whole, stems, strict=True):
        if repeats[stem] == 1:
            names.append(stem)
            continue
        twins = [other for other, same in zip(whole, stems, strict=True) if same == stem]
        inner = path.relative_to(os.path.commonpath(twins))
        names.append(
            inner.parent.as_posix() if len({t.name for t in twins}) == 1 else inner.as_posix()
        )
    return [_SHARD.sub("", name) for name in names]


def _could_be_path(name: str) -> bool:
    if "\n" in name or "\0" in name or len(name) > _MAX_PATH_CHARACTERS:
        return False
    return all(len(part.encode(errors="replace")) <= _MAX_NAME_BYTES for part in Path(name).parts)


def _looks_like_path(item: object) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    return _could_be_path(item) and (
        _has_suffix(item) or ("/" in item and " " not in item) or _names_a_file(item)
    )


def _is_plainly_path(item: object) -> bool:
    if not isinstance(item, str):
        return True
    return _names_a_file(item) or (_has_suffix(item) and " " not in item)


def _has_suffix(name: str) -> bool:
    return suffix_of(Path(name.partition("#")[0])) in SUFFIXES


def _names_a_file(name: str) -> bool:
    """A model may well write `.` or `/`, which are not meant as folders."""
    if PREFIX in name:
        return _DATASET.fullmatch(name) is not None
    return any(map(str.isalnum, name)) and _exists(split_sheet_name(split_name(name)[1])[0])


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists can raise)
