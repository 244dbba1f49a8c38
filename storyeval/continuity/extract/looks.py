"""What people look like: eyes, hair, height and build, and the marks on one side of the body."""

from collections.abc import Iterator

from storyeval.continuity.extract import lexicon
from storyeval.continuity.extract.claims import Claim
from storyeval.continuity.extract.descriptions import (
    bearer_of,
    described,
    describers,
    is_taken_for_granted,
    values_among,
)
from storyeval.continuity.extract.grammar import modifiers, nearby, subject_of, verb_of
from storyeval.continuity.extract.reading import Reading
from storyeval.continuity.graph.vocabulary import ATTRIBUTES
from storyeval.text.syntax import Token

_FEATURES = {
    "eye colour": "looks.eyes",
    "hair colour": "looks.hair",
    "hair length": "looks.hair",
    "hair texture": "looks.hair",
    "beard colour": "looks.beard",
}
_SUFFIXES = {
    "eyed": "eye colour",
    "haired": "hair colour",
    "bearded": "beard colour",
    "handed": "better hand",
}
_SIDES = ("left", "right")


def read_looks(reading: Reading) -> Iterator[Claim]:
    yield from _features(reading)
    yield from _adjectives(reading)
    yield from _marks(reading)
    yield from _coats(reading)


def _features(reading: Reading) -> Iterator[Claim]:
    wanted = lexicon.words(*_FEATURES.values())
    for noun in (token for token in reading.tokens if token.lower in wanted):
        for attribute, entry in _FEATURES.items():
            if noun.lower in lexicon.words(entry) and (
                words := values_among(describers(noun), attribute)
            ):
                value = " and ".join(word.lower for word in words)
                given = is_taken_for_granted(words[0])
                yield Claim(bearer_of(reading, noun), attribute, value, words[0], given)


def _adjectives(reading: Reading) -> Iterator[Claim]:
    """ "Ann was tall", "the grey-eyed Ann", "Ann, a redhead", "Ann is left-handed"."""
    words = [*ATTRIBUTES["height"].words, *ATTRIBUTES["build"].words, *_SUFFIXES]
    wanted = {*words, *lexicon.words("looks.by_hair")}
    for word in (token for token in reading.tokens if token.lower in wanted):
        value = word.neighbour(-2) if word.before.text == "-" else word
        if attribute := _attribute_of(word, value):
            given = is_taken_for_granted(word)
            verb = verb_of(word) if value.before.lemma == "be" else None
            mention = subject_of(verb) if verb else bearer_of(reading, word)
            yield Claim(mention, attribute, value.lower, word, given)


def _attribute_of(word: Token, value: Token) -> str | None:
    if value is not word:
        attribute = _SUFFIXES.get(word.lower)
        return attribute if attribute and value.lower in ATTRIBUTES[attribute].words else None
    if word.lower in lexicon.words("looks.by_hair") and word.dep in ("acomp", "attr", "appos"):
        return "hair colour"
    is_idiom = word.after.lower in ("of", "with", "on", "-")  # short of breath, short-lived
    if word.tag != "JJ" or is_idiom:
        return None
    return next(
        (each for each in ("height", "build") if word.lower in ATTRIBUTES[each].words), None
    )


def _coats(reading: Reading) -> Iterator[Claim]:
    """ "A black cat named Pepper"."""
    for pet in reading.uses(lexicon.words("things.nouns.pets")):
        if words := values_among(describers(pet), "colour"):
            value = " and ".join(word.lower for word in words)
            yield Claim(described(reading, pet), "colour", value, words[0])


def _marks(reading: Reading) -> Iterator[Claim]:
    """ "The scar on her left cheek", "his bad right leg", "he broke his right arm"."""
    marks = lexicon.groups("looks.marks")
    for side in reading.tokens:
        part = side.after
        if side.lower not in _SIDES or part.lemma not in ATTRIBUTES["scar"].words:
            continue
        if mark := _mark_on(part):
            verb = verb_of(part)
            mention = bearer_of(reading, part) or bearer_of(reading, mark)
            attribute = marks.get(mark.lemma) or marks[mark.lower]
            value = f"{side.lower} {part.lower}"
            yield Claim(mention or (verb and subject_of(verb)), attribute, value, side)


def _mark_on(part: Token) -> Token | None:
    """The word of the same clause that says what is special about this part of the body."""
    marks, verb = lexicon.words("looks.marks"), verb_of(part)
    above = list(part.ancestors())
    for word in (*modifiers(part), *reversed(nearby(part, 9, 0)), *nearby(part, 0, 6)):
        is_tied = word in above or verb_of(word) is verb or word.head is part
        if is_tied and {word.lemma, word.lower} & marks:
            return word
    return None
