"""A name that the story never introduced, standing where a known character should."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.checks.naming import (
    distance_to,
    is_introduced,
    is_renamed,
    likeness,
)
from storyeval.continuity.offline.checks.stand_ins import (
    NEIGHBOURHOOD,
    PRESENT,
    Known,
    descriptions,
    gender_of,
    odds_of_slip,
)
from storyeval.continuity.offline.excuses import EXCUSED
from storyeval.continuity.offline.reader.cast import Person, is_short_for
from storyeval.continuity.offline.reader.grammar import (
    SUBJECTS,
    conjuncts,
    determiner,
    first_conjunct,
    is_hyphenated_to_next,
    is_vocative,
    possessor,
)
from storyeval.continuity.offline.reader.names import Name
from storyeval.continuity.offline.reading import Reading
from storyeval.text.lemmas import is_in_dictionary

_USUAL_WALK_ONS = 4
_USUAL_CAST = 20
_HOPELESS = 0.001


def find(reading: Reading) -> Iterator[Finding]:
    strangers = [name for name in reading.referents.names if _is_stranger(reading, name)]
    places = [name.first.index for name in strangers if reading.person(name.head)]
    cast = [Known.of(reading, person) for person in reading.people if person.names]
    holders = Counter(title for person in reading.people for title in person.titles)
    for name in strangers:
        at = name.first.index
        # Where many are named once and never again, one more is no surprise.
        walk_ons = bisect(places, at + NEIGHBOURHOOD) - bisect(places, at - NEIGHBOURHOOD)
        scale = (
            _USUAL_WALK_ONS
            / max(walk_ons, _USUAL_WALK_ONS)
            * _USUAL_CAST
            / max(len(cast), _USUAL_CAST)
        )
        scale *= _is_a_name(reading, name) * _unannounced(name)
        # Nor is a further lieutenant, in a story that has several.
        scale /= max(1, max((holders[title] for title in name.titles), default=0) - 2)
        if scale > _HOPELESS and (known := _candidates(cast, name)):
            yield _finding(reading, name, known, scale)


def _is_stranger(reading: Reading, name: Name) -> bool:
    word = name.words[0]
    if (
        len(name.words) > 1
        or not word.replace("Mc", "").istitle()
        or not word.replace("'", "").isalpha()
    ):
        return False
    if name.first.before.tag in ("NNP", "POS") or is_hyphenated_to_next(name.last):
        return False
    if sum(token.text == word for token in reading.by_lemma.get(word.lower(), ())) > 1:
        return False
    if person := reading.person(name.head):
        return len(person.names) == 1
    is_untyped = reading.referents.name_types[name.words] is NodeType.CONCEPT
    return (
        is_untyped and determiner(name.head) == "bare" and name.head.dep not in ("compound", "amod")
    )


def _candidates(cast: list[Known], name: Name) -> list[Known]:
    """Those met lately; of them, the holders of the stranger's title. None if it is a pet name."""
    met = [
        known
        for known in cast
        if known.person.names[0].first.index < name.first.index
        and _is_surely_someone(known.person)
        and distance_to(known.person, name.first) < 3 * NEIGHBOURHOOD
    ]
    if any(_is_a_form_of(name, form) for known in met for form in known.forms):
        return []
    return [known for known in met if known.person.titles.intersection(name.titles)] or met


def _is_surely_someone(person: Person) -> bool:
    is_usual = person.given.lower() in lexicon.words("names.given")
    return bool(is_usual or person.gender or person.titles or len(person.names) > 1)


def _is_a_form_of(name: Name, form: str) -> bool:
    if name.text.lower().removesuffix("s") == form.lower().removesuffix("s"):
        return True
    stem = name.text.removesuffix("s").rstrip("eo")
    if name.text.endswith(("s", "o")) and len(stem) > 2 and form.startswith(stem):
        return is_vocative(name.first, name.last) and not name.titles  # Mags, for Maggie
    return not name.titles and (is_short_for(name.text, form) or is_short_for(form, name.text))


