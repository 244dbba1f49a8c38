"""One event in two years, months, seasons or weekdays, or at two times of day."""

import re
from collections.abc import Iterator
from itertools import takewhile

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.excuses import EXCUSED, says_so
from storyeval.continuity.offline.frames import Value, confidence_of, restatements
from storyeval.continuity.offline.reader.calendar import dates_in, is_month, is_year
from storyeval.continuity.offline.reader.grammar import DASHES, determiner
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_CLOCK = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?:[ap]m)?", re.ASCII)
_OCLOCK = ("o'clock", "a.m.", "p.m.", "am", "pm", "sharp")
_SEASONS = ("spring", "summer", "autumn", "winter")
_EVEN_AT = {"year": 1.0, "month": 1.0, "day": 1.1, "season": 1.0, "weekday": 1.15, "time": 1.4}


def find(reading: Reading) -> Iterator[Finding]:
    values = [
        value
        for value in _values(reading)
        if not _is_dateline(value.token) and reading.stance(value.token, given=True).is_real
    ]
    for match in restatements(reading, values, lambda one, other: one.amount != other.amount):
        later = match.later
        confidence = confidence_of(match, _EVEN_AT[later.sort])
        if any(_is_a_stamp(each.token) for each in (match.earlier, later)):
            confidence *= 0.5
        if says_so(later.token, "any", "schedule", reach=5):
            confidence *= EXCUSED
        if any(
            determiner(noun) == "indefinite"
            for noun in later.token.sentence.tokens
            if noun.lemma in match.shared[:2] and noun.is_noun
        ):
            confidence *= 0.5  # "a letter" is a further one
        yield match.finding(reading, "date_time", f"The {later.sort} of one event", confidence)


def _is_a_stamp(token: Token) -> bool:
    """In a heading, a log or a list: figures, and no verb to say what happened then."""
    words = token.sentence.tokens
    has_verb = any(word.tag in ("VBD", "VBZ", "VBP", "MD") for word in words)
    return not has_verb and any(word.text[0].isdigit() for word in words)


def _is_dateline(token: Token) -> bool:
    """The date at the head of a letter or a diary's entry is not that of an event."""
    calendar = lexicon.words("time.months", "time.weekdays", "time.day")
    opening = takewhile(lambda word: word.text not in (":", ".", *DASHES), token.sentence.tokens)
    words = [word for word in opening if word.text.isalpha()]
    return all(word.lower in calendar or word.text.isupper() for word in words) and not token.quoted


def _values(reading: Reading) -> Iterator[Value]:
    months, weekdays = lexicon.groups("time.months"), lexicon.groups("time.weekdays")
    seasons = lexicon.groups("time.seasons")
    for token in filter(is_month, reading.uses(months)):
        yield Value("month", token.text, token, int(months[token.lemma]))
    for token in reading.uses(weekdays):
        yield Value("weekday", token.text, token, int(weekdays[token.lemma]))
    for token in reading.uses(seasons):
        is_dated = token.after.lower == "of" and token.neighbour(2).tag == "CD"
        if is_dated or token.before.lower in ("last", "that", "one", "in", "previous"):
            yield Value("season", token.lower, token, _SEASONS.index(seasons[token.lemma]))
    for date in dates_in(reading.uses(months), reading.numbers):
        yield Value("day", str(date), date.month_token, date.day)
    for number in filter(is_year, reading.numbers):
        yield Value("year", str(number), number.first, number.value)
    yield from _times(reading)


def _times(reading: Reading) -> Iterator[Value]:
    """Minutes past twelve, since "at six" does not say which six."""
    for number in reading.numbers:
        after = number.last.after
        is_bare = number.first.before.lower == "at" and after.dep == "punct" and after.text != "-"
        if number.value <= 12 and (is_bare or after.lower in _OCLOCK):
            yield Value("time", f"{number} o'clock", number.last, number.value % 12 * 60)
    for token in reading.tokens:
        if token.tag == "CD" and (clock := _CLOCK.fullmatch(token.lower)):
            yield Value("time", token.text, token, int(clock[1]) % 12 * 60 + int(clock[2]))
        elif token.lower in ("midnight", "noon") and token.before.lower in ("at", ""):
            yield Value("time", token.lower, token, 0)
