"""A relative of someone who is said to have none, or only one."""

from collections.abc import Iterator
from dataclasses import dataclass

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.checks.ties import Tie, read_ties, ties_to_unnamed
from storyeval.continuity.offline.excuses import EXCUSED, changed_between, says_so
from storyeval.continuity.offline.reader.coreference import equated
from storyeval.continuity.offline.reader.descriptions import bearer_of, chained_name
from storyeval.continuity.offline.reader.durations import YEAR
from storyeval.continuity.offline.reader.grammar import (
    conjuncts,
    determiner,
    first_conjunct,
    modifiers,
    predicated_of,
    subject_of,
)
from storyeval.continuity.offline.reading import SHORT_STORY, Reading
from storyeval.text.syntax import Token

_SIBLINGS = ("sister", "brother")


@dataclass(frozen=True, slots=True)
class _Denial:
    """`word` says that whoever `mention` is has none of `kinds`."""

    word: Token
    mention: Token | None
    kinds: frozenset[str]


def find(reading: Reading) -> Iterator[Finding]:
    ties = [*read_ties(reading), *ties_to_unnamed(reading)]
    for denial in _denials(reading):
        for mention in conjuncts(denial.mention) if denial.mention else ():
            yield from _contradicted(reading, denial, mention, ties)
    yield from _a_second(reading, ties)


def _denials(reading: Reading) -> Iterator[_Denial]:
    for word in reading.uses(lexicon.related("people.ruled_out")):
        kinds = lexicon.related("people.ruled_out")[word.lemma]
        stance = reading.stance(word)
        if word.lemma == "child" and word.before.lower == "only":
            if stance.is_real:
                yield _Denial(word, _described(reading, word), frozenset(_SIBLINGS))
        elif word.lemma in lexicon.words("people.without_kin"):
            if stance.is_real:
                yield _Denial(word, _described(reading, word), kinds)
        elif word.lemma == "marry":
            if word.before.lower == "never" and not stance.supposed and _ends_clause(word):
                yield _Denial(word, subject_of(word), kinds)
        elif (had := first_conjunct(word)).dep == "dobj" and had.head.lemma == "have":
            is_denied = stance.negated or reading.stance(had).negated
            if is_denied and not stance.supposed and _ends_clause(word) and not modifiers(word):
                yield _Denial(word, _same_as(subject_of(had.head)), kinds)


def _ends_clause(word: Token) -> bool:
    """Nothing narrows it, as in "no sons in the army"."""
    is_own = (word.after.lower, word.neighbour(3).lower) == ("of", "own")
    return is_own or word.after.dep in ("punct", "cc") or word.after.index < 0


def _described(reading: Reading, word: Token) -> Token | None:
    if subject := predicated_of(word):
        return subject
    beside = (*equated(word), chained_name(word, reading.person))
    named = next((each for each in beside if reading.person(each)), None)
    if named or word.child("poss"):
        return named
    is_fronted = word.head.dep == "ROOT" and word.index < word.head.index and word.dep != "nsubj"
    return subject_of(word.head) if is_fronted else bearer_of(word, reading.person)


def _same_as(subject: Token | None) -> Token | None:
    """In "a man who had no sons, Orr left it all to us", the man is Orr."""
    if subject is None or not subject.is_noun or determiner(subject) != "indefinite":
        return subject
    following = (word for word in subject.sentence.tokens if word.index > subject.index)
    main = (word for word in following if word.dep == "nsubj" and word.head.dep == "ROOT")
    return next(iter((*main, *equated(subject))), subject)


def _contradicted(
    reading: Reading, denial: _Denial, mention: Token, ties: list[Tie]
) -> Iterator[Finding]:
    word, person = denial.word, reading.person(mention)
    fitting = [
        tie
        for tie in ties
        if tie.owner is person
        and tie.kin in denial.kinds
        and tie.token.sentence is not word.sentence
    ]
    if person is None or not fitting:
        return
    tie = max(fitting, key=lambda each: each.sureness)
    # Two pronouns that are read as one person are mostly right together, or wrong together.
    confidence = 0.85 * min(tie.sureness, reading.sureness(mention))
    if reading.has_large_cast and (word.quoted or tie.token.quoted):
        confidence *= 0.6  # any of many may be the speaker
    if _family_may_have_grown(reading, word, tie):
        confidence *= 0.5
    if says_so(word, "any", "kin", reach=6) or says_so(tie.token, "kin", reach=4):
        confidence *= EXCUSED
    message = f"{person.name} has a {tie.kin}, and is also said to have none."
    at, about = (tie.token, word), (person.key, tie.kin)
    yield reading.finding("kinship", person.name, message, confidence, at, about)


def _family_may_have_grown(reading: Reading, denied: Token, tie: Tie) -> bool:
    gap = tie.token.index - denied.index
    return gap > 0 and (
        (gap > SHORT_STORY and tie.kin not in _SIBLINGS)
        or (tie.kin not in _SIBLINGS and reading.time_between(denied, tie.token) > YEAR / 2)
        or changed_between(reading, denied, tie.token, "family", person=tie.owner)
    )


def _a_second(reading: Reading, ties: list[Tie]) -> Iterator[Finding]:
    """ "Her only son", and "her other son" or "her youngest son"."""
    for only in (tie for tie in ties if tie.owner and tie.token.before.lower == "only"):
        for tie in ties:
            is_second = tie.token.before.lower in lexicon.words("people.one_of_several")
            if (tie.owner, tie.kin) != (only.owner, only.kin) or not is_second:
                continue
            confidence = 0.8 * min(only.sureness, tie.sureness)
            if _family_may_have_grown(reading, only.token, tie):
                confidence *= 0.5
            owner = str(tie.owner)
            message = f"{owner} has an only {tie.kin}, and is also said to have more."
            at, about = (only.token, tie.token), (owner, "only", tie.kin)
            yield reading.finding("kinship", owner, message, confidence, at, about)
