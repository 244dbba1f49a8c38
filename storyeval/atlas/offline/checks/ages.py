"""Ages that do not fit together: with each other, with the time that passes, or with a career."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from storyeval.atlas.findings import Finding
from storyeval.atlas.offline import lexicon
from storyeval.atlas.offline.excuses import EXCUSED, is_of_another_time
from storyeval.atlas.offline.frames import Value, confidence_of, restatements
from storyeval.atlas.offline.reader.ages import Age, find_ages
from storyeval.atlas.offline.reader.cast import Person
from storyeval.atlas.offline.reader.durations import YEAR
from storyeval.atlas.offline.reader.grammar import subject_of, verb_of
from storyeval.atlas.offline.reading import Reading

_LONG_BOOK = 30_000
_LARGE_CAST = 100


def find(reading: Reading) -> Iterator[Finding]:
    for person, ages in ages_by_person(reading, record=True).items():
        present = [age for age in ages if not age.is_past]
        yield from _two_ages(reading, person, present)
        yield from _older_in_the_past(reading, person, ages)
        yield from _longer_than_a_life(reading, person, present)
        yield from _one_event_at_two_ages(reading, person, [age for age in ages if age.is_past])


def ages_by_person(reading: Reading, *, record: bool = False) -> dict[Person, list[Age]]:
    decades = [t for t in reading.tokens if t.lower in lexicon.words("numbers.decades")]
    found = defaultdict(list)
    for age in sorted(
        find_ages(reading.numbers, decades, reading.person), key=lambda a: a.token.index
    ):
        person = reading.person(age.mention)
        stance = reading.stance(
            age.token, given=age.mention.dep != "nsubj" or age.mention.head.lemma != "be"
        )
        if age.token.before.lower == "than":
            stance = replace(stance, negated=False, supposed=False)
        is_past = age.is_past or is_of_another_time(reading, age.token)
        if person and record:
            entity = reading.entity_of(person)
            reading.record(entity, "age", str(age), age.token, replace(stance, remembered=is_past))
        if person and stance.is_real:
            found[person].append(replace(age, is_past=is_past))
    return found


def _trust(reading: Reading, person: Person, *ages: Age) -> float:
    trust = 1.0 if person.names or person.is_narrator else 0.85
    for age in ages:
        trust *= (age.weight * reading.sureness(age.mention)) ** 0.7
    is_far = abs(ages[-1].token.index - ages[0].token.index) > _LONG_BOOK
    namesakes = len(reading.people) > _LARGE_CAST and not person.surname
    return trust * (0.4 if is_far and (not person.names or person.is_narrator or namesakes) else 1)


def _years_between(reading: Reading, earlier: Age, later: Age) -> tuple[float, float]:
    """The least and the most years that the story says have gone by."""
    low = high = 0.0
    for each in reading.durations:
        if earlier.token.index < each.unit.index <= later.token.sentence.tokens[-1].index:
            if each.use == "later" and not each.unit.quoted:
                opens = (
                    each.first.sentence.paragraph
                    != reading.tokens[each.first.index - 2].sentence.paragraph
                )
                low, high = low + opens * each.low / YEAR, high + each.high / YEAR
    for year in reading.uses(("year", "decade")):
        is_between = earlier.token.index < year.index <= later.token.sentence.tokens[-1].index
        goes_by = (
            year.after.lower in ("later", "passed", "went", "that")
            or year.neighbour(-2).lower == "over"
        )
        if is_between and goes_by and year.is_plural and year.before.tag != "CD":
            high += 100
    # A long book lets years go by without saying so.
    return low, high + 2 * (abs(later.token.index - earlier.token.index) // _LONG_BOOK)


def _two_ages(reading: Reading, person: Person, ages: list[Age]) -> Iterator[Finding]:
    for earlier, later in itertools.pairwise(ages):
        if earlier.token.sentence is later.token.sentence:
            continue
        least, most = _years_between(reading, earlier, later)
        if later.high >= earlier.low + least - (least > 0) and later.low <= earlier.high + most + 1:
            continue
        confidence = 0.92 * _trust(reading, person, earlier, later)
        if any(
            word.lemma in ("look", "feel", "seem", "act") and word is verb_of(age.token)
            for age in (earlier, later)
            for word in age.token.sentence.tokens
            if age.token.before.tag != "PRP$"
        ):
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


def _one_event_at_two_ages(reading: Reading, person: Person, ages: list[Age]) -> Iterator[Finding]:
    values = [Value("age", str(age), age.token, age.low) for age in ages]
    for match in restatements(
        reading, values, lambda one, other: abs(one.amount - other.amount) > 1
    ):
        earlier, later = match.earlier, match.later
        message = f"{person.name} was {earlier.text}, then {later.text}, at the same event ({match.shared[0]})."
        at, about = (earlier.token, later.token), (person.key, earlier.text, later.text)
        yield reading.finding("age", person.name, message, confidence_of(match, 0.7), at, about)
