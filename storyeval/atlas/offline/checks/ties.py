"""Who is said to be whose relative. The checks on kinship share this."""

from collections.abc import Iterator
from dataclasses import dataclass

from storyeval.atlas.offline import lexicon
from storyeval.atlas.offline.reader.cast import Person
from storyeval.atlas.offline.reader.coreference import equated
from storyeval.atlas.offline.reader.grammar import (
    DASHES,
    is_hyphenated_to_next,
    is_vocative,
    objects_of,
    possessor,
    subject_of,
)
from storyeval.atlas.offline.reading import Reading
from storyeval.text.syntax import Token


@dataclass(frozen=True, slots=True)
class Tie:
    """`relative` is the `kin` of `owner`."""

    token: Token
    kin: str
    owner: Person | None
    relative: Person | None
    sureness: float


def read_ties(reading: Reading) -> Iterator[Tie]:
    kinds = lexicon.groups("people.kin")
    for token in reading.uses(kinds):
        if (
            token.tag not in ("NN", "NNP")
            or is_hyphenated_to_next(token)
            or token.before.text == "-"
        ):
            continue
        owner_word = possessor(token) or next(objects_of(token, "of"), None)
        if owner_word is None and token.dep == "compound":
            owner_word = token.head.child("poss")
        if (
            owner_word is None
            and token.dep == "dobj"
            and token.head.lemma == "have"
            and token.after.lower in ("named", "called")
        ):
            owner_word = subject_of(token.head)
        if owner_word is None or is_vocative(owner_word, token):
            continue
        if not reading.stance(token, given=token.dep != "attr").is_real:
            continue
        owner, sureness = reading.person(owner_word), reading.sureness(owner_word)
        mention = _relative(reading, token, owner)
        sureness *= reading.sureness(mention) if mention else 1
        yield Tie(token, kinds[token.lemma], owner, reading.person(mention), sureness)


def _relative(reading: Reading, token: Token, owner: Person | None) -> Token | None:
    if token.after.tag == "POS":
        return None
    gender = lexicon.groups("people.gender").get(token.lower)
    beside = [token.after] if token.after.index in reading.referents.name_at else []
    name = reading.referents.name_at.get(token.neighbour(2).index)
    if (
        name
        and token.after.text in (",", *DASHES)
        and name.last.after.dep == "punct"
        and name.last.neighbour(2).lower != "and"
        and not name.last.neighbour(2).text.istitle()
    ):
        beside.append(name.head)
    for other in (*beside, *equated(token)):
        person = reading.person(other)
        if person and person is not owner and (person.names or person.is_narrator):
            is_list = other.child("cc") or token.child("cc")
            if not is_list and (
                not gender or person.gender in ("", gender) or other is token.after
            ):
                return other
    return None
