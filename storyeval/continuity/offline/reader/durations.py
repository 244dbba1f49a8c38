"""Lengths of time: "nine years", "a few weeks", "nearly a month", "decades"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.numbers import Number, past_hyphen
from storyeval.text.syntax import Token

YEAR = 31_557_600
DAY = 86_400
_VAGUE = {"few": (2, 6), "several": (3, 9), "couple": (2, 3), "many": (4, 500)}


@dataclass(frozen=True, slots=True)
class Duration:
    """From `low` to `high` seconds. `use` is `ago`, `for`, `later`, `in`, `long` or `other`."""

    low: float
    high: float
    first: Token
    unit: Token
    text: str
    use: str
    is_exact: bool


def find_durations(units: Sequence[Token], numbers: Sequence[Number]) -> Iterator[Duration]:
    counted = {number.next_word: number for number in numbers if not number.is_ordinal}
    for unit in units:
        if (not unit.is_noun and unit not in counted) or past_hyphen(unit).lower in ("old", "olds"):
            continue
        seconds = int(lexicon.groups("time.units")[unit.lemma])
        number = counted.get(unit)
        amount = _counted(number) if number else _uncounted(unit)
        if amount is None:
            continue
        low, high, first = amount
        tokens = unit.sentence.tokens
        words = tokens[first.index - tokens[0].index : unit.index - tokens[0].index + 1]
        text = " ".join(word.lower for word in words).replace(" - ", "-")
        yield Duration(
            low * seconds, high * seconds, first, unit, text, _use(first, unit), number is not None
        )


def _counted(number: Number) -> tuple[float, float, Token] | None:
    return None if number.is_in_range else (*number.bounds, number.first)


def _uncounted(unit: Token) -> tuple[float, float, Token] | None:
    before = unit.before.before if unit.before.lower == "of" else unit.before
    if unit.is_plural:
        if before.lower in _VAGUE:
            return *_VAGUE[before.lower], before
        if unit.after.lower in ("ago", "later", "passed") or before.lower == "for":
            most = 500 if unit.lemma in ("year", "century") else 60
            return (2, most, unit) if unit.before.lower != "of" else None
        return None
    if before.lower == "last" and before.before.lower in ("only", "just"):
        return 0.3, 1.6, before
    if before.lower == "the" and unit.after.lower == "before" and unit.neighbour(2).dep == "punct":
        return 0.3, 1.6, before
    if (
        before.lower in ("a", "an")
        and before.before.lower != "half"
        and before.before.tag not in ("CD", "NNS", "NN")
    ):
        return 0.7, 1.4, before
    return None


def _use(first: Token, unit: Token) -> str:
    before = first.before
    while before.lower in lexicon.words("numbers.hedges", "time.fillers"):
        before = before.before
    after = unit.after.lower
    if first.lower == "last":
        return "ago"
    if after in ("ago", "earlier", "previously", "prior", "since") or (
        after == "before" and unit.neighbour(2).dep == "punct"
    ):
        return "ago"
    if after in ("later", "passed") or unit.neighbour(2).lower in ("passed", "by"):
        return "later"
    if unit.before.text == "-" or after == "long":
        return "long"
    if (
        before.lower in ("for", "after", "last", "past", "the", "those", "these")
        or before.lemma in ("spend", "last", "be", "take")
        or after in ("of", "as")
    ):
        return "for"
    return "in" if before.lower in ("in", "within") else "other"
