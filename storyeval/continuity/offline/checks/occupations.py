"""One person in two trades, or two ranks."""

from collections import Counter
from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.claims import Claim, clashes, report
from storyeval.continuity.offline.excuses import EXCUSED, changed_between, says_so
from storyeval.continuity.offline.reader.coreference import equated
from storyeval.continuity.offline.reader.descriptions import chained_name
from storyeval.continuity.offline.reader.grammar import (
    DASHES,
    conjuncts,
    first_conjunct,
    is_perfect,
    nearby,
    predicated_of,
    preposition_of,
    subject_of,
)
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token


def find(reading: Reading) -> Iterator[Finding]:
    for earlier, later, chance in clashes(reading, _trades(reading)):
        confidence = 0.88 * chance
        if earlier.token.quoted or later.token.quoted:
            confidence *= 0.85
        if _is_explained(reading, earlier, later, earlier.value, later.value, "job", "career"):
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
        if _is_explained(reading, earlier, later):
            confidence *= EXCUSED
        yield report(reading, "occupation", earlier, later, confidence)


def _is_explained(reading: Reading, earlier: Claim, later: Claim, *words: str) -> bool:
    topic, one, other = later.attribute, earlier.token, later.token
    if says_so(other, "any", topic, reach=6):
        return True
    return changed_between(reading, one, other, topic, words=words, person=later.person)


def _trades(reading: Reading) -> Iterator[Claim]:
    trades = lexicon.related("people.trades")
    for noun in reading.uses(trades):
        mention = _holder(reading, noun) if _names_a_trade(noun) else None
        person = reading.person(mention)
        if mention is None or person is None or reading.stance(noun, given=True).remembered:
            continue
        if any(
            word.lower in lexicon.words("rules.occupations.not_now") for word in nearby(noun, 3, 2)
        ):
            continue
        # "A doctor and a pilot" is one claim.
        joined = [
            trades[each.lemma] for each in conjuncts(first_conjunct(noun)) if each.lemma in trades
        ]
        classes = trades[noun.lemma].union(*joined)
        weight = 0.7 if classes & set(lexicon.words("rules.occupations.pastimes")) else 1.0
        given = first_conjunct(noun).dep in ("appos", "compound")
        yield Claim(person, mention, "trade", noun.lemma, classes, noun, given, weight)


def _names_a_trade(noun: Token) -> bool:
    """Not a title, "the cook's hat", "a pilot light" or "a maid of honour"."""
    is_singular = noun.tag in ("NN", "NNP") and noun.text.islower()
    is_modifier = noun.after.tag in ("POS", "NN") or (noun.lemma, noun.after.lower) == (
        "maid",
        "of",
    )
    return is_singular and not is_modifier


def _holder(reading: Reading, noun: Token) -> Token | None:
    if preposition_of(noun) == "as":
        work = noun.head.head
        if work.is_noun and work.lemma in ("job", "work", "career", "training", "year", "life"):
            return work.child("poss")
        is_former = noun.index < work.index and is_perfect(work)  # as a soldier, he had seen it
        return None if is_former else predicated_of(noun)
    for other in filter(None, (noun.after, *equated(noun), *_set_beside(reading, noun))):
        is_named = other.index in reading.referents.name_at
        is_relative = other.lemma in lexicon.words("people.kin") and other.child("poss")
        is_pronoun = other.tag == "PRP" and other is not noun.after
        if is_pronoun or ((is_named or is_relative) and reading.person(other)):
            return other
    return None


def _set_beside(reading: Reading, noun: Token) -> Iterator[Token | None]:
    """Whom a phrase between commas may describe, where the parser has not tied it to anyone."""
    if noun.dep == "pobj" or noun.child("cc") or noun.neighbour(2).lower == "and":
        return  # someone else, or an item of a list
    article = next(
        (word for word in reversed(nearby(noun, 6, 0)) if word.tag in ("DT", "PRP$")), noun
    )
    if article.before.text in (",", *DASHES):
        if noun.dep in ("conj", "npadvmod") and noun.after.dep == "punct":
            yield article.neighbour(-2)  # We sent for Orr, the smith.
        if (
            article.lower in ("a", "an")
            and noun.head.is_verb
            and noun.dep in ("npadvmod", "dep", "attr")
        ):
            yield subject_of(noun.head)  # Orr came next, a smith from Leith.
    yield chained_name(noun, reading.person)


def _ranks(reading: Reading) -> Iterator[Claim]:
    ranks = lexicon.words("people.title_kinds.ranks")
    for person in reading.people:
        for name in person.names:
            if held := [title for title in name.titles if title in ranks]:
                yield Claim(person, name.head, "rank", " ".join(held), frozenset(held), name.head)
