"""One person in two trades, or two ranks."""

from collections import Counter
from collections.abc import Iterator

from storyeval.atlas.findings import Finding
from storyeval.atlas.offline import lexicon
from storyeval.atlas.offline.claims import Claim, clashes, report
from storyeval.atlas.offline.excuses import EXCUSED, changed_between, says_so
from storyeval.atlas.offline.reader.coreference import equated
from storyeval.atlas.offline.reader.grammar import (
    DASHES,
    conjuncts,
    first_conjunct,
    nearby,
    subject_of,
)
from storyeval.atlas.offline.reading import Reading
from storyeval.text.syntax import Token

_PASTIMES = (
    "writer",
    "painter",
    "musician",
    "actor",
    "cook",
    "driver",
    "gardener",
    "nanny",
    "soldier",
)
_NOT_NOW = (
    "former",
    "ex",
    "retired",
    "amateur",
    "aspiring",
    "before",
    "until",
    "once",
    "future",
    "would",
)


def find(reading: Reading) -> Iterator[Finding]:
    for earlier, later, chance in clashes(reading, _trades(reading)):
        confidence = 0.88 * chance
        if earlier.token.quoted or later.token.quoted:
            confidence *= 0.85
        if says_so(later.token, "any", "trade", reach=6) or changed_between(
            reading,
            earlier.token,
            later.token,
            "trade",
            words=(earlier.value, later.value, "job", "career"),
            person=later.person,
        ):
            confidence *= EXCUSED
        yield report(reading, "occupation", earlier, later, confidence)
    ranks = list(_ranks(reading))
    held = Counter((claim.person, claim.value) for claim in ranks)
    for earlier, later, chance in clashes(reading, ranks):
        confidence = 0.85 * chance
        if {earlier.value, later.value} == {"captain", "commander"}:
            confidence *= 0.7  # whoever commands a ship is its captain
        if held[later.person, later.value] > 2:
            confidence *= 0.65
        if says_so(later.token, "any", "rank", reach=5) or changed_between(
            reading, earlier.token, later.token, "rank", person=later.person
        ):
            confidence *= EXCUSED
        yield report(reading, "occupation", earlier, later, confidence)


def _trades(reading: Reading) -> Iterator[Claim]:
    trades = lexicon.related("people.trades")
    for noun in reading.uses(trades):
        if (
            noun.tag != "NN"
            or noun.index in reading.referents.name_at
            or (noun.after.lower == "of" and noun.lemma == "maid")
            or noun.after.lower == "'s"
            or noun.after.tag == "NN"
        ):
            continue
        mention = _holder(reading, noun)
        person = reading.person(mention)
        if mention is None or person is None or reading.stance(noun, given=True).remembered:
            continue
        if any(word.lower in _NOT_NOW for word in nearby(noun, 3, 2)):
            continue
        # "A doctor and a pilot" is one claim.
        joined = [
            trades[each.lemma] for each in conjuncts(first_conjunct(noun)) if each.lemma in trades
        ]
        classes = trades[noun.lemma].union(*joined)
        weight = 0.7 if classes & set(_PASTIMES) else 1.0
        given = first_conjunct(noun).dep in ("appos", "compound")
        yield Claim(person, mention, "trade", noun.lemma, classes, noun, given, weight)


def _holder(reading: Reading, noun: Token) -> Token | None:
    if noun.dep == "pobj" and noun.head.lower == "as":
        work = noun.head.head
        if work.lemma in ("job", "work", "career", "training", "year", "life") and work.is_noun:
            return work.child("poss")
        return subject_of(work) if work.lemma in ("work", "serve", "train", "be") else None
    if noun.after.index in reading.referents.name_at:
        return noun.after
    # The parser often takes "Ann, the cook" for a list.
    before = next(
        (word for word in reversed(nearby(noun, 7, 0)) if word.text in (",", *DASHES)), None
    )
    candidates = equated(noun)
    if (
        before
        and before.after.lower in ("the", "our", "their", "a", "an")
        and noun.after.dep == "punct"
    ):
        candidates += (
            [before.before]
            if noun.dep in ("conj", "npadvmod")
            and not noun.child("cc")
            and before.neighbour(-2).tag != ","
            and noun.neighbour(2).lower != "and"
            else []
        )
    if (
        before
        and before.after.lower in ("a", "an")
        and noun.dep in ("npadvmod", "dep", "attr")
        and noun.head.is_verb
    ):
        candidates += filter(None, [subject_of(noun.head)])  # Ann came next, a pilot from Leith
    for other in candidates:
        person = reading.person(other)
        if (
            person and (person.names or person.is_narrator) and not other.text.islower()
        ) or other.tag == "PRP":
            return other
    return None


def _ranks(reading: Reading) -> Iterator[Claim]:
    ranks = lexicon.words("people.title_kinds.ranks")
    for person in reading.people:
        for name in person.names:
            if held := [title for title in name.titles if title in ranks]:
                yield Claim(person, name.head, "rank", " ".join(held), frozenset(held), name.head)
