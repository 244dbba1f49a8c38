"""A name that the story never introduced, standing where a known character should.

Each sign multiplies the odds that the name is a slip: a shared title or description, a likeness
of spelling, a part in the scene that only someone present could take.
"""

from collections.abc import Iterator

from storyeval.atlas.findings import Finding
from storyeval.atlas.offline import lexicon
from storyeval.atlas.offline.checks.naming import distance_to, is_introduced, is_renamed, likeness
from storyeval.atlas.offline.excuses import EXCUSED
from storyeval.atlas.offline.reader.cast import Person, gender_by_title, is_short_for
from storyeval.atlas.offline.reader.coreference import equated
from storyeval.atlas.offline.reader.grammar import (
    SUBJECTS,
    conjuncts,
    determiner,
    first_conjunct,
    is_vocative,
    possessor,
)
from storyeval.atlas.offline.reader.names import Name
from storyeval.atlas.offline.reading import Reading
from storyeval.atlas.schema import NodeType
from storyeval.text.lemmas import is_in_dictionary

_PRIOR_ODDS = 0.04
_PRESENT = 250
_NEIGHBOURHOOD = 6000
_USUAL_WALK_ONS = 4
_USUAL_CAST = 20


def find(reading: Reading) -> Iterator[Finding]:
    strangers = [name for name in reading.referents.names if _is_stranger(reading, name)]
    places = [name.first.index for name in strangers if reading.person(name.head)]
    named = [person for person in reading.people if person.names]
    for name in strangers:
        known = [
            person
            for person in named
            if person.names[0].first.index < name.first.index
            and distance_to(person, name.first) < 3 * _NEIGHBOURHOOD
        ]
        if not known or any(_is_a_form_of(name, person) for person in known):
            continue
        holders = [
            p
            for p in known
            if set(name.titles) & p.titles and distance_to(p, name.first) < _NEIGHBOURHOOD * 2
        ]
        weighed = {person: _odds(reading, name, person) for person in holders or known}
        person = max(weighed, key=weighed.__getitem__)
        # Where many are named once and never again, one more is no surprise.
        walk_ons = sum(abs(place - name.first.index) < _NEIGHBOURHOOD for place in places)
        scale = min(1.0, _USUAL_WALK_ONS / max(walk_ons, 1)) * min(1.0, _USUAL_CAST / len(named))
        scale *= _unannounced(reading, name, person)
        # The finding is right only if it names the right person.
        runner_up = max((odds for each, odds in weighed.items() if each is not person), default=0)
        confidence = (
            0.95 * scale * weighed[person] / (1 + scale * (weighed[person] + runner_up / 2))
        )
        confidence *= EXCUSED if is_renamed(reading, name) else 1
        usual = _usual_name(person, name)
        message = (
            f"{name.with_title} is never introduced, and seems to stand for {usual.with_title}."
        )
        at = (usual.head, name.head)
        yield reading.finding("name", person.name, message, confidence, at, (person.key, name.text))


def _is_stranger(reading: Reading, name: Name) -> bool:
    word = name.words[0]
    if (
        len(name.words) > 1
        or not word.replace("Mc", "").istitle()
        or not word.replace("'", "").isalpha()
    ):
        return False
    if sum(token.text == word for token in reading.by_lemma.get(word.lower(), ())) > 1:
        return False
    if person := reading.person(name.head):
        return len(person.names) == 1
    is_untyped = reading.referents.name_types[name.words] is NodeType.CONCEPT
    return (
        is_untyped and determiner(name.head) == "bare" and name.head.dep not in ("compound", "amod")
    )


def _is_a_form_of(name: Name, person: Person) -> bool:
    if name.titles:
        return False
    forms = {word for each in person.names[:20] for word in each.words}
    return any(is_short_for(name.text, form) or is_short_for(form, name.text) for form in forms)


def _is_surely_a_name(reading: Reading, name: Name) -> bool:
    head = name.head
    if name.titles or name.text.lower() in lexicon.words("names.given"):
        return True
    if head.dep in SUBJECTS and not head.quoted:
        verb = head.head
        is_tag = verb.lemma in lexicon.words("verbs.speech") and any(
            t.quoted for t in reading.around(head, 1, 0) if t.index == name.first.index - 1
        )
        person = reading.person(head)
        return (
            is_tag
            or verb.lemma in lexicon.words("verbs.human")
            or bool(person and person.gender and verb.lemma in lexicon.words("verbs.living"))
        )
    if head.dep == "poss":
        return head.head.lemma in lexicon.words("people.body.parts")
    return (
        bool(reading.person(head))
        and name.first.before.text == ","
        and not is_in_dictionary(head.lower)
    )


def _unannounced(reading: Reading, name: Name, known: Person) -> float:
    head, odds = name.head, 1.0
    if is_introduced(name):
        odds *= 0.25 if name.titles else 0.08
    elif _descriptions(name) and not _descriptions(name) & _all_descriptions(known):
        odds *= 0.3
    if name.first.before.lower in ("the", "a", "an", "old", "poor", "little"):
        odds *= 0.4
    if len(conjuncts(first_conjunct(head))) > 1:
        odds *= 0.7
    if not _is_surely_a_name(reading, name):
        is_word = is_in_dictionary(head.lower) or name.text.endswith(("s", "ing"))
        odds *= 0.03 if is_word or name.first.before.text in ('"', "'") else 0.25
    if not name.titles and head.quoted and _may_be_a_given_name(reading, name):
        odds *= 0.35
    return odds


def _may_be_a_given_name(reading: Reading, name: Name) -> bool:
    """Someone at hand is known by a surname alone."""
    return any(
        person.names and not person.given and distance_to(person, name.first) < _PRESENT
        for person in reading.people
        if person.gender in ("", _gender(reading, name))
    )


