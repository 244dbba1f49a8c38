"""Weekdays that do not follow from each other, or from their dates."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.calendar import Date, dates_in
from storyeval.continuity.offline.reader.durations import DAY
from storyeval.continuity.offline.reader.grammar import nearby, verb_of
from storyeval.continuity.offline.reading import SHORT_STORY, Reading
from storyeval.text.syntax import Token

_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SHIFTS = {"tomorrow": -1, "yesterday": 1}
_SAME_DAY_WITHIN = 1500
"""Tokens."""
_TOLD_ON_FROM = 8
"""Sentences."""


def find(reading: Reading) -> Iterator[Finding]:
    dates = dates_in(reading.uses(lexicon.words("time.months")), reading.numbers)
    dated = [(each, each.weekday) for each in dates if each.weekday]
    yield from _against_the_calendar(reading, dated)
    todays = [
        (token, day)
        for token in reading.uses(lexicon.words("time.weekdays"))
        if (day := _today(reading, token)) is not None
    ]
    for (earlier, day), (later, stated) in pairwise(todays):
        yield from _out_of_step(reading, earlier, day, later, stated)


def _number(weekday: Token) -> int:
    return int(lexicon.groups("time.weekdays")[weekday.lemma])


def _ordinal(day: Date, year: int) -> int | None:
    try:
        return date(year, day.month, day.day).toordinal()
    except ValueError:
        return None


def _against_the_calendar(reading: Reading, dated: list[tuple[Date, Token]]) -> Iterator[Finding]:
    """Only the story's own dates are held against each other: it may have a calendar of its own."""
    for (one, first), (other, second) in pairwise(dated):
        if second.index - first.index > SHORT_STORY and not (one.year and other.year):
            continue
        gaps = set()
        for year in [one.year] if one.year else [other.year] if other.year else [2023, 2024]:
            start = _ordinal(one, year)
            end = _ordinal(other, other.year or year + (other.month < one.month - 5))
            if start and end:
                gaps.add((end - start) % 7)
        if gaps and (_number(second) - _number(first)) % 7 not in gaps:
            due = _NAMES[(_number(first) + min(gaps)) % 7]
            message = f"If {one} is a {first.text}, {other} is a {due}, not a {second.text}."
            confidence = 0.85 if abs(one.month - other.month) <= 1 or other.year else 0.55
            about = (f"{first.text} {one}", f"{second.text} {other}")
            yield reading.finding(
                "date_time", str(other), message, confidence, (first, second), about
            )


def _today(reading: Reading, token: Token) -> int | None:
    """What day it now is, if this word says so: "It was Monday", "tomorrow is Tuesday"."""
    before = {word.lower for word in nearby(token, 4, 0)}
    if (
        token.is_plural
        or token.before.lower in lexicon.words("rules.weekdays.not_today")
        or not reading.stance(token).is_plain
    ):
        return None
    is_predicate = token.head.lemma == "be" or (
        token.head.head.lemma == "be" and token.dep == "compound"
    )
    for word, shift in _SHIFTS.items():
        if word in before and token.before.lower != "or":
            return (_number(token) + shift) % 7 if is_predicate else None
    if is_predicate and before & {"it", "today"} and token.before.lower != "on":
        return None if token.quoted and "was" in before else _number(token)
    if token.quoted:
        return None
    opens = token.index - token.sentence.tokens[0].index <= 1
    is_next = bool(before & {"next", "following", "later", "same"})
    is_this = token.before.lower in ("that", "this") or (
        token.after.lower in lexicon.words("time.day.parts") and opens
    )
    return _number(token) if is_next or is_this or _dates_an_event(token) else None


def _dates_an_event(token: Token) -> bool:
    """ "They came on Friday". The story may go on from there, or may not."""
    verb = verb_of(token)
    is_told = verb is not None and verb.dep == "ROOT" and verb.tag == "VBD"
    return is_told and token.before.lower == "on"


def _out_of_step(
    reading: Reading, earlier: Token, day: int, later: Token, stated: int
) -> Iterator[Finding]:
    if later.index - earlier.index > _SAME_DAY_WITHIN or earlier.sentence is later.sentence:
        return
    steps = _days_between(reading, earlier, later)
    if steps is None or (day + steps) % 7 == stated:
        return
    is_tied = (
        steps > 0 and _days_between(reading, later.sentence.tokens[0], later, start=-1) == steps
    )
    is_adjacent = later.sentence.index - earlier.sentence.index <= _TOLD_ON_FROM
    if (_dates_an_event(earlier) and not is_adjacent) or (
        not is_tied and any(map(_dates_an_event, (earlier, later)))
    ):
        return
    is_one_scene = reading.scene(later) - reading.scene(earlier) <= (steps > 0)
    confidence = (0.35, 0.65, 0.8)[is_tied + is_one_scene]
    if not steps and later.index - later.sentence.tokens[0].index <= 1:
        confidence = 0.3  # "Friday night, she..." may itself be how the story moves on
    due = _NAMES[(day + steps) % 7]
    message = f"It was {_NAMES[day]}, so it should now be {due}, not {_NAMES[stated]}."
    about = (earlier.text, later.text)
    yield reading.finding("date_time", later.text, message, confidence, (earlier, later), about)


def _days_between(reading: Reading, earlier: Token, later: Token, start: int = 0) -> int | None:
    """The days that the narration counts off, or None if it lets time pass uncounted."""
    first, last = earlier.index + start, later.sentence.tokens[-1].index
    days = 0.0
    for span in reading.durations:
        if first < span.unit.index <= last and span.use == "later" and span.low >= DAY / 2:
            if not span.is_exact and span.unit.is_plural:
                return None
            days += (span.low + span.high) / 2 / DAY
    for token in reading.tokens[first + 1 : last + 1]:
        if token.quoted:
            continue
        if token.lower in ("next", "following") and token.after.lemma in lexicon.words(
            "time.day.parts"
        ):
            days += 1
        elif (
            token.lower in ("days", "weeks", "week", "months")
            and token.before.tag != "CD"
            and token.before.lower != "a"
        ):
            return None
    return round(days)
