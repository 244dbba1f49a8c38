"""The changes that a story tells, which may account for a difference: dyed hair, a promotion."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise, product

from storyeval.continuity.extract import lexicon
from storyeval.continuity.extract.claims import is_identified
from storyeval.continuity.extract.grammar import nearby, objects_of
from storyeval.continuity.extract.numbers import find_numbers, is_year
from storyeval.continuity.extract.reading import Reading
from storyeval.continuity.extract.stance import stance_of
from storyeval.continuity.graph.entities import Entity
from storyeval.continuity.graph.facts import STORY, Fact
from storyeval.continuity.graph.vocabulary import KIN, TIME_PASSES
from storyeval.text.syntax import Token

_BEFORE_A_NOUN = ("amod", "compound", "nmod")
_IT_WITHIN = 60
_UNCOUNTED = 5
"""What "years later" is taken to mean."""


def is_marked_as_new(token: Token) -> bool:
    """A word such as "now" or "borrowed" stands by the statement."""
    before = token.neighbour(-2) if token.before.tag in ("RB", "JJ", "DT") else token.before
    if before.lemma in lexicon.words("changes.becoming") and token.dep not in _BEFORE_A_NOUN:
        return token.tag != "CD"  # to turn sixteen excuses no other age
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
        is_motion = cue.lemma == "turn" and not (
            cue.child("acomp", "oprd", "attr") or any(objects_of(cue, "to", "into"))
        )
        if is_motion or stance_of(cue, reading.sentences).negated:
            continue
        people = (reading.person(word) for word in reading.around(cue, 1, 0))
        in_view = [reading.entity_of(each) for each in people if each and is_identified(each)]
        # Neither "a faded coat" nor "the door was painted red" has changed within the story.
        if cue.dep != "amod" and (cue.before.lemma, cue.lemma) != ("be", "paint"):
            in_view += [things[word] for word in nearby(cue, 6, 6) if word in things]
            if any(word.lower in ("it", "them") for word in cue.children):
                in_view += [things[each] for each in _latest(things, cue)]
        for entity, topic in product(in_view, sorted(topics[cue.lemma])):
            for attribute in stated.get((entity.id, topic), ()):
                passage = reading.passage(cue)
                reading.graph.add(Fact(entity.id, attribute, "", passage, is_change=True))
    for unit, years in _time_passing(reading):
        passage = reading.passage(unit)
        reading.graph.add(Fact(STORY, TIME_PASSES, f"{years:g}", passage, is_change=True))


def _latest(things: Iterable[Token], token: Token) -> list[Token]:
    """What "it" may mean."""
    return [each for each in things if 0 < token.index - each.index < _IT_WITHIN]


def _time_passing(reading: Reading) -> Iterator[tuple[Token, float]]:
    """ "Ten years later", "the years passed", "over the next decade", or a later date."""
    dates = (each for each in reading.tokens if each.tag == "CD" and each.before.lower == "in")
    for earlier, later in pairwise(filter(is_year, dates)):
        if later.text > earlier.text and not later.quoted:
            yield later, int(later.text) - int(earlier.text)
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