def _is_a_name(reading: Reading, name: Name) -> float:
    """A capital may only open a sentence, or mark a brand or a foreign word."""
    head = name.head
    if (
        name.titles
        or name.text.lower() in lexicon.words("names.given")
        or _is_used_as_a_name(reading, name)
    ):
        return 1.0
    is_word = is_in_dictionary(head.lower) or name.text.endswith(("s", "ing"))
    return 0.03 if is_word or name.first.before.text in ('"', "'") else 0.25


def _is_used_as_a_name(reading: Reading, name: Name) -> bool:
    head, person = name.head, reading.person(name.head)
    governor = head.head.lemma
    if head.dep in SUBJECTS and not head.quoted:
        before = reading.tokens[name.first.index - 1]
        if governor in lexicon.words("verbs.speech"):
            return before.quoted and before.sentence.paragraph == head.sentence.paragraph
        if person and person.gender:
            return governor in lexicon.words("verbs.human", "verbs.living")
        return governor in lexicon.words("verbs.human") and not is_in_dictionary(head.lower)
    if head.dep == "poss":
        return governor in lexicon.words("people.body.parts")
    return person is not None and name.first.before.text == "," and not is_in_dictionary(head.lower)


def _unannounced(name: Name) -> float:
    odds = (0.25 if name.titles else 0.08) if is_introduced(name) else 1.0
    if name.first.before.lower in ("the", "a", "an", "like", "old", "poor", "little"):
        odds *= 0.4
    if any(child.lower in ("from", "of", "in", "at") for child in name.head.children):
        odds *= 0.3  # "Mrs. Orr from next door" is an introduction of a sort
    if name.titles and name.first.before.tag == "NN" and possessor(name.first.before):
        odds *= 0.6  # and so is "her tailor Mr. Orr"
    is_mid_list = name.first.before.text == name.last.after.text == "," and (
        name.first.neighbour(-2).tag == "NNP" and name.last.neighbour(2).lower == "and"
    )
    listed = 3 if is_mid_list else len(conjuncts(first_conjunct(name.head)))
    return odds * (0.4 if listed > 2 else 0.7 if listed == 2 else 1)


def _finding(reading: Reading, name: Name, known: list[Known], scale: float) -> Finding:
    ranked = sorted(known, key=lambda each: -odds_of_slip(reading, name, each))
    odds, runner_up = [*(odds_of_slip(reading, name, each) for each in ranked[:2]), 0.0][:2]
    person = ranked[0].person
    if (
        descriptions(name)
        and not descriptions(name) & ranked[0].descriptions
        and not is_introduced(name)
    ):
        scale *= 0.3
    if name.head.quoted and not name.titles and _may_be_a_given_name(reading, name, known):
        scale *= 0.35
    # The finding is right only if it names the right person.
    confidence = 0.95 * scale * odds / (1 + scale * (odds + runner_up / 2))
    if is_renamed(reading, name):
        confidence *= EXCUSED
    usual = _usual_name(person, name)
    message = f"{name.with_title} is never introduced, and seems to stand for {usual.with_title}."
    at, about = (usual.head, name.head), (person.key, name.text)
    return reading.finding("name", person.name, message, confidence, at, about)


def _may_be_a_given_name(reading: Reading, name: Name, known: list[Known]) -> bool:
    """Someone at hand is known by a surname alone."""
    return any(
        (not each.person.given or _may_be_a_surname(each.person, name))
        and each.person.gender in ("", gender_of(reading, name))
        and distance_to(each.person, name.first) < PRESENT
        for each in known
    )


def _may_be_a_surname(person: Person, stranger: Name) -> bool:
    """Their one name is not a usual given name, as the stranger's is, and is not like it."""
    given = lexicon.words("names.given")
    is_odd = not person.surname and person.given.lower() not in given
    return is_odd and stranger.text.lower() in given and likeness(person.given, stranger.text) < 0.6


def _usual_name(person: Person, slip: Name) -> Name:
    """The earlier use that is most like the slip, and of those the nearest."""
    earlier = [name for name in person.names if name.first.index < slip.first.index]

    def fit(name: Name) -> tuple[bool, float, int]:
        alike = max(likeness(slip.text, word) for word in name.words)
        is_apart = name.first.sentence is not slip.first.sentence
        return is_apart, alike * (alike > 0.6), name.first.index

    return max(earlier, key=fit)
