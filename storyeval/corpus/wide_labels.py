"""Label tables with a column for each criterion, metric or rater."""

import re
from collections.abc import Mapping, Sequence, Set
from itertools import islice
from typing import TYPE_CHECKING, Any

from storyeval.core import InputError, counted, listed
from storyeval.core.wording import bare_name
from storyeval.corpus.label_cells import is_missing, is_number, is_scale_word, read_numbers
from storyeval.corpus.sheet import Sheet
from storyeval.corpus.winners import Sides, is_winner, read_winners

if TYPE_CHECKING:
    import pandas as pd

_RATER = r"(?:rater|annotator|worker|judge|expert|reviewer|r)[ _-]?(?:\d+|[a-h])"
_RATER_AND_CRITERION = (
    re.compile(rf"(?P<rater>{_RATER})[\W_]{{1,3}}(?P<criterion>[^\W_].*?)[)\]]?", re.IGNORECASE),
    re.compile(rf"(?P<criterion>.*?[^\W_])[\W_]{{1,3}}(?P<rater>{_RATER})[)\]]?", re.IGNORECASE),
)
_BOOKKEEPING = re.compile(r"unnamed\d*|index|row|seed|year|\w*(?:seconds|timestamp)")
_FLAGS = {"winnermodela": "left", "winnermodelb": "right", "winnertie": "tie"}
_CELLS_SAMPLED = 50


def score_headers(sheet: Sheet, headers: Sequence[str]) -> list[str]:
    """Those mostly of numbers. A stray word among them is an error, not a reason to skip one."""
    return [
        header
        for header in headers
        if not _BOOKKEEPING.fullmatch(bare_name(header))
        and not re.search(r"(?:\b|_)id$", header.casefold())
        and _mostly([is_number(cell) for _, cell in _sample(sheet, header)])
    ]


def worded_headers(sheet: Sheet, headers: Set[str]) -> list[str]:
    """Those that hold a scale's points in words."""
    samples = {header: _sample(sheet, header) for header in sheet.columns if header in headers}
    return [
        header
        for header, sample in samples.items()
        if _mostly([is_scale_word(cell) or is_number(cell) for _, cell in sample])
        and any(is_scale_word(cell) for _, cell in sample)
    ]


def wide_winners(sheet: Sheet, headers: Sequence[str], sides: Sides) -> dict[str, list[Any]]:
    return {
        header: read_winners(sheet, header, sides)
        for header in headers
        if _mostly([is_winner(cell, sides.of(row)) for row, cell in _sample(sheet, header)])
    }


def flagged_winners(sheet: Sheet) -> list[str | None] | None:
    """From a 0-or-1 column for each outcome, as Chatbot Arena publishes its votes."""
    headers = {_FLAGS[key]: h for h in sheet.columns if (key := bare_name(h)) in _FLAGS}
    if not {"left", "right"} <= headers.keys():
        return None
    flags = {outcome: read_numbers(sheet, header) for outcome, header in headers.items()}
    winners = []
    for row in range(len(sheet)):
        marked = [outcome for outcome, column in flags.items() if column[row] > 0]
        if len(marked) > 1:
            raise InputError(f"{sheet.place(row)}: two outcomes are marked. Keep one.")
        winners.append(marked[0] if marked else None)
    return winners


def lengthen(
    frame: "pd.DataFrame", label: str, columns: Mapping[str, Sequence[Any]]
) -> tuple["pd.DataFrame", str]:
    """A row for each filled cell of `columns`, and how they were read, in words."""
    import pandas as pd

    meanings = _meanings([header.strip() for header in columns], set(frame.columns))
    parts = zip(meanings, columns.values(), strict=True)
    long = pd.concat([frame.assign(**meaning, **{label: cells}) for meaning, cells in parts])
    note = f"read {listed(map(repr, columns))} as one {' and '.join(meanings[0])} each"
    if blank := int(long[label].isna().sum()):
        note += f", leaving out {counted(blank, 'blank cell')}"
    return long.dropna(subset=label), note


def _meanings(headers: list[str], given: set[str]) -> list[dict[str, str]]:
    """The rater, the criterion or both that each header names."""
    for pattern in () if given & {"rater", "criterion"} else _RATER_AND_CRITERION:
        matches = [match for header in headers if (match := pattern.fullmatch(header))]
        if len(matches) == len(headers) and len({match["rater"] for match in matches}) > 1:
            return [match.groupdict() for match in matches]
    are_raters = "rater" not in given and (
        "criterion" in given or all(re.fullmatch(_RATER, bare_name(h)) for h in headers)
    )
    return [{"rater" if are_raters else "criterion": header} for header in headers]


def _sample(sheet: Sheet, header: str) -> list[tuple[int, Any]]:
    filled = ((row, c) for row, c in enumerate(sheet.columns[header]) if not is_missing(c))
    return list(islice(filled, _CELLS_SAMPLED))


def _mostly(answers: list[bool]) -> bool:
    return sum(answers) > len(answers) / 2
