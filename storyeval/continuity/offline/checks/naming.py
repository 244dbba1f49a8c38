"""What the checks on names share."""

from bisect import bisect_left
from collections.abc import Iterable

from rapidfuzz.distance import JaroWinkler

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.coreference import equated
from storyeval.continuity.offline.reader.grammar import determiner, nearby
from storyeval.continuity.offline.reader.names import Name
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token


def likeness(one: str, other: str) -> float:
    """How easily one name slips into the other, from 0 to 1. A shared initial counts most."""
    one, other = one.lower(), other.lower()
    alike = JaroWinkler.similarity(one, other)
    return max(alike, 0.62) if one[0] == other[0] else alike - 0.2


def is_introduced(name: Name) -> bool:
    """Presented as someone new: "a man named Orr", "this is Orr", "Orr, a tanner"."""
    before = name.first.before
    before = before.before if before.text in ('"', "'", ",", ":") else before
    if before.lemma in ("name", "call", "meet", "introduce", "sign", "certain"):
        return True
    if before.lemma == "be" and before.before.lower in ("i", "this", "name", "that"):
        return True
    return any(
        noun.is_noun and noun.text.islower() and determiner(noun) == "indefinite"
        for noun in equated(name.head)
    )


def is_renamed(reading: Reading, name: Name) -> bool:
    """The sentence, or one beside it, says that this is a nickname, a false name or a new one."""
    cues = lexicon.words("cues.change.name", "cues.deceit") - {"lie"}
    # A joke or a forgery in another sentence is about something else.
    cues_beside = lexicon.words("cues.change.name") - {"marry"}
    for token in reading.around(name.head, 1, 1):
        is_here = token.sentence is name.head.sentence
        if token.lower == "lied" or token.lemma in (cues if is_here else cues_beside):
            return True
        if token.lemma in ("call", "dub", "christen", "style") and _calls_someone(token, name):
            return True
        if token.lemma == "name" and any(
            word.lemma in lexicon.words("rules.naming.of_a_name") for word in nearby(token, 3, 1)
        ):
            return True
    before = (name.first.before.before.lemma, name.first.before.lower)
    return before in (("know", "as"), ("go", "by")) or any(
        word.lower == "known" and word.head is not name.head for word in nearby(name.first, 4, 0)
    )


def _calls_someone(verb: Token, name: Name) -> bool:
    """ "They called her Dot" and "as they called her", but not "Dot called her"."""
    if verb.head is name.head or (name.head in verb.children and name.head.dep == "nsubj"):
        return False
    has_object = verb.after.tag == "PRP" or verb.child("dobj", "oprd", "ccomp") is not None
    return (has_object and verb.sentence is name.head.sentence) or verb.after.lower in (
        "me",
        "her",
        "him",
        "you",
    )


def share_a_sentence(some: Iterable[Name], others: Iterable[Name]) -> bool:
    return bool({name.first.sentence for name in some} & {name.first.sentence for name in others})


def distance_to(person: Person, token: Token) -> int:
    """Tokens from here to the nearest use of the person's name."""
    place = bisect_left(person.names, token.index, key=lambda name: name.first.index)
    near = person.names[max(0, place - 1) : place + 1]
    return min(abs(name.first.index - token.index) for name in near)
