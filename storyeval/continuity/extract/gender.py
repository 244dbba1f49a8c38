"""Which pronoun each named person takes, from their titles, their name and the text's usage."""

from collections import Counter
from collections.abc import Mapping, Sequence

from storyeval.continuity.extract import lexicon
from storyeval.continuity.extract.cast import Person
from storyeval.continuity.extract.grammar import SUBJECTS
from storyeval.continuity.extract.name_types import is_person_noun
from storyeval.continuity.extract.names import Name
from storyeval.text.syntax import Token

PRONOUNS = {
    **dict.fromkeys(("he", "him", "his", "himself"), "male"),
    **dict.fromkeys(("she", "her", "hers", "herself"), "female"),
    **dict.fromkeys(("they", "them", "their", "theirs", "themselves", "themself"), "they"),
}
_REACH = 25


def settle_genders(people: Sequence[Person], tokens: Sequence[Token]) -> None:
    named = {name.last.index: person for person in people for name in person.names}
    for person in people:
        if person.gender:
            continue
        votes: Counter[str] = Counter()
        by_name = lexicon.groups("names.given").get(person.given.lower(), "either")
        if by_name != "either":
            votes[by_name] += 5
        for name in person.names:
            if gender := _by_noun(name):
                votes[gender] += 4
            if pronoun := _pronoun_after(name, tokens, named):
                is_own = pronoun.dep == "poss" and pronoun.sentence is name.last.sentence
                votes[PRONOUNS[pronoun.lower]] += 2 if is_own else 1
        if votes["they"] < 6 or votes["they"] < 2 * (votes["male"] + votes["female"]):
            del votes["they"]
        person.gender = max(votes, key=votes.__getitem__, default="")


def _by_noun(name: Name) -> str | None:
    head = name.head
    nouns = [name.first.before, *(child for child in head.children if child.dep == "appos")]
    if head.dep == "appos":
        nouns.append(head.head)
    if name.first.before.lower == "named":
        nouns.append(name.first.before.head)
    genders = lexicon.groups("people.gender")
    return next((genders[noun.lower] for noun in nouns if noun.lower in genders), None)


def _pronoun_after(
    name: Name, tokens: Sequence[Token], named: Mapping[int, Person]
) -> Token | None:
    """The next pronoun that is likely to mean the bearer, if no one else is mentioned first."""
    head = name.head
    if head.dep not in (*SUBJECTS, "poss") or head.child("conj"):
        return None
    for token in tokens[name.last.index + 1 : name.last.index + _REACH]:
        if token.sentence.paragraph != head.sentence.paragraph:
            break
        if token.quoted != head.quoted:
            continue
        if token.index in named or (token.tag == "NN" and is_person_noun(token)):
            break
        if token.lower in PRONOUNS:
            is_object = token.dep in ("dobj", "pobj", "dative") and "sel" not in token.lower
            is_plural = PRONOUNS[token.lower] == "they" and (
                token.head.lemma not in lexicon.words("people.body.parts")
            )
            return None if is_object or is_plural else token
    return None
