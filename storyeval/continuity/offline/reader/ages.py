"""The ways in which English gives someone's age."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.coreference import equated
from storyeval.continuity.offline.reader.descriptions import chained_name
from storyeval.continuity.offline.reader.grammar import (
    DASHES,
    is_perfect,
    nearby,
    subject_of,
    verb_of,
)
from storyeval.continuity.offline.reader.name_types import is_person_noun
from storyeval.continuity.offline.reader.numbers import Number, past_hyphen
from storyeval.text.syntax import Token

Who = Callable[[Token | None], Person | None]

_PAUSES = (",", ".", ";", ":", "!", "?", '"', "(", ")", "", *DASHES)
_PART_OF_DECADE = {"early": (0, 4), "mid": (3, 7), "late": (6, 9)}


@dataclass(frozen=True, slots=True)
class Age:
    """From `low` to `high` years, of whoever `mention` is. `is_past` is for "when she was ten"."""

    low: float
    high: float
    token: Token
    mention: Token
    is_past: bool
    weight: float = 1.0

    def __str__(self) -> str:
        return f"{self.low:g}" if self.low == self.high else f"{self.low:g} to {self.high:g}"


def find_ages(numbers: Sequence[Number], decades: Sequence[Token], who: Who) -> Iterator[Age]:
    for number in numbers:
        if number.is_in_range or number.value != int(number.value):
            continue
        mention, weight = _with_years(number, who) or _bare(number, who) or (None, 0.0)
        if mention is not None and who(mention):
            low, high = map(round, number.bounds)
            yield Age(low, high, number.first, mention, _is_past(number.first), weight)
    for decade in decades:
        possessor = decade.child("poss")
        if possessor and who(possessor):
            start = int(lexicon.groups("numbers.decades")[decade.lower])
            part = next((w.lower for w in nearby(decade, 2, 0) if w.lower in _PART_OF_DECADE), "")
            low, high = _PART_OF_DECADE.get(part, (0, 9))
            verb = decade.head.head
            is_past = (verb.is_verb and verb.lemma != "be") or _is_past(decade)
            yield Age(start + low, start + high, decade, possessor, is_past)


def _with_years(number: Number, who: Who) -> tuple[Token | None, float] | None:
    """ "Ten years old", "a ten-year-old", "her ten years", "her tenth birthday"."""
    unit = number.next_word
    if number.is_ordinal:
        return (unit.child("poss"), 0.8) if unit.lower == "birthday" else None
    if unit.lemma != "year":
        return None
    old = past_hyphen(unit)
    if old.lower == "old" or (old.lower, old.after.lower) == ("of", "age"):
        return _whose(old if old.lower == "old" else unit, number, who), 1.0
    is_whole_life = old.text in _PAUSES or old.after.lower in ("life", "earth")
    if number.first.before.tag == "PRP$" and is_whole_life:
        return number.first.before, 0.9
    return None


def _whose(old: Token, number: Number, who: Who) -> Token | None:
    if old.before.text == "-":
        following = takewhile(lambda word: word.is_noun or word.tag == "JJ", nearby(old, 0, 4)[1:])
        for noun in (*following, old):
            known = [each for each in (*equated(noun), noun) if who(each)]
            if known:
                return known[0]
        return None
    return _subject(number, who) or _set_beside(number, who) or _fronted(number, who)


def _bare(number: Number, who: Who) -> tuple[Token | None, float] | None:
    """ "She was ten", "Ann, ten,", "at ten, she", "aged ten", "a girl of ten"."""
    after, before = number.last.after, _before(number)
    if number.is_ordinal or not 2 <= number.value <= 110:
        return None
    if (
        after.text not in _PAUSES
        and (before.lemma, after.tag) != ("turn", "IN")
        and after.lower not in lexicon.words("rules.ages.followers")
        and after.tag not in ("PRP", "NNP")
    ):
        return None
    if before.lower in ("aged", "age") or (before.lower, before.before.lower) == ("of", "age"):
        return _set_beside(number, who) or _fronted(number, who), 1.0
    if before.lemma in ("be", "turn"):
        return _subject(number, who), 0.95
    if before.lower == "at" and number.value > 12:
        return _at_that_age(number, who), 0.85
    if before.lower == "than" and before.before.lower in ("older", "more"):
        return _set_beside(number, who) or _subject(number, who), 0.9
    if number.first.before.lower == "of" and is_person_noun(number.first.neighbour(-2)):
        noun = number.first.neighbour(-2)
        return next(filter(who, equated(noun)), noun), 0.85
    if before.text in (",", "(", *DASHES) and after.text in (*_PAUSES, "and") and number.value > 4:
        return _set_beside(number, who) or _subject(number, who), 0.8
    return None


def _at_that_age(number: Number, who: Who) -> Token | None:
    lead = _before(number).before
    is_fronted = lead.dep in ("punct", "cc", "advmod", "") or lead.tag in ("VBN", "JJ")
    return (None if is_fronted else _set_beside(number, who)) or _fronted(number, who)


def _before(number: Number) -> Token:
    token = number.first.before
    while token.lower in lexicon.words("rules.ages.softeners") and token.before.lower != "age":
        token = token.before
    return token


def _subject(number: Number, who: Who) -> Token | None:
    verb = _before(number) if _before(number).is_verb else verb_of(number.last)
    subject = subject_of(verb) if verb and verb.lemma in ("be", "turn") else None
    return subject if who(subject) else None


def _set_beside(number: Number, who: Who) -> Token | None:
    """The person before the comma or the dash."""
    if _before(number).text in (",", *DASHES) and (name := chained_name(number.first, who)):
        return name
    for token in reversed(nearby(number.first, 6, 0)[:-1]):
        if token.is_verb and token.lower != "aged":
            return None
        if token.is_noun and token.lower != "age":
            known = [each for each in (*equated(token), token) if who(each)]
            return known[0] if known else None
    return None


def _fronted(number: Number, who: Who) -> Token | None:
    verb = verb_of(number.last)
    subject = subject_of(verb) if verb else None
    if who(subject):
        return subject
    return next((t for t in nearby(number.last, 0, 6)[1:] if who(t)), None)


def _is_past(token: Token) -> bool:
    lowers = [word.lower for word in nearby(token, 6, 4)]
    if {"when", "since", "until", "then", "by"} & set(lowers) or token.after.lower == "again":
        return True
    if token.neighbour(-3).lemma in lexicon.words("time.seasons", "time.units"):
        return True  # the summer I was ten
    verb = verb_of(token)
    if verb is None:
        return False
    if is_perfect(verb):
        is_just_now = verb.lemma == "turn" or token.head.dep == "amod"
        return not is_just_now
    is_at = "at" in (word.lower for word in nearby(token, 4, 0))
    is_state = verb.lemma in ("be", "have", "look", "stand", "know", "feel", "remain")
    is_dated = (
        is_at and not is_state and token.neighbour(-3).text != "," and verb.tag in ("VBD", "VB")
    )
    return (token.quoted and verb.tag == "VBD") or is_dated
