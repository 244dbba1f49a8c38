"""What the checks share: a claim about someone, and the search for two that clash."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_NAMED_WITHIN = 200
_ONE_NARRATOR_SPAN = 20_000
"""Tokens. Over more than this, "I" or "the woman" may well be someone else."""


@dataclass(frozen=True, slots=True)
class Claim:
    """Someone's attribute has `value`. Two claims agree if their `classes` meet.

    `mention` is the word that says whose it is. `given` is as in `Reading.stance`.
    """

    person: Person
    mention: Token
    attribute: str
    value: str
    classes: frozenset[str]
    token: Token
    given: bool = True
    weight: float = 1.0


def real_claims(reading: Reading, claims: Iterable[Claim]) -> list[Claim]:
    """Record the claims as facts, and return those that are meant as true."""
    real = []
    for claim in sorted(claims, key=lambda claim: claim.token.index):
        stance = reading.stance(claim.token, given=claim.given)
        if claim.person.label not in ("he", "she"):
            entity = reading.entity_of(claim.person)
            reading.record(entity, claim.attribute, claim.value, claim.token, stance)
        if stance.is_real:
            real.append(claim)
    return real


def clashes(reading: Reading, claims: Iterable[Claim]) -> Iterator[tuple[Claim, Claim, float]]:
    """Each claim that disagrees with an earlier one about the same attribute of the same person.

    With the two comes the chance that both are rightly read as being about that person.
    """
    histories: defaultdict[tuple[Person, str], list[Claim]] = defaultdict(list)
    for claim in real_claims(reading, claims):
        later = _under_their_name(reading, claim)
        history = histories[later.person, later.attribute]
        against = [each for each in history if not each.classes & later.classes]
        agreeing = [each for each in history if each.classes & later.classes]
        sure = sureness(reading, later)
        # A value that was already stated as surely has been reported, or is the story's own.
        if against and all(sureness(reading, each) < sure for each in agreeing):
            earlier = max(against, key=lambda each: sureness(reading, each))
            backing = [each for each in against if each.classes & earlier.classes]
            doubt = (1 - sureness(reading, earlier)) * 0.6 ** min(len(backing) - 1, 2)
            if earlier.token.sentence is not later.token.sentence:
                chance = (1 - doubt) * sure * same_person(earlier, later)
                yield earlier, later, chance * (0.6 if agreeing else 1)
        history.append(later)


def _under_their_name(reading: Reading, claim: Claim) -> Claim:
    """A newcomer is described first and named next: "a tall man came in. 'I am Orr.'" """
    person, at = claim.person, claim.token.index
    if person.names or person.is_narrator or person.belongs_to or claim.token.quoted:
        return claim
    newcomers = [
        each
        for each in reading.people
        if each.names and 0 < each.names[0].first.index - at < _NAMED_WITHIN
    ]
    if len(newcomers) != 1 or person.gender not in ("", newcomers[0].gender):
        return claim
    is_main = len(newcomers[0].names) > 1 and not newcomers[0].is_narrator
    return replace(claim, person=newcomers[0], weight=claim.weight * 0.85) if is_main else claim


def sureness(reading: Reading, claim: Claim) -> float:
    return claim.weight * reading.sureness(claim.mention)


def same_person(earlier: Claim, later: Claim) -> float:
    person = later.person
    if person.names and not person.is_narrator:
        return 1.0
    if later.token.index - earlier.token.index > _ONE_NARRATOR_SPAN:
        return 0.5
    return 1.0 if person.is_narrator else 0.85


def report(reading: Reading, kind: str, earlier: Claim, later: Claim, confidence: float) -> Finding:
    person = later.person
    message = f"{person.name}'s {later.attribute} is first {earlier.value}, then {later.value}."
    about = (person.key, later.attribute, min(earlier.classes), min(later.classes))
    at = (earlier.token, later.token)
    return reading.finding(kind, person.name, message, confidence, at, about)
