"""How old each person is said to be. The checks on ages and on years share this."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.excuses import is_of_another_time
from storyeval.continuity.offline.reader.ages import Age, find_ages
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.descriptions import bearer_of
from storyeval.continuity.offline.reader.durations import YEAR
from storyeval.continuity.offline.reader.grammar import objects_of
from storyeval.continuity.offline.reading import Reading

_JUST_SAID = 30
_STILL_THAT_AGE = 3000
"""Both in tokens."""


def ages_by_person(reading: Reading, *, record: bool = False) -> dict[Person, list[Age]]:
    """The ages that are meant as true, in the text's order."""
    decades = [t for t in reading.tokens if t.lower in lexicon.words("numbers.decades")]
    ages = [*find_ages(reading.numbers, decades, reading.person), *_answers(reading)]
    ages += _by_comparison(reading, ages)
    found = defaultdict(list)
    for age in sorted(ages, key=lambda each: each.token.index):
        person = reading.person(age.mention)
        is_asserted = age.mention.dep == "nsubj" and age.mention.head.lemma == "be"
        stance = reading.stance(age.token, given=not is_asserted)
        if age.token.before.lower == "than":  # no older than ten
            stance = replace(stance, negated=False, supposed=False)
        is_past = age.is_past or is_of_another_time(reading, age.token)
        if person and record:
            entity = reading.entity_of(person)
            reading.record(entity, "age", str(age), age.token, replace(stance, remembered=is_past))
        if person and stance.is_real:
            found[person].append(replace(age, is_past=is_past))
    return found


def _answers(reading: Reading) -> Iterator[Age]:
    for number in reading.numbers:
        is_bare = number.last.after.dep == "punct"
        if is_bare and (mention := reading.answerer(number.first, "how old are you")):
            yield Age(number.value, number.value, number.first, mention, is_past=False)


def _by_comparison(reading: Reading, ages: list[Age]) -> list[Age]:
    """ "Ann was two years older than Bea", soon after Bea's age."""
    found = []
    for span in reading.durations:
        word, years = span.unit.after, round(span.low / YEAR)
        sign = {"older": 1, "younger": -1}.get(word.lower)
        mention = bearer_of(word, reading.person) if sign and span.is_exact else None
        if not sign or mention is None:
            continue
        other = reading.person(next(objects_of(word, "than"), None))
        reach = _STILL_THAT_AGE if word.after.lower == "than" else _JUST_SAID
        known = [
            age
            for age in ages
            if 0 < word.index - age.token.index < reach
            and not age.is_past
            and reading.person(age.mention) is not reading.person(mention)
            and (word.after.lower != "than" or reading.person(age.mention) is other)
        ]
        for age in known[-1:]:
            low, high = age.low + sign * years, age.high + sign * years
            found.append(Age(low - 1, high + 1, word, mention, is_past=False, weight=0.8))
    return found
