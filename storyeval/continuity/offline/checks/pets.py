"""An animal that changes its species, or its name."""

from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.checks.naming import is_renamed
from storyeval.continuity.offline.excuses import EXCUSED, says_so
from storyeval.continuity.offline.reader.cast import Person, is_short_for
from storyeval.continuity.offline.reader.coreference import equated
from storyeval.continuity.offline.reader.grammar import is_known
from storyeval.continuity.offline.reader.names import Name
from storyeval.continuity.offline.reader.things import owner_of
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token


def find(reading: Reading) -> Iterator[Finding]:
    species = lexicon.classes("kinds.sorts")["animal"]
    by_name: dict[str, Token] = {}
    by_owner: dict[tuple[Person, frozenset[str]], tuple[Token, Name]] = {}
    for noun, name in _named_animals(reading):
        earlier = by_name.setdefault(name.text, noun)
        if not species[earlier.lemma] & species[noun.lemma]:
            message = f"{name.text} is first a {earlier.lemma}, then a {noun.lemma}."
            about = (name.text, earlier.lemma, noun.lemma)
            yield reading.finding("object", name.text, message, 0.75, (earlier, noun), about)
        if owner := owner_of(noun, reading.referents):
            first = by_owner.setdefault((owner, species[noun.lemma]), (noun, name))
            yield from _renamed(reading, owner, first, (noun, name))


def _named_animals(reading: Reading) -> Iterator[tuple[Token, Name]]:
    """ "A cat named Tib", "Tib, her cat", "her cat Tib"."""
    for noun in reading.uses(lexicon.classes("kinds.sorts")["animal"]):
        beside = (
            reading.referents.name_at.get(word.index) for word in (noun.after, *equated(noun))
        )
        name = next(filter(None, beside), None)
        if name and noun.text.islower() and reading.stance(noun, given=is_known(noun)).is_real:
            yield noun, name


def _renamed(
    reading: Reading, owner: Person, first: tuple[Token, Name], second: tuple[Token, Name]
) -> Iterator[Finding]:
    (earlier, old), (later, new) = first, second
    is_same = is_short_for(old.text, new.text) or is_short_for(new.text, old.text)
    if old.text == new.text or is_same or earlier.sentence is later.sentence or not is_known(later):
        return
    confidence = 0.45 if any(word.is_plural for word in reading.uses([later.lemma])) else 0.7
    if is_renamed(reading, new) or says_so(later, "any", "number", reach=3):
        confidence *= EXCUSED
    message = f"{owner}'s {later.lemma} is first {old.text}, then {new.text}."
    at, about = (earlier, later), (old.text, new.text)
    yield reading.finding("name", old.text, message, confidence, at, about)
