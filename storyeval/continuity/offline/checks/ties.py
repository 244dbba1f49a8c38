"""Who is said to be whose relative. The checks on kinship share this."""

from collections.abc import Iterator
from dataclasses import dataclass

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.coreference import equated
from storyeval.continuity.offline.reader.grammar import (
    DASHES,
    is_hyphenated_to_next,
    is_vocative,
    objects_of,
    possessor,
    predicated_of,
    subject_of,
)
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_ALSO_OF_CLERGY = ("father", "mother", "brother", "sister")
_BY_TITLE = 0.9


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
        if token.is_plural or not _is_kin(token):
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
        if owner_word is None and (titled := _by_title(reading, token)):
            yield titled
        if owner_word is None or is_vocative(owner_word, token):
            continue
        if not reading.stance(token, given=token.dep != "attr").is_real:
            continue
        owner, sureness = reading.person(owner_word), reading.sureness(owner_word)
        mention = _relative(reading, token, owner)
        sureness *= reading.sureness(mention) if mention else 1
        yield Tie(token, kinds[token.lemma], owner, reading.person(mention), sureness)


def ties_to_unnamed(reading: Reading) -> Iterator[Tie]:
    """Relatives whom someone is merely said to have: "her sons", "she had a son"."""
    kinds = lexicon.groups("people.kin")
    for token in filter(_is_kin, reading.uses(kinds)):
        owner_word = possessor(token) if token.is_plural else None
        is_given = owner_word is not None
        if token.dep == "dobj" and token.head.lemma == "have" and not possessor(token):
            owner_word = subject_of(token.head)
        elif token.head.lower == "of" and token.head.head.tag == "JJS" and not is_given:
            is_sibling = kinds[token.lemma] in ("brother", "sister")
            owner_word = predicated_of(token.head.head) if is_sibling else None  # eldest of three
        owner = reading.person(owner_word)
        if owner_word and owner and reading.stance(token, given=is_given).is_real:
            yield Tie(token, kinds[token.lemma], owner, None, reading.sureness(owner_word))


def _is_kin(token: Token) -> bool:
    """Not a half brother, a brother-in-law or someone who mothers."""
    is_compound = is_hyphenated_to_next(token) or token.before.text == "-"
    is_qualified = token.before.lower in ("half", "step", "foster")
    return not (token.is_verb or is_compound or is_qualified or token.neighbour(2).lower == "law")


def _by_title(reading: Reading, token: Token) -> Tie | None:
    """ "Aunt Ann" is the aunt of whoever says so. "Sister Ann" may be a nun."""
    kin, relative = lexicon.groups("people.kin")[token.lemma], reading.person(token)
    if token.index not in reading.referents.name_at or kin in _ALSO_OF_CLERGY or not relative:
        return None
    turn = reading.referents.turn_at.get(token.index)
    if turn is not None and turn.basis == "turn":
        return None
    owner = turn.speaker if turn else reading.referents.narrator
    return Tie(token, kin, owner, relative, _BY_TITLE) if owner is not relative else None


def _relative(reading: Reading, token: Token, owner: Person | None) -> Token | None:
    if token.after.tag == "POS" and token.neighbour(2).lower != "name":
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
