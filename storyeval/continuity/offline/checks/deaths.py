"""The dead who act."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.excuses import (
    EXCUSED,
    changed_between,
    is_in_the_moment,
    is_of_another_time,
)
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.deaths import Death, deaths_told_by
from storyeval.continuity.offline.reader.grammar import first_conjunct, possessor, predicated_of
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_OF_DEATH = ("death.dying", "death.killing", "death.remains", "death.others")
_BEREAVED = {"orphan": ("mother", "father"), "widow": ("husband",), "widower": ("wife",)}
_CERTAIN = 0.95
_LATELY = ("yesterday", "today", "tonight", "last night", "this morning")
_NOT_IN_THE_FLESH = ("cues.change.life", "cues.remembering", "cues.pictures", "cues.dreaming")


def find(reading: Reading) -> Iterator[Finding]:
    deaths = defaultdict(list)
    for person, death in _deaths(reading):
        word = death.word
        is_given = word.dep == "amod" or word.lemma in ("corpse", "body")
        stance = reading.stance(word, given=is_given)
        reading.record(reading.entity_of(person), "life", "dead", word, stance)
        if stance.is_real:
            deaths[person].append(death)
    for person, told in deaths.items():
        yield from _acts_after(reading, person, told)


def _deaths(reading: Reading) -> Iterator[tuple[Person, Death]]:
    for word in reading.uses(lexicon.words(*_OF_DEATH)):
        for death in deaths_told_by(word):
            person = reading.person(death.mention)
            if person and not person.is_narrator and (person.names or person.belongs_to):
                yield person, death
            elif death.mention.lower == "parents" and (child := possessor(death.mention)):
                yield from _relatives(reading, replace(death, mention=child), _BEREAVED["orphan"])
    for word in reading.uses(_BEREAVED):
        if bereaved := predicated_of(word):
            yield from _relatives(reading, Death(word, bereaved, 0.8), _BEREAVED[word.lemma])


def _relatives(
    reading: Reading, death: Death, kinds: tuple[str, ...]
) -> Iterator[tuple[Person, Death]]:
    """`death.mention` is of the one who has lost them."""
    bereaved = reading.person(death.mention)
    words = reading.uses(lexicon.words(*(f"people.kin.{kin}" for kin in kinds)))
    theirs = (reading.person(word) for word in words if reading.person(possessor(word)) is bereaved)
    return ((person, death) for person in dict.fromkeys(theirs) if bereaved and person)


def _sureness(reading: Reading, death: Death) -> float:
    return death.weight * reading.sureness(death.mention) * (0.85 if death.word.quoted else 1)


def _acts_after(reading: Reading, person: Person, told: list[Death]) -> Iterator[Finding]:
    death = max(told, key=lambda each: _sureness(reading, each))
    acts = [
        mention
        for mention in person.mentions
        if _is_act(reading, mention) and not is_in_the_moment(reading, death.word, mention)
    ]
    if not acts:
        return
    act = acts[0]
    confidence = 0.88 * _sureness(reading, death) * reading.sureness(act)
    if reading.has_large_cast and not act.before.text.istitle():
        confidence *= 0.6  # a namesake
    if len(told) > 1:
        confidence **= 0.7
    is_final = _sureness(reading, death) >= _CERTAIN and not reading.uses(
        lexicon.words("cues.change.life")
    )
    if len(acts) > 2 and not is_final:
        confidence *= 0.5  # a flashback, a haunting, or no death at all
    unreal = lexicon.words(*_NOT_IN_THE_FLESH)
    is_apparition = any(word.lemma in unreal for word in reading.around(act, 3, 1))
    if is_apparition or changed_between(reading, death.word, act, "life", person=person):
        confidence *= EXCUSED
    if death.word.lemma in _BEREAVED and changed_between(reading, death.word, act, "family"):
        confidence *= EXCUSED  # married again, or adopted
    message = f"{person.name} is dead, and later acts as if alive."
    at = (death.word, act)
    yield reading.finding("life_status", person.name, message, confidence, at, (person.key,))


def _is_act(reading: Reading, mention: Token) -> bool:
    subject = first_conjunct(mention)
    verb = subject.head
    is_ongoing = verb.tag == "VBG" and verb.before.lower in ("was", "is")
    is_finite = is_ongoing or verb.tag in ("VBD", "VBZ")
    if mention.tag == "PRP" or subject.dep != "nsubj" or not is_finite:
        return False
    is_living = verb.lemma in lexicon.words("verbs.living", "verbs.human", "verbs.speech")
    is_told = verb.dep == "ROOT" and verb.lemma not in lexicon.words("death.told_of")
    if not (is_living or (is_told and not mention.quoted and not reading.has_large_cast)):
        return False
    is_habit = any(word.lower in ("always", "often") for word in verb.children)
    if is_habit or verb.dep in ("advcl", "relcl"):
        return False
    if mention.quoted:
        # People speak of the dead in the past tense.
        return verb.tag == "VBZ" or any(when in repr(verb.sentence) for when in _LATELY)
    return reading.stance(verb).is_plain and not is_of_another_time(reading, verb)
