"""Whole numbers, in figures or in words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from storyeval.continuity.extract import lexicon
from storyeval.continuity.extract.grammar import is_hyphenated_to_next
from storyeval.text.syntax import Token

_FIGURES = re.compile(r"\d{1,3}(,\d{3}){1,4}|\d{1,12}", re.ASCII)
_YEAR = re.compile(r"[12]\d{3}", re.ASCII)
_JOINS = ("or", "to", "–", "-", "/")


@dataclass(frozen=True, slots=True)
class Number:
    value: int
    first: Token
    last: Token

    @property
    def is_rough(self) -> bool:
        """ "Nearly ten", "more than a hundred"."""
        before = self.first.before
        before = before.before if before.lower == "a" else before
        return before.lower in lexicon.words("numbers.hedges")

    @property
    def unit(self) -> Token:
        return next_word(self.last)


def is_year(token: Token) -> bool:
    return _YEAR.fullmatch(token.text) is not None


def next_word(token: Token) -> Token:
    return token.neighbour(2 if is_hyphenated_to_next(token) else 1)


def find_numbers(tokens: Sequence[Token]) -> Iterator[Number]:
    """Every number but the ends of a range, such as "three or four"."""
    starts = lexicon.words("numbers.cardinals", "numbers.scales")
    done = -1
    for token in tokens:
        if token.index > done and (token.lower in starts or _FIGURES.fullmatch(token.text)):
            number = _number_at(token)
            done = number.last.index
            ends = ((number.first, -1), (number.last, 1))
            if not any(_is_joined_to_a_number(end, step) for end, step in ends):
                yield number


def _is_joined_to_a_number(token: Token, step: int) -> bool:
    return token.neighbour(step).lower in _JOINS and token.neighbour(2 * step).tag == "CD"


def _number_at(first: Token) -> Number:
    """The longest number that starts here: "3,000", "forty-two", "two hundred and six"."""
    cardinals, scales = lexicon.groups("numbers.cardinals"), lexicon.groups("numbers.scales")
    total, group, last, token = 0, 0, first, first
    while True:
        small = int(cardinals.get(token.lower, -1))
        if token is first and _FIGURES.fullmatch(token.text):
            group = int(token.text.replace(",", ""))
        elif token.lower in scales:
            group = (group or 1) * int(scales[token.lower])
            if int(scales[token.lower]) >= 1000:
                total, group = total + group, 0
        elif small >= 0 and _may_follow(group, small):
            group += small
        else:
            return Number(total + group, first, last)
        last, token = token, next_word(token)
        if token.lower == "and" and last.lower in scales:
            token = token.after


def _may_follow(group: int, small: int) -> bool:
    return group % 100 == 0 or (group % 100 >= 20 and group % 10 == 0 and small < 10)
