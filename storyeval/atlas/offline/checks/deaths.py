"""The dead who act."""

from collections.abc import Iterator

from storyeval.atlas.findings import Finding
from storyeval.atlas.offline import lexicon
from storyeval.atlas.offline.excuses import EXCUSED, changed_between, is_of_another_time
from storyeval.atlas.offline.reader.cast import Person
from storyeval.atlas.offline.reader.grammar import (
    conjuncts,
    first_conjunct,
    modifiers,
    nearby,
    objects_of,
    subject_of,
)
from storyeval.atlas.offline.reading import Reading
from storyeval.text.syntax import Token

_DYING = ("die", "perish", "drown")
_KILLING = ("kill", "murder", "execute", "slay", "bury", "assassinate", "behead", "cremate")
_REMAINS = (
    "corpse",
    "funeral",
    "grave",
    "death",
    "coffin",
    "headstone",
    "gravestone",
    "obituary",
    "suicide",
    "autopsy",
)
_OF_THE_DEAD = (
    "lifeless",
    "dead",
    "shroud",
    "tarp",
    "bury",
    "morgue",
    "cold",
    "stretcher",
    "corpse",
    "coffin",
)
_LAST_MOMENTS = 3
_LARGE_CAST = 100


def find(reading: Reading) -> Iterator[Finding]:
    deaths: dict[Person, list[tuple[Token, float]]] = {}
    for word in reading.uses(
        (*_DYING, *_KILLING, *_REMAINS, "dead", "body", "late", "pass", "life")
    ):
        for mention, weight in _who_died(word):
            person = reading.person(mention)
            if person is None or person.is_narrator or not (person.names or "'s " in person.label):
                continue
            stance = reading.stance(
                word, given=word.dep == "amod" or word.lemma in ("corpse", "body")
            )
            reading.record(reading.entity_of(person), "life", "dead", word, stance)
            if stance.is_real:
                weight *= reading.sureness(mention) * (0.85 if word.quoted else 1)
                deaths.setdefault(person, []).append((word, weight))
    for person, told in deaths.items():
        yield from _acts_after(reading, person, told)


def _who_died(word: Token) -> Iterator[tuple[Token, float]]:
    mention, weight = _died(word) if word.is_verb else _is_dead(word)
    if mention is not None:
        yield from ((each, weight) for each in conjuncts(mention))


def _died(verb: Token) -> tuple[Token | None, float]:
    if verb.tag not in ("VBD", "VBN") or (verb.child("prt") and verb.lemma != "pass"):
        return None, 0
    if verb.lemma in _DYING or (verb.lemma, verb.after.lower) == ("pass", "away"):
        is_almost = verb.before.lower in ("almost", "nearly", "half") or (
            verb.after.lower in ("inside", "laughing", "a", "in") and verb.lemma == "drown"
        )
        return None if is_almost else subject_of(verb), 0.7 if verb.lemma == "drown" else 1.0
    if verb.lemma in _KILLING and verb.before.lower not in ("almost", "nearly"):
        victim = verb.child("nsubjpass", "dobj")
        if verb.lemma == "bury" and (
            victim is None or victim.lower.endswith("self") or verb.child("prep")
        ):
            return None, 0
        return victim, 0.9
    return None, 0


def _is_dead(word: Token) -> tuple[Token | None, float]:
    if word.lemma == "dead":
        if word.dep == "amod":
            return word.head, 0.9
        is_stated = word.dep in ("acomp", "oprd", "advmod") and word.head.lemma in (
            "be",
            "lie",
            "fall",
            "drop",
        )
        return subject_of(word.head) if is_stated and word.after.tag not in (
            "JJ",
            "VBN",
            "TO",
            "NN",
        ) else None, 0.95
    if word.lemma == "late":
        return word.head if word.dep == "amod" and word.head.child("poss", "det") else None, 0.9
    if word.lemma == "life":
        is_suicide = word.head.lemma == "take" and word.head.tag != "VB" and word.child("poss")
        return word.child("poss") if is_suicide else None, 0.9
    if word.lemma == "body" and not any(each.lemma in _OF_THE_DEAD for each in nearby(word, 6, 8)):
        return None, 0
    if word.lemma not in (*_REMAINS, "body") or word.dep == "compound":
        return None, 0
    is_past = (
        word.lemma != "death"
        or word.head.lower in ("after", "since")
        or (not word.quoted and word.head.lower not in ("to", "until", "before", "of", "for"))
    )
    is_own = any(
        each.lower == "own" or each.is_noun for each in modifiers(word)
    )  # "her face grave"
    return (
        word.child("poss") or next(objects_of(word, "of"), None)
    ) if is_past and not is_own else None, 0.8


def _acts_after(
    reading: Reading, person: Person, told: list[tuple[Token, float]]
) -> Iterator[Finding]:
    death, weight = max(told, key=lambda pair: pair[1])
    acts = [
        mention
        for mention in person.mentions
        if mention.sentence.index > death.sentence.index + _LAST_MOMENTS
        and _is_act(reading, mention)
    ]
    if not acts:
        return
    act = acts[0]
    confidence = 0.85 * weight * reading.sureness(act)
    if len(reading.people) > _LARGE_CAST and not act.before.text.istitle():
        confidence *= 0.6  # a namesake
    if len(told) > 1:
        confidence **= 0.7
    if len(acts) > 2:
        confidence *= 0.5  # a flashback, a haunting, or no death at all
    if any(
        word.lemma
        in lexicon.words("cues.change.life", "cues.remembering", "cues.pictures", "cues.dreaming")
        for word in reading.around(act, 3, 1)
    ) or changed_between(reading, death, act, "life", person=person):
        confidence *= EXCUSED
    message = f"{person.name} is dead, and later acts as if alive."
    yield reading.finding(
        "life_status", person.name, message, confidence, (death, act), (person.key,)
    )


def _is_act(reading: Reading, mention: Token) -> bool:
    subject = first_conjunct(mention)
    if mention.tag == "PRP" or subject.dep != "nsubj":
        return False
    verb = subject.head
    if verb.lemma not in lexicon.words("verbs.living", "verbs.speech") or verb.tag not in (
        "VBD",
        "VBZ",
    ):
        return False
    if verb.dep in ("advcl", "relcl") or any(
        word.lower in ("always", "often") for word in verb.children
    ):
        return False
    if mention.quoted:
        return verb.tag == "VBZ" or any(
            w.lower in ("yesterday", "today", "tonight")
            or (w.lower, w.after.lower) in (("last", "night"), ("this", "morning"))
            for w in verb.sentence.tokens
        )
    return reading.stance(verb).is_plain and not is_of_another_time(reading, verb)
