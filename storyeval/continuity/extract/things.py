"""Things that a story follows, such as a coat or a key: which is which, and what each is like.

"A key" brings in a new one. "The key" or "her key" is the latest that fits, and is surely that
one only if no other fits as well.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from storyeval.continuity.extract import lexicon
from storyeval.continuity.extract.cast import Person
from storyeval.continuity.extract.claims import sureness_of
from storyeval.continuity.extract.descriptions import describers, values_among
from storyeval.continuity.extract.grammar import (
    determiner,
    first_conjunct,
    modifiers,
    nearby,
    objects_of,
    possessor,
    subject_of,
)
from storyeval.continuity.extract.name_types import is_person_noun
from storyeval.continuity.extract.numbers import Number, find_numbers, next_word
from storyeval.continuity.extract.reading import Reading
from storyeval.continuity.graph.vocabulary import ATTRIBUTES
from storyeval.text.lemmas import lemma
from storyeval.text.syntax import Token

_QUALITIES = ("colour", "material")
_NOT_THINGS = ("things.scenery", "people.body.parts", "looks.hair", "looks.eyes")
_MODIFYING = ("compound", "amod", "nmod")
_ONE_OF_SEVERAL = 0.6
_FORGOTTEN_AFTER = 10_000
"""Tokens. After so many, "the key" may be one that was never introduced."""
_RIVALS = 20
"""How many of the latest things of one sort a mention may mean."""


@dataclass(slots=True, eq=False)
class Thing:
    """`noun` is one word for all its synonyms. `owner` is a person, or the word that owns it."""

    noun: str
    owner: Person | str | None
    mentions: list["Mention"] = field(default_factory=list)
    kind: set[str] = field(default_factory=set)
    looks: set[str] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class Look:
    attribute: str
    value: str
    token: Token


@dataclass(frozen=True, slots=True)
class Mention:
    token: Token
    sureness: float
    is_owned: bool
    looks: tuple[Look, ...]


def find_things(reading: Reading) -> Iterator[Thing]:
    _retag_capitals(reading)
    sizes = _sizes(reading)
    for noun, tokens in _mentions_by_noun(reading, sizes).items():
        things: list[Thing] = []
        for token in tokens:
            _place(reading, noun, token, (*_looks(noun, token), *sizes.get(token, ())), things)
        yield from things


def _retag_capitals(reading: Reading) -> None:
    """The tagger cannot read "her BLUE CLIPBOARD", but after an article it is a noun phrase."""

    def is_prop(token: Token) -> bool:
        return len(token.text) > 1 and token.text.isupper() and not reading.person(token)

    for sentence in reading.sentences:
        for *words, noun in (list(run) for prop, run in groupby(sentence.tokens, is_prop) if prop):
            if words and words[0].before.tag in ("DT", "PRP$", "POS", "JJ"):
                for word in words:
                    word.tag = "NN" if word.is_noun else "JJ"
                noun.tag = noun.tag if noun.is_noun else "NN"
                noun.lemma = lemma(noun.lower, noun.tag)


def _mentions_by_noun(reading: Reading, sizes: dict[Token, list[Look]]) -> dict[str, list[Token]]:
    """The listed nouns, and any other that is measured, handled, or written with a capital."""
    same, found = lexicon.groups("things.same"), defaultdict(list)
    for token in reading.tokens:
        if _heads_a_phrase(reading, token):
            found[same.get(token.lemma, token.lemma)].append(token)
    return {
        noun: tokens
        for noun, tokens in found.items()
        if noun in lexicon.words("things.nouns", "things.same")
        or any(token in sizes or _is_a_prop(token) for token in tokens)
    }


def _heads_a_phrase(reading: Reading, token: Token) -> bool:
    if not _is_a_noun(token) or token.lemma in lexicon.words(*_NOT_THINGS):
        return False
    after = token.after
    is_modifier = after.tag == "HYPH" or (
        after.is_noun
        and (after.text.isupper() if token.text.isupper() else token.dep in _MODIFYING)
        and after.lower not in lexicon.words("things.seldom_nouns")
    )
    return not (is_modifier or is_person_noun(token) or reading.person(token))


def _is_a_noun(token: Token) -> bool:
    """After a colour or a material, so is a make of car, or a listed noun tagged as a verb."""
    if token.tag in ("NN", "NNS") or (token.is_noun and token.text.isupper()):
        return True
    if token.tag != "NNP" and token.lower not in lexicon.words("things.nouns", "things.same"):
        return False
    return any(token.before.text in ATTRIBUTES[each].words for each in _QUALITIES)


def _is_a_prop(token: Token) -> bool:
    is_handled = token.dep == "dobj" and token.head.lemma in lexicon.words("things.handling")
    is_stuff = token.lower in ATTRIBUTES["material"].words  # she wore grey silk
    return (is_handled or token.tag == "NNP" or token.text.isupper()) and not is_stuff


def _looks(noun: str, token: Token) -> Iterator[Look]:
    words = describers(token)
    materials = values_among(words, "material")
    colours = values_among(words, "colour")
    # A silver car is of that colour, and a silver key of that metal.
    if noun in lexicon.words("things.nouns.worn", "places.kinds.Vehicle") or token.text.istitle():
        materials = [word for word in materials if word not in colours]
    colours = [word for word in colours if word not in materials]
    for attribute, found in (
        ("material", materials),
        ("colour", colours),
        ("shape", values_among(words, "shape")),
    ):
        if found:
            yield Look(attribute, " and ".join(word.lower for word in found), found[0])


def _sizes(reading: Reading) -> dict[Token, list[Look]]:
    """ "The hall is forty feet long", "the forty-foot hall", by the noun."""
    dimensions = lexicon.groups("things.dimensions")
    found = defaultdict(list)
    for number in find_numbers(reading.tokens):
        if number.unit.lower in ATTRIBUTES["length"].words and not number.is_rough:
            after = next_word(number.unit)
            if noun := _measured(number, after):
                value = f"{number.value} {number.unit.lower}"
                found[noun].append(Look(dimensions.get(after.lower, "length"), value, number.first))
    return found


def _measured(number: Number, after: Token) -> Token | None:
    is_dimension = after.lower in lexicon.words("things.dimensions")
    if number.last.after.text == "-":
        noun = next_word(after) if is_dimension else after
        return noun if noun.is_noun else None
    before = number.first.neighbour(-2 if number.first.before.text == "," else -1)
    if not is_dimension:
        return None
    return subject_of(before) if before.lemma == "be" else before if before.is_noun else None


def _place(
    reading: Reading, noun: str, token: Token, looks: tuple[Look, ...], things: list[Thing]
) -> None:
    """Add the mention to the thing that it means. `things` is kept in order of last mention."""
    owner, kind = _owner(reading, token), _kind(token)
    classes = {name for look in looks for name in ATTRIBUTES[look.attribute].classes(look.value)}
    fitting = [
        thing
        for thing in (things[-_RIVALS:] if _is_known(token) else ())
        if thing.mentions[-1].token.is_plural == token.is_plural
        and (owner is None or thing.owner in (None, owner))
        and kind <= thing.kind
    ]
    owned = [thing for thing in fitting if owner and thing.owner == owner]
    alike = [thing for thing in fitting if thing.looks & classes]
    candidates = alike or owned or fitting
    if looks:
        # A description picks out a thing that has had one, unless another came up since.
        candidates = [each for each in candidates if each.looks or each is candidates[-1]]
    thing, sureness = Thing(noun, owner), 1.0
    if candidates:
        thing = things.pop(things.index(candidates[-1]))
        # Where others have such a thing too, only the owner shows which is meant.
        is_contested = owner != thing.owner and any(each.owner for each in things)
        is_far = owner is None and token.index - thing.mentions[-1].token.index > _FORGOTTEN_AFTER
        if is_far or (not alike and (len(candidates) > 1 or is_contested)):
            sureness = _ONE_OF_SEVERAL
    if not alike and (word := possessor(token)) and reading.person(word):
        sureness = min(sureness, sureness_of(reading, word))
    if sureness > _ONE_OF_SEVERAL or not thing.looks:
        thing.owner = thing.owner or owner
        thing.kind |= kind
        thing.looks |= classes
    thing.mentions.append(Mention(token, sureness, owner is not None, looks))
    things.append(thing)


def _is_known(token: Token) -> bool:
    """Spoken of as something that the reader has met. "The lid of a box" is new."""
    owner = possessor(token)
    wholes = list(objects_of(token, "of"))
    if owner and owner.lower == "its":
        wholes += [word for word in nearby(owner, 15, 0) if word.is_noun]
    if any(determiner(whole) == "indefinite" for whole in wholes):
        return False
    if any(word.lower in lexicon.words("things.further") for word in modifiers(token)):
        return False
    is_paired = token.dep == "pobj" and token.head.head.lemma in ("pair", "set")
    return determiner(token.head.head if is_paired else token) in ("definite", "possessed")


def _kind(token: Token) -> set[str]:
    """The nouns that tell one thing of a sort from another, as "music" does in "music box"."""
    qualities = {word for each in _QUALITIES for word in ATTRIBUTES[each].words}
    return {
        word.lemma
        for word in modifiers(token)
        if word.is_noun
        and word.lower not in qualities
        and "-" not in (word.before.text, word.after.text)
    }


def _owner(reading: Reading, noun: Token) -> Person | str | None:
    if word := possessor(noun):
        return None if word.lower == "its" else reading.person(word) or word.lemma
    noun = first_conjunct(noun)
    if noun.dep == "pobj" and noun.head.head.lemma == "pair":
        noun = noun.head.head
    governor = noun.head.head if noun.dep == "pobj" and noun.head.lower == "in" else noun.head
    if governor.lemma in lexicon.words("things.having") and noun.dep in ("dobj", "pobj"):
        return reading.person(subject_of(governor))
    return reading.person(governor) if noun.dep == "pobj" else None
