"""What a sentence says about someone, before it goes into the graph."""

from dataclasses import dataclass

from storyeval.continuity.extract.cast import Person
from storyeval.continuity.extract.grammar import SUBJECTS, nearby
from storyeval.continuity.extract.reading import Reading
from storyeval.text.syntax import Token

_BOUND = 0.92
_BOUND_WITHIN = 30


@dataclass(frozen=True, slots=True)
class Claim:
    """Whoever `mention` means has this `value`, as `token` says. `given` is as in `stance_of`."""

    mention: Token | None
    attribute: str
    value: str
    token: Token
    given: bool = True
    other: Token | None = None
    """A mention of the person who is the value."""
    is_past: bool = False
    is_denial: bool = False
    """The value already says "no", so the sentence's negation must not be counted again."""


def is_identified(person: Person) -> bool:
    """Named, the narrator, or someone's relative. "The woman" may be anyone."""
    return bool(person.names or person.is_narrator or person.belongs_to)


def sureness_of(reading: Reading, mention: Token) -> float:
    """In "Ann shut her eyes", others in view do not put "her" in doubt."""
    sureness, person = reading.sureness(mention), reading.person(mention)
    if mention.lower not in ("his", "her", "their") or person is None:
        return sureness
    for word in reversed(nearby(mention, _BOUND_WITHIN, 0)[:-1]):
        other = reading.person(word)
        if other is person and word.dep in SUBJECTS:
            return max(sureness, _BOUND * reading.sureness(word))
        if other and other is not person and other.gender in ("", person.gender):
            break
    return sureness
