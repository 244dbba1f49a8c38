"""Numbers, in figures or in words, and the lengths of time that they make."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.grammar import touches
from storyeval.text.syntax import Token

_SPREADS = {"roughly": (0.78, 1.22), "below": (0.78, 1), "above": (1, 1.35)}
_FIGURES = re.compile(r"(\d{1,3}(?:,\d{3}){1,5}|\d{1,15}(?:\.\d{1,6})?)(st|nd|rd|th)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Number:
    value: float
    first: Token
    last: Token
    is_ordinal: bool = False

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that is meant: "nearly ten" is 8 to 10."""
        before = self.first.before
        before = before.before if before.lower in ("a", "$", "£") else before
        lead = f"{before.before.lower} than" if before.lower == "than" else before.lower
        hedge = lexicon.groups("numbers.hedges").get(lead)
        low, high = _SPREADS.get(hedge or "", (1, 1))
        return self.value * low, self.value * high

    @property
    def is_rough(self) -> bool:
        return self.bounds != (self.value, self.value)

    def agrees_with(self, other: "Number") -> bool:
        return self.bounds[0] <= other.bounds[1] and other.bounds[0] <= self.bounds[1]

    @property
    def is_in_range(self) -> bool:
        """One end of "three or four" or "ten to twelve"."""
        joins = ("or", "to", "–", "-", "/")
        return (self.last.after.lower in joins and self.last.neighbour(2).tag == "CD") or (
            self.first.before.lower in joins and self.first.neighbour(-2).tag == "CD"
        )

    @property
    def next_word(self) -> Token:
        return past_hyphen(self.last)

    def __str__(self) -> str:
        return f"{self.value:.12g}"


def past_hyphen(token: Token) -> Token:
    after = token.after
    return after.after if after.text == "-" and touches(token, after) else after


def find_numbers(tokens: Sequence[Token]) -> Iterator[Number]:
    done = -1
    starts = lexicon.words("numbers.cardinals", "numbers.ordinals", "numbers.scales")
    for token in tokens:
        if token.index > done and (token.lower in starts or token.text[0].isdigit()):
            number = number_at(token)
            if number:
                done = number.last.index
                yield number


def number_at(first: Token) -> Number | None:
    """The longest number that starts here: "3,000", "forty-two", "two hundred and six"."""
    cardinals, ordinals, scales = (
        lexicon.groups(f"numbers.{kind}") for kind in ("cardinals", "ordinals", "scales")
    )
    total, group, last, token = 0.0, 0.0, None, first
    if figures := _FIGURES.fullmatch(first.lower):
        group, last, token = float(figures[1].replace(",", "")), first, first.after
        if figures[2] or token.lower not in scales:
            return Number(group, first, first, bool(figures[2]))
    elif first.lower in scales and (first.before.lower != "a" or first.lower == "grand"):
        return None
    while True:
        small = cardinals.get(token.lower) or ordinals.get(token.lower)
        if token.lower in scales:
            scale = int(scales[token.lower])
            group = (group or 1) * scale
            if scale >= 1000:
                total, group = total + group, 0
        elif small and (last is None or _may_follow(group, int(small), token)):
            group += int(small)
            if token.lower in ordinals:
                return Number(total + group, first, token, is_ordinal=True)
        else:
            break
        last, token = token, past_hyphen(token)
        if token.lower == "and" and last.lower in scales and token.after.lower in cardinals:
            token = token.after
    if last and first.neighbour(-2).lower == "half":
        group /= 2
    return Number(total + group, first, last) if last else None


def _may_follow(group: float, small: int, token: Token) -> bool:
    if token.lower == "second" and token.after.tag in ("NN", "JJ"):
        return False  # a forty-second pause
    return group % 100 == 0 or (group % 100 >= 20 and group % 10 == 0 and small < 10)
