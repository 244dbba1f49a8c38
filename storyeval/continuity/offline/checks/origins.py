"""Someone who comes from two places."""

from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.claims import Claim, clashes, report
from storyeval.continuity.offline.excuses import EXCUSED, says_so
from storyeval.continuity.offline.reader.descriptions import bearer_of
from storyeval.continuity.offline.reader.grammar import is_growing_up, subject_of
from storyeval.continuity.offline.reader.names import Name
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_HOMES = ("hometown", "birthplace", "homeland", "homeworld", "native", "childhood")


def find(reading: Reading) -> Iterator[Finding]:
    claims = [claim for name in reading.referents.names if (claim := _claim(reading, name))]
    for earlier, later, chance in clashes(reading, claims):
        sizes = {
            lexicon.groups("places.known").get(each.value.lower()) for each in (earlier, later)
        }
        # A town may lie in the county or the country that the other passage names.
        confidence = chance * (
            0.88 if len(sizes) == 1 else 0.7 if sizes <= {None, "cities"} else 0.25
        )
        if {_how(earlier.token), _how(later.token)} >= {"born", "raised"} or says_so(
            later.token, "any", "kin", reach=6
        ):
            confidence *= EXCUSED
        yield report(reading, "place", earlier, later, confidence)


def _claim(reading: Reading, name: Name) -> Claim | None:
    head = name.head
    if reading.person(head) and len(reading.referents.who[head.index].names) > 3:
        return None
    is_people = name.text.lower() in lexicon.words("places.known.peoples")
    mention = _national(reading, head) if is_people else _native(reading, head)
    person = reading.person(mention)
    if mention is None or person is None or not (person.names or person.is_narrator):
        return None
    inner = [other.lower for other in head.subtree() if other.text.istitle()]
    classes = frozenset([name.text.lower(), *inner])
    return Claim(
        person,
        mention,
        "nationality" if is_people else "place of origin",
        name.text,
        classes,
        head,
        given=False,
    )


def _national(reading: Reading, word: Token) -> Token | None:
    return (
        bearer_of(word, reading.person) if word.dep in ("acomp", "attr", "amod", "appos") else None
    )


def _how(place: Token) -> str:
    verb = place.head.head
    if verb.lower == "born" and not verb.child("conj"):
        return "born"
    return (
        "raised" if verb.lemma in ("grow", "raise", "childhood") and verb.dep != "conj" else "from"
    )


def _native(reading: Reading, place: Token) -> Token | None:
    """The mention of whoever this place is said to be the origin of."""
    if any(child.lower == "native" for child in place.children):
        return place.child("poss")
    if place.after.lower == "native":
        return bearer_of(place.after, reading.person)
    if answerer := reading.answerer(place, "where are you from"):
        return answerer
    if place.dep == "appos" and place.head.lemma in _HOMES:
        return place.head.child("poss")
    if place.dep == "attr" and (home := subject_of(place.head)) and home.lemma in _HOMES:
        return home.child("poss")
    if place.dep != "pobj":
        return None
    preposition, governor = place.head.lower, place.head.head
    if governor.lemma in _HOMES or (governor.lemma == "town" and governor.before.lower == "home"):
        return governor.child("poss") or bearer_of(governor, reading.person)
    if preposition in ("in", "on") and (
        governor.lower in ("born", "raised") or is_growing_up(governor)
    ):
        return subject_of(governor)
    if preposition != "from":
        return None
    is_origin = governor.tag in ("VBZ", "VBP") or any(
        child.lower == "originally" for child in governor.children
    )
    if governor.lemma in ("be", "hail") or (governor.lemma == "come" and is_origin):
        return subject_of(governor)
    return (
        bearer_of(governor, reading.person)
        if governor.dep in ("appos", "attr") and governor.tag == "NN" and reading.person(governor)
        else None
    )
