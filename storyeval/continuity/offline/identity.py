"""Is it the same coat? Most of the precision of the checks on things comes from here."""

from bisect import bisect_left

from storyeval.continuity.graph.entities import Entity
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.grammar import (
    determiner,
    modifiers,
    nearby,
    objects_of,
    possessor,
)
from storyeval.continuity.offline.reader.things import Thing, is_followed, kind_words
from storyeval.continuity.offline.reading import SHORT_STORY, Reading


def same_thing(reading: Reading, earlier: Thing, later: Thing) -> float:
    """The chance that two mentions with one noun are of one thing."""
    one, other = earlier.token, later.token
    if one.sentence is other.sentence or not later.is_known:
        return 0.0
    chance = _by_owner(earlier, later) * (1.0 if is_followed(later.noun) else 0.78)
    if one.is_plural != other.is_plural:
        chance *= 0.55
    kinds, other_kinds = kind_words(one), kind_words(other)
    if other_kinds - kinds:
        chance *= 0.45 if kinds else 0.75
    if _adjectives(earlier) & _adjectives(later):
        chance = chance**0.5
    others = _others_between(reading, earlier, later)
    is_one_owners = later.owner is not None and later.owner is earlier.owner
    chance *= (0.93 if is_one_owners else 0.8) ** min(others, 6)
    gap = other.index - one.index
    if gap > SHORT_STORY:
        chance *= (
            0.85 if is_one_owners and later.noun not in lexicon.words("things.nouns.worn") else 0.4
        )
    elif (
        not is_one_owners
        and len(reading.tokens) > 2 * SHORT_STORY
        and reading.scene(other) - reading.scene(one) > 1
    ):
        chance *= 0.7
    return float(chance)


def is_brought_in(thing: Thing) -> bool:
    """Definite, and yet new: "a hamper, its blue lid", "her best gown, the red silk"."""
    token = thing.token
    if thing.noun in lexicon.related("things.materials") and token.dep == "appos":
        return True
    owner = possessor(token)
    if owner is not None and owner.lower == "its":
        wholes = [word for word in nearby(owner, 12, 0) if word.is_noun and word.dep != "compound"]
        return any(determiner(word) == "indefinite" for word in wholes[-2:])
    return any(determiner(whole) == "indefinite" for whole in objects_of(token, "of"))


def _by_owner(earlier: Thing, later: Thing) -> float:
    is_worn = later.noun in lexicon.words("things.nouns.worn")
    if earlier.owner and later.owner:
        return 0.0 if earlier.owner is not later.owner else 0.85 if is_worn else 1.0
    possessors = [possessor(thing.token) for thing in (earlier, later)]
    if all(possessors) and len({word.lemma for word in possessors if word}) > 1:
        return 0.4
    return (0.8 if is_worn else 0.95) * (0.88 if later.owner or later.article == "possessed" else 1)


def _adjectives(thing: Thing) -> set[str]:
    return {word.lemma for word in modifiers(thing.token) if word.text.isalpha()}


def _others_between(reading: Reading, earlier: Thing, later: Thing) -> int:
    """How often the story brings in a further thing of this sort."""
    mentions = reading.things[later.noun]
    start, end = (
        bisect_left(mentions, thing.token.index, key=lambda each: each.token.index)
        for thing in (earlier, later)
    )
    between = mentions[start + 1 : end]
    owners = {each.owner for each in between} - {None, earlier.owner, later.owner}
    fresh = [each for each in between if each.article == "indefinite" and each.token.dep != "attr"]
    return len(owners) + len(fresh)


def thing_entity(reading: Reading, thing: Thing) -> Entity:
    """Things are told apart by their owners: "Ann's coat", "the lamp"."""
    is_vehicle = thing.noun in lexicon.words("places.kinds.Vehicle")
    owner = thing.owner if thing.owner and (thing.owner.names or thing.owner.is_narrator) else None
    name = f"{owner.name}'s {thing.noun}" if owner else f"the {thing.noun}"
    entity = reading.world.entities.ensure(
        NodeType.VEHICLE if is_vehicle else NodeType.OBJECT, name
    )
    span = reading.span_of(thing.token)
    if span not in entity.mentions:
        entity.mentions.append(span)
    return entity
