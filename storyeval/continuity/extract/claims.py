"""What a sentence says about someone, before it goes into the graph."""

from dataclasses import dataclass

from storyeval.continuity.extract.cast import Person
from storyeval.text.syntax import Token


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
