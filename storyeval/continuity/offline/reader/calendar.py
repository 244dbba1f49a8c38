"""Calendar dates: "Monday, 3 May 1926", "May 3rd", "the third of May"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.numbers import Number
from storyeval.text.syntax import Token

_ALSO_WORDS = ("may", "march", "april", "june", "august")


@dataclass(frozen=True, slots=True)
class Date:
    day: int
    month: int
    year: int | None
    month_token: Token
    weekday: Token | None

    def __str__(self) -> str:
        return f"{self.day} {self.month_token.text}" + (f" {self.year}" if self.year else "")


def is_month(token: Token) -> bool:
    """May may be a verb, and June a person."""
    if not token.text[0].isupper():
        return False
    beside_number = "CD" in (token.before.tag, token.after.tag) or token.after.text[:1].isdigit()
    is_led = token.before.lower in lexicon.words("time.before_month")
    return token.lower not in _ALSO_WORDS or beside_number or is_led


def is_year(number: Number) -> bool:
    text, after = number.first.text, number.last.after
    return (
        len(text) == 4
        and text.isdigit()
        and 1000 < number.value < 3000
        and after.tag not in ("NNS", "NNP")
        and number.first.before.text not in ("$", "£", "#")
    )


def dates_in(months: Sequence[Token], numbers: Sequence[Number]) -> Iterator[Date]:
    starting = {number.first: number for number in numbers}
    ending = {number.last: number for number in numbers}
    for month in months:
        before = month.before.before if month.before.lower == "of" else month.before
        after = month.after.after if month.after.lower == "the" else month.after
        days = (ending.get(before), starting.get(after))
        day = next((each for each in days if each and 1 <= each.value <= 31), None)
        if day is None or not month.text[0].isupper():
            continue
        first, last = (day.first, month) if day.first.index < month.index else (month, day.last)
        year = starting.get(last.after.after if last.after.text == "," else last.after)
        lead = first.before
        while lead.lower in (",", "the", "morning", "evening", "night"):
            lead = lead.before
        yield Date(
            int(day.value),
            int(lexicon.groups("time.months")[month.lemma]),
            int(year.value) if year and is_year(year) else None,
            month,
            lead if lead.lower in lexicon.words("time.weekdays") else None,
        )
