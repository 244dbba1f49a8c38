"""One of a kind for another, in the same words: the violin that becomes a cello."""

from collections.abc import Iterator

from storyeval.atlas.findings import Finding
from storyeval.atlas.offline import lexicon
from storyeval.atlas.offline.excuses import EXCUSED, says_so
from storyeval.atlas.offline.frames import Value, confidence_of, restatements
from storyeval.atlas.offline.reader.coreference import equated
from storyeval.atlas.offline.reader.grammar import conjuncts, determiner, first_conjunct, possessor
from storyeval.atlas.offline.reading import Reading
from storyeval.text.syntax import Token

_USES_OF_A_SLIP = 1
_IN_HAND = ("drink", "dish", "weapon", "vehicle", "instrument")


def find(reading: Reading) -> Iterator[Finding]:
    yield from _species(reading)
    for sort, members in lexicon.classes("kinds.sorts").items():
        uses = [token for token in reading.uses(members) if _is_meant(reading, token)]
        if len({members[token.lemma] for token in uses}) > 1:
            yield from _swaps(reading, sort, uses)


def _is_meant(reading: Reading, token: Token) -> bool:
    is_named_person = token.index in reading.referents.name_at and reading.person(token)
    return not token.is_verb and not is_named_person and reading.stance(token, given=True).is_real


def _swaps(reading: Reading, sort: str, uses: list[Token]) -> Iterator[Finding]:
    members = lexicon.classes("kinds.sorts")[sort]

    def differ(one: Value, other: Value) -> bool:
        return not members[one.token.lemma] & members[other.token.lemma]

    values = [
        Value(sort, token.lemma, token, frame=_setting(reading, token, sort)) for token in uses
    ]
    for match in restatements(reading, values, differ):
        earlier, later = match.earlier.token, match.later.token
        if reading.count(later.lemma) > _USES_OF_A_SLIP * (1 + len(reading.tokens) // 30_000):
            continue
        noun = later.head if later.dep in ("compound", "amod") else later
        is_known = determiner(noun) in ("definite", "possessed")
        confidence = confidence_of(match, 1.2 if is_known else 1.9)
        if len(conjuncts(first_conjunct(later))) > 1:
            confidence *= 0.6  # one of a list
        if says_so(later, "any", "thing"):
            confidence *= EXCUSED
        message = f"The {sort} ({match.topic}) is first {earlier.text}, then {later.text}."
        about = (sort, earlier.lemma, later.lemma)
        yield reading.finding("object", earlier.text, message, confidence, (earlier, later), about)


def _setting(reading: Reading, token: Token, sort: str) -> dict[str, float]:
    """That both are one person's, or in hand in one scene, says as much as a word in common."""
    owner = reading.person(possessor(token))
    frame = {f"{owner.name}'s": 0.6} if owner else {}
    if sort in _IN_HAND:
        frame[f"scene {reading.scene(token)}"] = 0.9 if owner else 0.4
    return frame


def _species(reading: Reading) -> Iterator[Finding]:
    """ "A cat named Tib", and later "Tib, her dog"."""
    animals = lexicon.classes("kinds.sorts")["animal"]
    first: dict[str, Token] = {}
    for noun in reading.uses(animals):
        beside = [noun.after, *equated(noun)]
        name = next(
            filter(None, (reading.referents.name_at.get(each.index) for each in beside)), None
        )
        if name is None or not noun.text.islower() or not reading.stance(noun).is_real:
            continue
        earlier = first.setdefault(name.text, noun)
        if not animals[earlier.lemma] & animals[noun.lemma]:
            message = f"{name.text} is first a {earlier.lemma}, then a {noun.lemma}."
            about = (name.text, earlier.lemma, noun.lemma)
            yield reading.finding("object", name.text, message, 0.75, (earlier, noun), about)
