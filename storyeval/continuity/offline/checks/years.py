"""Arithmetic with years: a birth, an age and the present year; "in 1950, ten years ago"."""

from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline.checks.stated_ages import ages_by_person
from storyeval.continuity.offline.reader.calendar import is_year
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.durations import YEAR
from storyeval.continuity.offline.reader.grammar import nearby, subject_of, verb_of
from storyeval.continuity.offline.reader.numbers import Number
from storyeval.continuity.offline.reading import SHORT_STORY, Reading
from storyeval.text.syntax import Token

_SLACK = 1


def find(reading: Reading) -> Iterator[Finding]:
    years = [n for n in reading.numbers if is_year(n) and reading.stance(n.first).is_real]
    present = [year for year in years if _is_present(year)]
    yield from _births(reading, years, present)
    yield from _years_ago(reading, years, present)


def _is_present(year: Number) -> bool:
    """ "It was 1950", "the year is 1950", "now, in 1950"."""
    before = [word.lemma for word in nearby(year.first, 5, 0)]
    if {"now", "today"} & set(before):
        return True
    verb = verb_of(year.first)
    subject = subject_of(verb) if verb and verb.lemma == "be" else None
    is_backward = any(word.lower == "when" for word in year.first.sentence.tokens)
    return (
        subject is not None
        and subject.lower in ("it", "year")
        and "in" not in before
        and not is_backward
    )


def _year_at(
    token: Token, years: list[Number], present: list[Number], besides: Number | None = None
) -> Number | None:
    """The year that this sentence names, or else the last that the story said it was."""
    named = [
        year for year in years if year.first.sentence is token.sentence and year is not besides
    ]
    recent = [year for year in present if 0 < token.index - year.first.index < SHORT_STORY]
    return named[0] if len(named) == 1 else recent[-1] if recent and not named else None


def _births(reading: Reading, years: list[Number], present: list[Number]) -> Iterator[Finding]:
    births = [
        (year, verb) for year in years if (verb := verb_of(year.first)) and verb.lower == "born"
    ]
    ages = ages_by_person(reading) if births else {}
    for born, verb in births:
        subject = subject_of(verb)
        person = reading.person(subject)
        if subject is None or person is None:
            continue
        reading.record(
            reading.entity_of(person), "year of birth", str(born), born.first, reading.stance(verb)
        )
        for age in ages.get(person, ()):
            then = _year_at(age.token, years, [] if age.is_past else present, besides=born)
            if any(word.lemma == "die" for word in age.token.sentence.tokens):
                then = then or _year_of_death(reading, person, years)
            if then is None or age.low - _SLACK <= then.value - born.value <= age.high + _SLACK:
                continue
            confidence = 0.88 * reading.sureness(subject) * reading.sureness(age.mention)
            due = then.value - born.value
            message = f"{person}, born in {born}, would be {due:g} in {then}, not {age}."
            about = (person.key, str(born), str(age))
            yield reading.finding(
                "age", person.name, message, confidence, (born.first, age.token), about
            )


def _year_of_death(reading: Reading, person: Person, years: list[Number]) -> Number | None:
    for year in years:
        verb = verb_of(year.first)
        if verb and verb.lemma == "die" and reading.person(subject_of(verb)) is person:
            return year
    return None


def _years_ago(reading: Reading, years: list[Number], present: list[Number]) -> Iterator[Finding]:
    for span in reading.durations:
        if span.unit.after.lower != "ago" or not span.is_exact or span.low < YEAR:
            continue
        beside = [
            year
            for year in years
            if year.first.sentence is span.unit.sentence
            and abs(year.first.index - span.unit.index) < 8
        ]
        now = _year_at(span.unit, [], present)
        if len(beside) != 1 or now is None or now is beside[0]:
            continue
        gap = now.value - beside[0].value
        slack = _SLACK + 0.1 * gap * (span.low / YEAR % 10 == 0)
        if not span.low / YEAR - slack <= gap <= span.high / YEAR + slack:
            message = f"In {now}, {beside[0]} is {gap:g} years ago, not {span.text}."
            about = (str(now), str(beside[0]), span.text)
            yield reading.finding(
                "date_time", str(beside[0]), message, 0.8, (now.first, span.unit), about
            )
