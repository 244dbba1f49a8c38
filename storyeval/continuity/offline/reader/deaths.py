"""The ways in which English says that someone has died."""

from collections.abc import Iterator
from dataclasses import dataclass

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.grammar import (
    conjuncts,
    modifiers,
    nearby,
    objects_of,
    subject_of,
)
from storyeval.text.syntax import Token

_ALMOST = ("almost", "nearly", "half")
_STILL_TO_COME = ("to", "until", "before", "of", "for")


@dataclass(frozen=True, slots=True)
class Death:
    """`word` tells of it and `mention` says whose. `weight` is how often such words mean it."""

    word: Token
    mention: Token
    weight: float


def deaths_told_by(word: Token) -> Iterator[Death]:
    """`word` is any of the lexicon's `death` words."""
    if word.is_verb:
        mention = _by_verb(word)
    elif word.lemma in ("dead", "late"):
        mention = _by_adjective(word)
    else:
        mention = _by_noun(word)
    is_loose = word.lemma == "drown" or (word.is_noun and word.lemma != "life")
    for each in conjuncts(mention) if mention else ():
        yield Death(word, each, 0.8 if is_loose else 0.95)


def _by_verb(verb: Token) -> Token | None:
    if verb.tag not in ("VBD", "VBN") or verb.before.lower in _ALMOST:
        return None
    if verb.lemma == "pass":
        return subject_of(verb) if verb.after.lower == "away" else None
    if verb.child("prt") or verb.after.lower in ("inside", "laughing"):
        return None  # died down, drowned out
    if verb.lemma in lexicon.words("death.dying"):
        return subject_of(verb)
    if verb.lemma == "bury" and (verb.after.lower.endswith("self") or _is_engrossed(verb)):
        return None
    is_killing = verb.lemma in lexicon.words("death.killing")
    return verb.child("nsubjpass", "dobj") if is_killing else None


def _is_engrossed(buried: Token) -> bool:
    """Buried in work or under blankets, as against on Monday or in the churchyard."""
    literal = lexicon.words("death.grounds", "time.weekdays", "time.months", "time.seasons")
    return any(place.lemma not in literal for place in objects_of(buried, "in", "under", "beneath"))


def _by_adjective(word: Token) -> Token | None:
    if word.dep == "amod":
        return word.head if word.lemma == "dead" or word.head.child("poss", "det") else None
    is_stated = word.lemma == "dead" and word.head.lemma in ("be", "lie", "fall", "drop", "find")
    is_idiom = word.after.tag in ("JJ", "VBN", "TO", "NN")  # dead tired, dead to me
    if not is_stated or is_idiom:
        return None
    is_found = word.head.lemma == "find"
    return word.head.child("nsubjpass", "dobj") if is_found else subject_of(word.head)


def _by_noun(noun: Token) -> Token | None:
    if noun.lemma == "life":
        is_suicide = noun.head.lemma == "take" and noun.head.tag != "VB"
        return noun.child("poss") if is_suicide else None
    if noun.lemma not in lexicon.words("death.remains") or noun.dep == "compound":
        return None
    if any(word.lower == "own" or word.is_noun for word in modifiers(noun)):
        return None  # her face grave
    signs = lexicon.words("death.signs")
    if noun.lemma == "body" and not any(word.lemma in signs for word in nearby(noun, 6, 8)):
        return None
    is_past = noun.head.lower in ("after", "since")
    if noun.lemma == "death" and not is_past and (noun.quoted or noun.head.lower in _STILL_TO_COME):
        return None
    return noun.child("poss") or next(objects_of(noun, "of"), None)
