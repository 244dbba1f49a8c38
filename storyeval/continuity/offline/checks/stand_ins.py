"""The odds that a stranger's name is a slip for a known character's.

Each sign multiplies them: a shared title or description, a likeness of spelling, and a part in the
scene that only someone present could take.
"""

from bisect import bisect
from dataclasses import dataclass

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.checks.naming import distance_to, likeness
from storyeval.continuity.offline.reader.cast import Person, gender_by_title
from storyeval.continuity.offline.reader.coreference import equated
from storyeval.continuity.offline.reader.grammar import SUBJECTS, is_vocative, possessor
from storyeval.continuity.offline.reader.names import Name
from storyeval.continuity.offline.reader.speakers import Turn
from storyeval.continuity.offline.reading import Reading

PRESENT = 250
NEIGHBOURHOOD = 6000
"""Both in tokens."""

_PRIOR_ODDS = 0.04
_HABIT = 6


@dataclass(frozen=True, slots=True)
class Known:
    person: Person
    forms: set[str]
    surnames: set[str]
    """What a titled name could slip from."""
    used_alone: set[str]
    descriptions: set[str]
    is_only_addressed: bool
    """ "Mr. Orr" may be how people address someone whom the narration calls otherwise."""
    may_narrate: bool

    @classmethod
    def of(cls, reading: Reading, person: Person) -> "Known":
        names, narrator = person.names, reading.referents.narrator
        calls = [is_vocative(name.first, name.last) for name in names]
        return cls(
            person,
            {word for name in names for word in name.words},
            {
                name.words[-1]
                for name in names
                if name.titles or name.words[-1].lower() not in lexicon.words("names.given")
            },
            {name.words[0] for name in names if not name.titles or len(name.words) > 1},
            {noun for name in names for noun in descriptions(name)},
            any(calls) and all(name.first.quoted for name in names),
            person.is_narrator or (narrator is not None and not narrator.names and all(calls)),
        )


def descriptions(name: Name) -> set[str]:
    """What the name is given with: "friend", in "my friend Ann"."""
    nouns = [*equated(name.head), *([name.first.before] if name.first.before.tag == "NN" else [])]
    return {
        noun.lemma
        for noun in nouns
        if noun.is_noun
        and noun.text.islower()
        and (possessor(noun) or noun.lemma not in ("man", "woman"))
    }


def gender_of(reading: Reading, name: Name) -> str:
    if person := reading.person(name.head):
        return person.gender
    return gender_by_title(name)


def odds_of_slip(reading: Reading, name: Name, known: Known) -> float:
    odds = _PRIOR_ODDS * _by_title(name, known.person) * _by_spelling(name, known)
    odds *= _by_presence(name, known) * _by_role(reading, name, known)
    odds *= _by_usage(name, known.person) * _by_company(reading, name, known.person)
    gender = gender_of(reading, name)
    if gender and known.person.gender not in ("", "they", gender):
        odds *= 0.05
    if known.descriptions and descriptions(name) & known.descriptions:
        odds *= 10
    return odds if name.first.quoted else odds * _by_turns(reading, name, known.person)


def _by_title(name: Name, person: Person) -> float:
    if not name.titles:
        return 1.0
    if not person.titles.intersection(name.titles):
        return 0.08 if person.titles else 0.25
    if set(name.titles) <= lexicon.words("people.kin"):
        return 4.0  # who has one aunt often has two
    is_common = set(name.titles) <= lexicon.words("people.title_kinds.courtesy", "people.titles.dr")
    return 9.0 if is_common else 14.0


def _by_usage(name: Name, person: Person) -> float:
    """A narration that always says "Ann" does not slip from "Mrs. Orr"."""
    if name.first.quoted or not name.titles:
        return 1.0
    told = [use for use in person.names if not use.first.quoted]
    titled = sum(bool(use.titles) and len(use.words) == 1 for use in told)
    return 0.2 if len(told) > _HABIT * (titled + 1) else 1.0


def _by_company(reading: Reading, name: Name, person: Person) -> float:
    """Someone who is spoken of is neither the speaker nor whoever answers."""
    if not name.first.quoted or is_vocative(name.first, name.last):
        return 1.0
    return 0.35 if any(turn.speaker is person for turn in _turns_near(reading, name, 1)) else 1.0


def _by_spelling(name: Name, known: Known) -> float:
    forms = known.surnames if name.titles else known.used_alone
    alike = max((likeness(name.text, form) for form in forms), default=None)
    if alike is None:
        return 0.3
    if alike <= 0.6 and any(form[-4:] == name.text[-4:] for form in forms):
        return 6.0  # they rhyme
    return 70.0 if alike > 0.8 else 28.0 if alike > 0.7 else 8.0 if alike > 0.6 else 1.0


def _by_presence(name: Name, known: Known) -> float:
    uses, distance = len(known.person.names), distance_to(known.person, name.first)
    if known.may_narrate:
        return 3.0
    odds = 3.0 if distance < PRESENT else 1.2 if distance < NEIGHBOURHOOD else 0.5
    odds *= 1.0 if uses > 2 else 0.7 if uses == 2 or (name.titles and distance < PRESENT) else 0.4
    if any(use.first.sentence is name.first.sentence for use in _uses_near(known.person, name)):
        odds *= 0.15
    return odds * (1 + 0.1 * PRESENT / (PRESENT + distance))


def _by_role(reading: Reading, name: Name, known: Known) -> float:
    """A stranger who speaks, acts or is spoken to must be in the room."""
    head = name.head
    if is_vocative(name.first, name.last):
        return 14.0 if known.may_narrate or _is_conversing(reading, name, known) else 2.0
    if head.quoted or known.may_narrate:
        return 1.0
    if head.dep == "poss":
        return 9.0 if head.head.lemma in lexicon.words("people.body.parts") else 2.0
    if head.dep in SUBJECTS and head.head.tag != "VBN":
        is_human = head.head.lemma in lexicon.words("verbs.speech", "verbs.human", "verbs.living")
        return 7.5 if is_human else 3.0
    return 1.5


def _is_conversing(reading: Reading, name: Name, known: Known) -> bool:
    turn = reading.referents.turn_at.get(name.head.index)
    if turn is None or turn.speaker is known.person:
        return False
    close = _turns_near(reading, name, 2)
    return known.is_only_addressed or any(each.speaker is known.person for each in close)


def _by_turns(reading: Reading, name: Name, person: Person) -> float:
    """People take turns, paragraph by paragraph, and whoever was replaced is on both sides."""
    steps = {
        use.first.sentence.paragraph - name.first.sentence.paragraph
        for use in _uses_near(person, name)
        if not use.first.quoted and use.head.dep in (*SUBJECTS, "poss")
    }
    odds = 1.4 if steps and min(steps) < 0 < max(steps) else 1.0 if steps else 0.6
    if _turns_near(reading, name, 1):
        odds *= 0.5 ** len(steps & {-1, 1}) * 1.5 ** len(steps & {-2, 2})
    return odds


def _uses_near(person: Person, name: Name) -> list[Name]:
    start, end = (
        bisect(person.names, name.first.index + reach, key=lambda use: use.first.index)
        for reach in (-PRESENT, PRESENT)
    )
    return person.names[start:end]


def _turns_near(reading: Reading, name: Name, reach: int) -> list[Turn]:
    turns, here = reading.referents.turns, name.first.sentence.paragraph
    start, end = (
        bisect(turns, paragraph, key=lambda turn: turn.paragraph)
        for paragraph in (here - reach - 1, here + reach)
    )
    return turns[start:end]
