"""The dead who act."""

from collections import defaultdict
from collections.abc import Iterator

from storyeval.atlas.findings import Finding
from storyeval.atlas.offline import lexicon
from storyeval.atlas.offline.excuses import EXCUSED, changed_between, is_of_another_time
from storyeval.atlas.offline.reader.cast import Person
from storyeval.atlas.offline.reader.deaths import Death, deaths_told_by
from storyeval.atlas.offline.reader.grammar import first_conjunct
from storyeval.atlas.offline.reading import Reading
from storyeval.text.syntax import Token

_LAST_MOMENTS = 3
_LATELY = ("yesterday", "today", "tonight", "last night", "this morning")
_NOT_IN_THE_FLESH = ("cues.change.life", "cues.remembering", "cues.pictures", "cues.dreaming")


def find(reading: Reading) -> Iterator[Finding]:
    deaths = defaultdict(list)
    for word in reading.uses(lexicon.words("death")):
        for death in deaths_told_by(word):
            person = reading.person(death.mention)
            if person is None or person.is_narrator or not (person.names or person.belongs_to):
                continue
            is_given = word.dep == "amod" or word.lemma in ("corpse", "body")
            stance = reading.stance(word, given=is_given)
            reading.record(reading.entity_of(person), "life", "dead", word, stance)
            if stance.is_real:
                deaths[person].append(death)
    for person, told in deaths.items():
        yield from _acts_after(reading, person, told)


def _sureness(reading: Reading, death: Death) -> float:
    return death.weight * reading.sureness(death.mention) * (0.85 if death.word.quoted else 1)


def _acts_after(reading: Reading, person: Person, told: list[Death]) -> Iterator[Finding]:
    death = max(told, key=lambda each: _sureness(reading, each))
    gone = death.word.sentence.index + _LAST_MOMENTS
    acts = [m for m in person.mentions if m.sentence.index > gone and _is_act(reading, m)]
    if not acts:
        return
    act = acts[0]
    confidence = 0.88 * _sureness(reading, death) * reading.sureness(act)
    if reading.has_large_cast and not act.before.text.istitle():
        confidence *= 0.6  # a namesake
    if len(told) > 1:
        confidence **= 0.7
    if len(acts) > 2:
        confidence *= 0.5  # a flashback, a haunting, or no death at all
    unreal = lexicon.words(*_NOT_IN_THE_FLESH)
    is_apparition = any(word.lemma in unreal for word in reading.around(act, 3, 1))
    if is_apparition or changed_between(reading, death.word, act, "life", person=person):
        confidence *= EXCUSED
    message = f"{person.name} is dead, and later acts as if alive."
    at = (death.word, act)
    yield reading.finding("life_status", person.name, message, confidence, at, (person.key,))


def _is_act(reading: Reading, mention: Token) -> bool:
    subject = first_conjunct(mention)
    verb = subject.head
    if mention.tag == "PRP" or subject.dep != "nsubj" or verb.tag not in ("VBD", "VBZ"):
        return False
    if verb.lemma not in lexicon.words("verbs.living", "verbs.human", "verbs.speech"):
        return False
    is_habit = any(word.lower in ("always", "often") for word in verb.children)
    if is_habit or verb.dep in ("advcl", "relcl"):
        return False
    if mention.quoted:
        # People speak of the dead in the past tense.
        return verb.tag == "VBZ" or any(when in repr(verb.sentence) for when in _LATELY)
    return reading.stance(verb).is_plain and not is_of_another_time(reading, verb)
