"""The order in which a reader would take files, going by their names."""

import re
from pathlib import Path

Key = list[tuple[int, str]]

_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_TENS = "thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: number for number, word in enumerate(_SMALL.split(), start=1)}
_NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS.split(), start=3)}
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
# Only where a number is expected: "Civil War" and "The Two Doors" are titles.
_SPELT = re.compile(
    r"(^|(?:chapter|chap|ch|part|book|volume|act|scene|episode)[ _.-]+)"
    rf"(?:(?P<words>(?:(?:twenty|{'|'.join(_TENS.split())})[ _-]?)?(?:{'|'.join(_NUMBERS)}))"
    r"|(?=[ivxlc])(?P<roman>c{0,3}(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})))(?![a-z])"
)
_NUMBER_WORD = re.compile("|".join(sorted(_NUMBERS, key=len, reverse=True)))
_FIRST = re.compile(r"prolog|preface|foreword|introduction")
_LAST = re.compile(r"epilog|afterword")


def natural_order(path: Path) -> list[Key]:
    """`2` before `10`."""
    return [_split_numbers(part.casefold()) for part in path.with_suffix("").parts]


def chapter_order(path: Path) -> list[tuple[int, Key]]:
    """Also `Two` before `Three` and `V` before `IX`, with a prologue first and an epilogue last."""
    keys = []
    for part in path.with_suffix("").parts:
        name = part.casefold()
        place = bool(_LAST.match(name)) - bool(_FIRST.match(name))
        keys.append((place, _split_numbers(_SPELT.sub(_in_digits, name))))
    return keys


def _split_numbers(name: str) -> Key:
    pieces = enumerate(re.split(r"([0-9]+)", name))
    return [(int(piece), "") if index % 2 else (0, piece.strip(" _.-")) for index, piece in pieces]


def _in_digits(match: re.Match[str]) -> str:
    if match["words"]:
        values = [_NUMBERS[word] for word in _NUMBER_WORD.findall(match["words"])]
    else:
        plain = [_ROMAN[letter] for letter in match["roman"]]
        values = [-a if a < b else a for a, b in zip(plain, [*plain[1:], 0], strict=True)]
    return f"{match[1]}{sum(values)}"
