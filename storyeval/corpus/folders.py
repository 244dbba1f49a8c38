"""Listing a folder's files, and putting chapters in order by their names."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from storyeval.core import InputError
from storyeval.core.format_versions import RUN_FORMAT
from storyeval.formats.decoding import stem_of

_NOT_A_STORY = re.compile(r"(?:readme|licen[cs]e|copying)", re.IGNORECASE)
_DATASET_RECORDS = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")

_SortKey = list[tuple[int, str]]

_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_TENS = "thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: number for number, word in enumerate(_SMALL.split(), start=1)}
_NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS.split(), start=3)}
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
# Only where a number is expected: "Civil War" and "The Two Doors" are titles.
_SPELLED_NUMBER = re.compile(
    r"(^|(?:chapter|chap|ch|part|book|volume|act|scene|episode)[ _.-]+)"
    rf"(?:(?P<words>(?:(?:twenty|{'|'.join(_TENS.split())})[ _-]?)?(?:{'|'.join(_NUMBERS)}))"
    r"|(?=[ivxlc])(?P<roman>c{0,3}(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})))(?![a-z])"
)
_NUMBER_WORD = re.compile("|".join(sorted(_NUMBERS, key=len, reverse=True)))
_FIRST = re.compile(r"prolog|preface|foreword|introduction")
_LAST = re.compile(r"epilog|afterword")


def files_in(folder: Path) -> list[Path]:
    """Every visible file below a folder, with `2` before `10`. Links are followed."""
    return sorted(_walk(folder, ()), key=_natural_order)


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        return
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: cannot read it ({error.strerror}). Check the path.") from None
    for path in paths:
        if not path.name.startswith((".", "~$", "__MACOSX")):
            # A broken link is kept, so that reading it says what is missing.
            yield from _walk(path, (*above, real)) if path.is_dir() else [path]


def without_metadata(paths: Sequence[Path]) -> list[Path]:
    """Leave out READMEs, licences, a dataset's own records, and everything in run folders."""
    runs = {path.parent for path in paths if _is_run_manifest(path)}
    return [
        path
        for path in paths
        if path.name not in _DATASET_RECORDS
        and not _NOT_A_STORY.fullmatch(stem_of(path))
        and runs.isdisjoint(path.parents)
    ]


def _is_run_manifest(path: Path) -> bool:
    """A run may be kept in the folder of its own stories, and is not one of them."""
    try:
        return path.name == "manifest.json" and f'"{RUN_FORMAT}"'.encode() in path.read_bytes()
    except OSError:
        return False


def _natural_order(path: Path) -> list[_SortKey]:
    """`2` before `10`."""
    return [_split_numbers(part.casefold()) for part in path.with_suffix("").parts]


def chapter_order(path: Path) -> list[tuple[int, _SortKey]]:
    """A sort key that knows number words, Roman numerals, prologues and epilogues."""
    keys = []
    for part in path.with_suffix("").parts:
        name = part.casefold()
        place = bool(_LAST.match(name)) - bool(_FIRST.match(name))
        keys.append((place, _split_numbers(_SPELLED_NUMBER.sub(_in_digits, name))))
    return keys


def _split_numbers(name: str) -> _SortKey:
    pieces = enumerate(re.split(r"([0-9]+)", name))
    return [(int(piece), "") if index % 2 else (0, piece.strip(" _.-")) for index, piece in pieces]


def _in_digits(match: re.Match[str]) -> str:
    if match["words"]:
        values = [_NUMBERS[word] for word in _NUMBER_WORD.findall(match["words"])]
    else:
        plain = [_ROMAN[letter] for letter in match["roman"]]
        values = [-a if a < b else a for a, b in zip(plain, [*plain[1:], 0], strict=True)]
    return f"{match[1]}{sum(values)}"
