"""One of a kind for another, in the same words: the violin that becomes a cello."""

from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.excuses import EXCUSED, says_so
from storyeval.continuity.offline.frames import Value, confidence_of, restatements
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.coreference import equated
from storyeval.continuity.offline.reader.grammar import (
    conjuncts,
    determiner,
    first_conjunct,
    possessor,
    subject_of,
)
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_USES_OF_A_SLIP = 1
_IN_HAND = ("drink", "dish", "weapon", "vehicle", "instrument", "fruit")
_IN_VIEW = 1500
_UNINTRODUCED = 0.6


def find(reading: Reading) -> Iterator[Finding]:
    for sort, members in lexicon.classes("kinds.sorts").items():
        uses = [token for token in reading.uses(members) if _is_meant(reading, token)]
        if len({members[token.lemma] for token in uses}) > 1:
            yield from _swaps(reading, sort, uses)


def _is_meant(reading: Reading, token: Token) -> bool:
    is_named_person = token.index in reading.referents.name_at and reading.person(token)
    if token.lemma in lexicon.words("kinds.only_if_studied") and not _is_studied(token):
        return False
    return not token.is_verb and not is_named_person and reading.stance(token, given=True).is_real


def _is_studied(token: Token) -> bool:
    is_taught = token.dep == "dobj" and token.head.lemma in ("study", "teach")
    return is_taught or token.after.lemma in lexicon.words("rules.kinds.studying")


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
        confidence = confidence_of(match, 1.2 if is_known else 2.0)
        if is_known and _takes_the_place_of(reading, earlier, later, sort):
            confidence = max(confidence, _UNINTRODUCED)
        if _are_two_things(reading, sort, earlier, later):
            confidence *= 0.5
        if len(conjuncts(first_conjunct(later))) > 1:
            confidence *= 0.6  # one of a list
        if says_so(later, "any", "thing"):
            confidence *= EXCUSED
        message = f"The {sort} ({match.topic}) is first {earlier.text}, then {later.text}."
        about = (sort, earlier.lemma, later.lemma)
        yield reading.finding("object", earlier.text, message, confidence, (earlier, later), about)


def _takes_the_place_of(reading: Reading, earlier: Token, later: Token, sort: str) -> bool:
    """ "The peach", never introduced, in a scene that has been about a plum."""
    if sort not in _IN_HAND or later.is_plural or later.dep in ("compound", "amod") or later.quoted:
        return False
    here = [
        use
        for use in reading.by_lemma[earlier.lemma]
        if 0 < later.index - use.index < _IN_VIEW and not use.is_plural and use.dep != "compound"
    ]
    owner = reading.person(possessor(later))
    if sort == "drink" and owner is None:
        return False  # "the whisky" may be any that was drunk
    is_anothers = owner and all(reading.person(possessor(use)) is not owner for use in here)
    return len(here) > 1 and not is_anothers


def _are_two_things(reading: Reading, sort: str, earlier: Token, later: Token) -> bool:
    owner, first_owner = possessor(later), possessor(earlier)
    if owner and owner.tag == "NN" and (first_owner is None or first_owner.lemma != owner.lemma):
        return True  # "the miller's dog" is introduced by whose it is
    if sort == "subject":
        one, other = (_student(reading, word) for word in (earlier, later))
        return one is not None and other is not None and one is not other
    if sort == "direction":
        return later.after.lemma in lexicon.words("rules.kinds.parts")
    return sort == "mineral" and any(
        word.head.lemma in lexicon.words("rules.kinds.senses") for word in (earlier, later)
    )


def _student(reading: Reading, subject: Token) -> Person | None:
    mentions = [subject_of(subject.head)] if subject.dep == "dobj" else equated(subject.after)
    return next(filter(None, map(reading.person, mentions)), None)


def _setting(reading: Reading, token: Token, sort: str) -> dict[str, float]:
    """That both are one person's, or in hand in one scene, says as much as a word in common."""
    owner = reading.person(possessor(token))
    frame = {f"{owner.name}'s": 0.6} if owner else {}
    if sort in _IN_HAND:
        frame[f"scene {reading.scene(token)}"] = 0.9 if owner else 0.4
    if _is_studied(token):
        frame["studies"] = 0.4
    return frame
