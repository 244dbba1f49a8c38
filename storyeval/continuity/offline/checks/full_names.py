"""A full name whose surname or given name drifts."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.checks.naming import (
    distance_to,
    is_introduced,
    is_renamed,
    likeness,
    share_a_sentence,
)
from storyeval.continuity.offline.excuses import EXCUSED, changed_between
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.names import Name
from storyeval.continuity.offline.reading import Reading
from storyeval.text.lemmas import is_in_dictionary

_SMALL_CAST = 25
_ON_STAGE = 600
_MAX_COMPARED = 12


def find(reading: Reading) -> Iterator[Finding]:
    named = [person for person in reading.people if person.given and person.surname]
    named.sort(key=lambda person: _full(person)[0].first.index)
    for part, same, judge in (("surname", "given", _new_surname), ("given", "surname", _new_given)):
        sharing = defaultdict(list)
        for person in named:
            sharing[getattr(person, same)].append(person)
        for people in sharing.values():
            for one, other in combinations(people[:_MAX_COMPARED], 2):
                confidence = judge(reading, one, other) * _common_doubts(
                    reading, one, other, len(named)
                )
                what = "surname" if part == "surname" else "given name"
                message = f"{one.name} becomes {other.name}: the {what} changes."
                at = (_full(one)[0].head, _full(other)[0].head)
                yield reading.finding(
                    "name", one.name, message, confidence, at, (one.name, other.name)
                )


def _full(person: Person) -> list[Name]:
    return [name for name in person.names if len(name.words) > 1]


def _uses_of(reading: Reading, word: str) -> list[Name]:
    tokens = reading.by_lemma.get(word.lower(), ())
    return [name for token in tokens if (name := reading.referents.name_at.get(token.index))]


def _common_doubts(reading: Reading, one: Person, other: Person, cast: int) -> float:
    name = _full(other)[0]
    trust = 1.0
    if share_a_sentence(_full(one), _full(other)):
        trust *= 0.3
    if is_renamed(reading, name) or (is_renamed(reading, _full(one)[0]) and len(_full(one)) == 1):
        trust *= EXCUSED
    if one.gender and other.gender and one.gender != other.gender:
        # One pronoun near a name that is used once says little of its bearer's sex.
        trust *= 0.5 if other.titles or len(other.names) > 1 else 0.8
    if cast > _SMALL_CAST:
        # In a large cast names repeat, unless this one is otherwise the known person's alone.
        shared = one.given if one.given == other.given else one.surname
        bearers = sum(shared in (each.given, each.surname) for each in reading.people)
        is_main = len(one.names) > 10 and distance_to(one, name.first) < _ON_STAGE
        trust *= 0.9 if is_main and bearers == 2 else 0.35
    elif all(each.first.quoted for each in (*one.names, *other.names)) and len(_full(one)) == 1:
        trust *= 0.5  # two people only spoken of
    if any(each.first.before.lower == "the" for each in (_full(one)[0], name)):
        trust *= 0.5
    if name.last.after.tag == "POS" and name.last.neighbour(2).text.istitle():
        trust *= 0.5  # a street or a shop
    if any(len(each.words) > 2 for each in (*_full(one), *_full(other))):
        trust *= 0.5
    return trust


def _new_surname(reading: Reading, one: Person, other: Person) -> float:
    first, name = _full(one)[0], _full(other)[0]
    if one.surname in other.surname or other.surname in one.surname:
        return 0.2
    confidence = 0.92
    new_uses, old_uses = _uses_of(reading, other.surname), _uses_of(reading, one.surname)
    if any(use.first.index < name.first.index for use in new_uses):
        confidence *= 0.5  # another's surname, perhaps by marriage
    elif len(new_uses) > 2 and sum(use.first.index > name.first.index for use in old_uses) > 2:
        confidence *= 0.5  # both go on, as two people would
    if is_introduced(name) and name.first.before.lemma != "be":
        confidence *= 0.5
    if likeness(one.surname, other.surname) > 0.6:
        confidence **= 0.7
    if any(map(_is_common_word, (reading, reading), (one.surname, other.surname))):
        confidence *= 0.6
    if is_in_dictionary(one.given.lower()) and one.given.lower() not in lexicon.words(
        "names.given"
    ):
        confidence *= 0.9 if _acts_alone(reading, one.given) else 0.4
    topic = {
        other.surname.lower(),
        "name",
        *(["marry", "wedding"] if one.gender != "male" else []),
    }
    if changed_between(reading, first.head, name.head, "name", words=topic, person=one):
        confidence *= 0.45
    return confidence


def _is_common_word(reading: Reading, word: str) -> bool:
    is_lower_too = any(token.text.islower() for token in reading.by_lemma.get(word.lower(), ()))
    return is_lower_too and len(_uses_of(reading, word)) < 2


def _acts_alone(reading: Reading, word: str) -> bool:
    return any(
        len(name.words) == 1
        and name.head.dep == "nsubj"
        and name.first.before.lower != "the"
        and name.head.head.lemma != "be"
        for name in _uses_of(reading, word)
    )


def _new_given(reading: Reading, one: Person, other: Person) -> float:
    """Families share a surname, so this needs a name used once, with no word of kinship near."""
    name = _full(other)[0]
    if len(_uses_of(reading, other.given)) > 1 or len(one.names) < 2:
        return 0.1
    ranks = (set(name.titles) & one.titles) - lexicon.words("people.title_kinds.courtesy")
    confidence = 0.85 if ranks else 0.7 if likeness(one.given, other.given) > 0.6 else 0.5
    family = lexicon.words("people.kin", "people.family")
    if any(token.lemma in family for token in reading.around(name.head, 1, 1)):
        confidence *= 0.45
    if name.titles and one.titles and not set(name.titles) & one.titles:
        confidence *= 0.6
    return confidence * (0.6 if is_introduced(name) else 1)
