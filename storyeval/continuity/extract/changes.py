"""The changes that a story tells, which may account for a difference: dyed hair, a promotion."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product

from storyeval.continuity.extract import lexicon
from storyeval.continuity.extract.claims import is_identified
from storyeval.continuity.extract.grammar import nearby
from storyeval.continuity.extract.numbers import find_numbers
from storyeval.continuity.extract.reading import Reading
from storyeval.continuity.extract.stance import stance_of
from storyeval.continuity.graph.entities import Entity
from storyeval.continuity.graph.facts import STORY, Fact
from storyeval.continuity.graph.vocabulary import KIN, TIME_PASSES
from storyeval.text.syntax import Token

_UNCOUNTED = 5
"""What "years later" is taken to mean."""


def is_marked_as_new(token: Token) -> bool:
    """A word such as "now" or "borrowed" stands by the statement."""
    before = token.neighbour(-2) if token.before.tag in ("RB", "JJ", "DT") else token.before
    if before.lemma in lexicon.words("changes.becoming") and token.dep != "amod":
        return True
    cues = lexicon.words("changes.beside")
    return any(
        {word.lemma, word.lower} & cues or (word.lower, word.after.lower) == ("no", "longer")
        for word in nearby(token, 4, 3)
    )


def add_changes(reading: Reading, things: Mapping[Token, Entity]) -> None:
    """A change goes to whatever is in view that has the attribute, as a doubt should excuse."""
    stated: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for fact in reading.graph.facts:
        stated[fact.entity, "kin" if fact.attribute in KIN else fact.attribute][fact.attribute] = (
            None
        )
    topics = lexicon.related("changes.told")
    for cue in reading.uses(topics):
        if stance_of(cue, reading.sentences).negated:
            continue
        people = (reading.person(word) for word in reading.around(cue, 1, 0))
        in_view = [reading.entity_of(each) for each in people if each and is_identified(each)]
        if cue.dep != "amod":  # a faded coat has not changed within the story
            in_view += [things[word] for word in nearby(cue, 6, 6) if word in things]
        for entity, topic in product(in_view, sorted(topics[cue.lemma])):
            for attribute in stated.get((entity.id, topic), ()):
                passage = reading.passage(cue)
                reading.graph.add(Fact(entity.id, attribute, "", passage, is_change=True))
    for unit, years in _time_passing(reading):
        passage = reading.passage(unit)
        reading.graph.add(Fact(STORY, TIME_PASSES, f"{years:g}", passage, is_change=True))


def _time_passing(reading: Reading) -> Iterator[tuple[Token, float]]:
    """ "Ten years later", "the years passed", "over the next decade"."""
    lengths = lexicon.groups("changes.units")
    for unit in reading.uses(lengths):
        before = nearby(unit, 4, 0)
        is_later = unit.after.lemma in lexicon.words("changes.later")
        is_over = any(word.lower in lexicon.words("changes.passing") for word in before)
        if not unit.quoted and (is_later or is_over):
            count = next((each.value for each in find_numbers(before) if each.unit is unit), None)
            yield (
                unit,
                float(lengths[unit.lemma]) * (count or (_UNCOUNTED if unit.is_plural else 1)),
            )
