"""Ages that do not fit together: with each other, with the time that passes, or with a career."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline.checks.stated_ages import ages_by_person
from storyeval.continuity.offline.checks.ties import read_ties
from storyeval.continuity.offline.excuses import EXCUSED, is_of_another_time
from storyeval.continuity.offline.frames import Value, confidence_of, restatements
from storyeval.continuity.offline.reader.ages import Age
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.durations import YEAR
from storyeval.continuity.offline.reader.grammar import subject_of, verb_of
from storyeval.continuity.offline.reader.numbers import past_hyphen
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_LONG_BOOK = 30_000
_A_LIFETIME = 100
_YOUNGEST_PARENT = 11


def find(reading: Reading) -> Iterator[Finding]:
    by_person = ages_by_person(reading, record=True)
    for person, ages in by_person.items():
        present = [age for age in ages if not age.is_past]
        yield from _two_ages(reading, person, present)
        yield from _older_in_the_past(reading, person, ages)
        yield from _longer_than_a_life(reading, person, present)
        yield from _one_event_at_two_ages(reading, person, [age for age in ages if age.is_past])
    yield from _too_young_a_parent(reading, by_person)
    yield from _restated(reading)


def _trust(reading: Reading, person: Person, *ages: Age) -> float:
    trust = 1.0 if person.names or person.is_narrator else 0.85
    for age in ages:
        trust *= (age.weight * reading.sureness(age.mention)) ** 0.7
    is_far = abs(ages[-1].token.index - ages[0].token.index) > _LONG_BOOK
    namesakes = reading.has_large_cast and not person.surname
    return trust * (0.4 if is_far and (not person.names or person.is_narrator or namesakes) else 1)


def _years_between(reading: Reading, earlier: Age, later: Age) -> tuple[float, float]:
    """The least and the most years that the story says have gone by."""
    between = range(earlier.token.index + 1, later.token.sentence.tokens[-1].index + 1)
    low = high = 0.0
    for span in reading.durations:
        if span.use == "later" and span.unit.index in between and not span.unit.quoted:
            # Only at the head of a paragraph does it surely move the story on.
            lead = reading.tokens[span.first.index - 2]
            low += span.low / YEAR * (lead.sentence.paragraph != span.first.sentence.paragraph)
            high += span.high / YEAR
    if any(word.index in between and _go_by(word) for word in reading.uses(("year", "decade"))):
        high += _A_LIFETIME
    # A long book lets years go by without saying so.
    return low, high + 2 * (abs(later.token.index - earlier.token.index) // _LONG_BOOK)


def _go_by(years: Token) -> bool:
    """Uncounted: "the years passed", "over the years"."""
    is_passing = years.after.lower in ("later", "passed", "went", "that")
    is_uncounted = years.is_plural and years.before.tag != "CD"
    return is_uncounted and (is_passing or years.neighbour(-2).lower == "over")


def _is_only_seeming(age: Age) -> bool:
    """As in "she looked forty", but not "she felt her forty years"."""
    verb = verb_of(age.token)
    seems = verb is not None and verb.lemma in ("look", "feel", "seem", "act")
    return seems and age.token.before.tag != "PRP$"


def _two_ages(reading: Reading, person: Person, ages: list[Age]) -> Iterator[Finding]:
    for earlier, later in pairwise(ages):
        if earlier.token.sentence is later.token.sentence:
            continue
        least, most = _years_between(reading, earlier, later)
        if later.high >= earlier.low + least - (least > 0) and later.low <= earlier.high + most + 1:
            continue
        confidence = 0.92 * _trust(reading, person, earlier, later)
        if later.high < earlier.low / 3 and reading.has_large_cast:
            confidence *= 0.5  # a child named after them
        if _is_only_seeming(earlier) or _is_only_seeming(later):
            confidence *= EXCUSED
        passed = f" {least:.0f} years later" if least >= 1 else ""
        message = f"{person.name} is {earlier}, then {later}{passed}."
        at, about = (earlier.token, later.token), (person.key, str(earlier), str(later))
        yield reading.finding("age", person.name, message, confidence, at, about)


def _older_in_the_past(reading: Reading, person: Person, ages: list[Age]) -> Iterator[Finding]:
    present = [age for age in ages if not age.is_past]
    if not present:
        return
    oldest = max(present, key=lambda age: age.high)
    for past in ages:
        if past.is_past and past.low > oldest.high + 1 + _years_between(reading, oldest, past)[1]:
            message = f"{person.name} is {oldest}, yet was once {past}."
            at, about = (oldest.token, past.token), (person.key, str(oldest), str(past))
            confidence = 0.75 * _trust(reading, person, oldest, past)
            yield reading.finding("age", person.name, message, confidence, at, about)


def _longer_than_a_life(reading: Reading, person: Person, ages: list[Age]) -> Iterator[Finding]:
    if not ages:
        return
    age = max(ages, key=lambda each: each.high)
    for span in reading.durations:
        verb = verb_of(span.unit)
        subject = subject_of(verb) if verb else None
        if span.use not in ("for", "ago") or span.low / YEAR <= age.high or subject is None:
            continue
        if reading.person(subject) is person and reading.stance(span.unit).is_real:
            confidence = 0.8 * _trust(reading, person, age) * reading.sureness(subject)
            message = f"{person.name} is {age}, yet has a past of {span.text}."
            at, about = (age.token, span.unit), (person.key, str(age), span.text)
            yield reading.finding("age", person.name, message, confidence, at, about)


def _too_young_a_parent(reading: Reading, ages: dict[Person, list[Age]]) -> Iterator[Finding]:
    present = {person: [age for age in ages[person] if not age.is_past] for person in ages}
    for tie in read_ties(reading):
        elder, child = tie.owner, tie.relative or reading.person(tie.token)
        if tie.kin in ("mother", "father"):
            elder, child = child, elder
        elif tie.kin not in ("son", "daughter"):
            continue
        if elder is child or not (elder and child and present.get(elder) and present.get(child)):
            continue
        old, young = max(present[elder], key=lambda age: age.high), present[child][0]
        if old.high + _years_between(reading, old, young)[1] - young.low < _YOUNGEST_PARENT:
            confidence = 0.8 * tie.sureness * _trust(reading, elder, old, young)
            message = f"{elder.name} is {old}, yet has a child of {young}."
            at, about = (old.token, young.token), (elder.key, child.key, str(old), str(young))
            yield reading.finding("age", elder.name, message, confidence, at, about)


def _differ(one: Value, other: Value) -> bool:
    return abs(one.amount - other.amount) > 1


def _one_event_at_two_ages(reading: Reading, person: Person, ages: list[Age]) -> Iterator[Finding]:
    values = [Value(person.key, str(age), age.token, age.low) for age in ages]
    for match in restatements(reading, values, _differ):
        what = f"{person.name}'s age at one event"
        yield replace(
            match.finding(reading, "age", what, confidence_of(match, 0.7)), entity=person.name
        )


def _restated(reading: Reading) -> Iterator[Finding]:
    """ "An eight-year-old", twice over, and then "an eleven-year-old" in the same words."""
    values = []
    for number in reading.numbers:
        old = past_hyphen(number.next_word)
        if number.next_word.lemma == "year" and old.lower == "old" and old.before.text == "-":
            noun = old.after.lemma if old.after.tag == "NN" else "child"
            values.append(Value("age", str(number), old, number.value, frame={noun: 0.6}))
    for match in restatements(reading, values, _differ):
        confidence, later = confidence_of(match, even_at=1.1), match.later.token
        if is_of_another_time(reading, later) or not reading.stance(later).is_real:
            confidence *= EXCUSED
        yield match.finding(reading, "age", "An age", confidence)