def _gender(reading: Reading, name: Name) -> str:
    by_name = lexicon.groups("names.given").get(name.text.lower(), "either")
    person = reading.person(name.head)
    return gender_by_title(name) or (
        person.gender if person else "" if by_name == "either" else by_name
    )


def _odds(reading: Reading, name: Name, known: Person) -> float:
    gender = _gender(reading, name)
    distance = distance_to(known, name.first)
    is_listener = known.is_narrator or _may_be_the_narrator(reading, known)
    forms = _comparable(known, name)
    alike = max((likeness(name.text, form) for form in forms), default=0.0)
    odds = _PRIOR_ODDS * _by_title(name, known) * _by_likeness(alike) * (1.0 if forms else 0.3)
    odds *= _by_role(reading, name, known, is_listener)
    if gender and known.gender not in ("", "they", gender):
        odds *= 0.05
    if not name.first.quoted:
        odds *= _by_turns(reading, name, known)
    if _descriptions(name) and _descriptions(name) & _all_descriptions(known):
        odds *= 10
    odds *= 3 if distance < _PRESENT or is_listener else 1.2 if distance < _NEIGHBOURHOOD else 0.5
    odds *= 1 if len(known.names) > 2 or is_listener else 0.7 if len(known.names) == 2 else 0.4
    if any(
        token.index in reading.referents.name_at and reading.person(token) is known
        for token in name.first.sentence.tokens
    ):
        odds *= 0.15
    return odds * (1 + 0.1 * _PRESENT / (_PRESENT + distance))


def _by_turns(reading: Reading, name: Name, known: Person) -> float:
    """People take turns, paragraph by paragraph, and whoever was replaced is there on both sides."""
    here = name.first.sentence.paragraph
    steps = {
        mention.sentence.paragraph - here
        for mention in known.mentions
        if abs(mention.index - name.first.index) < _PRESENT
        and not mention.quoted
        and mention.dep in (*SUBJECTS, "poss")
        and mention.index in reading.referents.name_at
    }
    odds = 1.4 if steps and min(steps) < 0 < max(steps) else 1.0 if steps else 0.6
    if any(turn.paragraph in (here - 1, here, here + 1) for turn in reading.referents.turns):
        odds *= 0.5 ** len(steps & {-1, 1}) * 1.5 ** len(steps & {-2, 2})
    return float(odds)


def _may_be_the_narrator(reading: Reading, known: Person) -> bool:
    narrator = reading.referents.narrator
    return bool(narrator and not narrator.names) and all(
        is_vocative(name.first, name.last) for name in known.names
    )


def _descriptions(name: Name) -> set[str]:
    """What the name is given with: "friend" in "my friend Ann"."""
    nouns = [*equated(name.head), *([name.first.before] if name.first.before.tag == "NN" else [])]
    return {
        noun.lemma
        for noun in nouns
        if noun.is_noun
        and noun.text.islower()
        and (possessor(noun) or noun.lemma not in ("man", "woman"))
    }


def _all_descriptions(person: Person) -> set[str]:
    return {noun for name in person.names[:20] for noun in _descriptions(name)}


def _comparable(known: Person, name: Name) -> set[str]:
    """A titled name slips from a surname; an untitled one, from a name that is used alone."""
    names = [*known.names[:20], *known.names[-20:]]
    if name.titles:
        return {each.words[-1] for each in names}
    return {each.words[0] for each in names if not each.titles or len(each.words) > 1}


def _by_title(name: Name, known: Person) -> float:
    if not name.titles:
        return 1.0
    if not set(name.titles) & known.titles:
        return 0.3 if known.titles else 0.6
    return (
        9.0
        if set(name.titles) <= lexicon.words("people.title_kinds.courtesy", "people.titles.dr")
        else 14.0
    )


def _by_likeness(alike: float) -> float:
    return 30.0 if alike > 0.8 else 14.0 if alike > 0.7 else 5.0 if alike > 0.6 else 1.0


def _by_role(reading: Reading, name: Name, known: Person, is_listener: bool) -> float:
    """A stranger who speaks, acts or is spoken to must be in the room."""
    head = name.head
    if is_vocative(name.first, name.last):
        return 14.0 if _is_conversing(reading, name, known) or is_listener else 2.0
    if head.quoted or is_listener:
        return 1.0
    if head.dep == "poss":
        return 9.0 if head.head.lemma in lexicon.words("people.body.parts") else 2.0
    if head.dep in SUBJECTS and head.head.tag != "VBN":
        return (
            11.0
            if head.head.lemma in lexicon.words("verbs.speech", "verbs.human", "verbs.living")
            else 5.0
        )
    return 1.5


def _is_conversing(reading: Reading, name: Name, known: Person) -> bool:
    turn = reading.referents.turn_at.get(name.head.index)
    if turn is None or turn.speaker is known:
        return False
    close = (each for each in reading.referents.turns if abs(each.paragraph - turn.paragraph) <= 2)
    # "Mr. Orr" may be how people address someone whom the narration calls by another name.
    is_form_of_address = all(each.first.quoted for each in known.names) and any(
        is_vocative(each.first, each.last) for each in known.names
    )
    return is_form_of_address or any(each.speaker is known for each in close)


def _usual_name(person: Person, slip: Name) -> Name:
    """The earlier use that is most like the slip, and of those the nearest."""
    earlier = [name for name in person.names if name.first.index < slip.first.index]

    def fit(name: Name) -> tuple[bool, float, int]:
        alike = max(likeness(slip.text, word) for word in name.words)
        is_apart = name.first.sentence is not slip.first.sentence
        return is_apart, alike * (alike > 0.6), name.first.index

    return max(earlier, key=fit)
