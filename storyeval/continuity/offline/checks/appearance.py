"""Eyes, hair, height and build that change."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.claims import Claim, clashes, report
from storyeval.continuity.offline.excuses import (
    EXCUSED,
    changed_between,
    is_of_another_time,
    is_recoloured,
    says_so,
)
from storyeval.continuity.offline.reader.descriptions import (
    bearer_of,
    describers,
    is_passing,
    likely_bearer,
)
from storyeval.continuity.offline.reader.grammar import (
    DASHES,
    determiner,
    is_hyphenated_to_next,
    possessor,
)
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_HAIR = ("hair", "curl", "lock", "braid", "ponytail", "mane", "bob", "bun", "tress", "plait")
_EYES = ("eye", "iris", "gaze", "orb", "stare")
_FEATURES = {
    "eye colour": (_EYES, "things.eye_colours", "eyes", 0.95),
    "hair colour": (_HAIR, "things.hair_colours", "hair", 0.92),
    "hair length": (_HAIR, "things.scales.hair_length", "hair", 0.75),
    "hair texture": (_HAIR, "things.scales.hair_form", "hair", 0.7),
    "beard colour": (("beard", "moustache", "mustache"), "things.hair_colours", "hair", 0.85),
}
_BODY = {"height": "things.scales.height", "build": "things.scales.build"}
_WITHOUT = {"hair": ("bald",), "beard": ("shaven", "beardless")}
_GUESSED = 0.8
_SUFFIXED = {"eyed": "eye colour", "haired": "hair colour", "bearded": "beard colour"}


def find(reading: Reading) -> Iterator[Finding]:
    claims = [*_features(reading), *_suffixed(reading), *_bodies(reading)]
    claims += [*_by_hair(reading), *_hairless(reading)]
    for earlier, later, chance in clashes(reading, claims):
        nouns, _, topic, base = _FEATURES.get(later.attribute, ((), "", "body", 0.8))
        if later.attribute in _WITHOUT:
            nouns, topic = (later.attribute,), "hair"
        confidence = base * chance
        if ("grey" in later.classes and topic == "hair") or (
            later.value in ("dark", "black") and topic == "eyes"
        ):
            confidence *= 0.6  # hair greys, and eyes darken
        if _is_explained(reading, earlier, later, topic, nouns):
            confidence *= EXCUSED
        yield report(reading, "appearance", earlier, later, confidence)


def _is_explained(
    reading: Reading, earlier: Claim, later: Claim, topic: str, nouns: tuple[str, ...]
) -> bool:
    one, other = earlier.token, later.token
    if any(is_of_another_time(reading, token) or is_recoloured(token) for token in (one, other)):
        return True
    if says_so(other, "any", reach=4) or says_so(other, "disguise"):
        return True
    words = (*nouns, later.value, "weight", "inch", *lexicon.words("cues.change.disguise"))
    return changed_between(reading, one, other, topic, words=words, person=later.person)


def _claim(
    reading: Reading,
    mention: Token | None,
    attribute: str,
    word: Token,
    scale: Mapping[str, frozenset[str]],
    weight: float = 1.0,
) -> Iterator[Claim]:
    person = reading.person(mention)
    if mention and person and word.lower in scale and not is_passing(word):
        classes = scale[word.lower]
        partner = word.neighbour(2) if is_hyphenated_to_next(word) else word.neighbour(-2)
        if "-" in (word.after.text, word.before.text):  # blue-grey is both
            classes |= scale.get(partner.lower, frozenset())
        given = word.dep not in ("acomp", "attr") and word.head.head.lemma != "have"
        yield Claim(person, mention, attribute, word.lower, classes, word, given, weight)


def _features(reading: Reading) -> Iterator[Claim]:
    for attribute, (nouns, table, _, _) in _FEATURES.items():
        scale = lexicon.related(table)
        for noun in reading.uses(nouns):
            if not noun.is_noun or noun.lower in ("eye", "lock", "orb"):
                continue
            words = [word for word in describers(noun) if word.lower in scale]
            words = [word for word in words if not _is_a_shading(word, scale)]
            if not words and attribute == "hair length" and noun.lemma in scale:
                words = [noun]
            for word in words[-1:]:
                if mention := bearer_of(noun, reading.person):
                    yield from _claim(reading, mention, attribute, word, scale)
                elif determiner(noun) != "indefinite":
                    mention = likely_bearer(noun, reading.person)
                    yield from _claim(reading, mention, attribute, word, scale, _GUESSED)


def _is_a_shading(word: Token, scale: Mapping[str, frozenset[str]]) -> bool:
    """In "dark blue" and "grey-flecked brown", the last word is the colour."""
    return word.after.lower in scale or (
        is_hyphenated_to_next(word) and word.neighbour(2).lower.endswith("ed")
    )


def _suffixed(reading: Reading) -> Iterator[Claim]:
    for suffix in reading.tokens:
        if suffix.lower in _SUFFIXED and suffix.before.text == "-":
            attribute = _SUFFIXED[suffix.lower]
            scale = lexicon.related(_FEATURES[attribute][1])
            mention = bearer_of(suffix, reading.person)
            yield from _claim(reading, mention, attribute, suffix.neighbour(-2), scale)


def _by_hair(reading: Reading) -> Iterator[Claim]:
    """ "Ann was blonde", "Ann, a redhead"."""
    scale = lexicon.related("things.hair_colours")
    for word in reading.uses(("blond", "blonde", "brunette", "redhead")):
        if word.dep not in ("amod", "compound") and not is_hyphenated_to_next(word):
            yield from _claim(reading, bearer_of(word, reading.person), "hair colour", word, scale)


def _hairless(reading: Reading) -> Iterator[Claim]:
    """Someone bald or clean-shaven, and each word of their hair or beard."""
    for part, words in _WITHOUT.items():
        scale = dict.fromkeys(words, frozenset(["none"]))
        claims = [
            claim
            for word in reading.uses(words)
            for claim in _claim(reading, bearer_of(word, reading.person), part, word, scale)
        ]
        yield from (replace(claim, value="absent") for claim in claims)
        without = {claim.person for claim in claims}
        for noun in reading.uses([part]) if claims else ():
            owner = possessor(noun)
            is_remnant = says_so(noun, "remnant", reach=5)
            if owner and (person := reading.person(owner)) in without and person and not is_remnant:
                yield Claim(person, owner, part, "present", frozenset(["some"]), noun)


def _bodies(reading: Reading) -> Iterator[Claim]:
    for attribute, table in _BODY.items():
        scale = lexicon.related(table)
        for word in reading.uses(scale):
            if (
                word.tag != "JJ"
                or is_hyphenated_to_next(word)
                or word.after.lower in ("of", "with", "on")
            ):
                continue
            if (
                word.head.lemma in ("stand", "stop", "fall", "cut", "sit", "walk")
                and word.before is word.head
            ):
                continue
            if mention := bearer_of(word, reading.person):
                yield from _claim(reading, mention, attribute, word, scale)
            elif (
                word.before.text in (",", *DASHES)
                and word.after.lower in (",", "and")
                and word.dep != "amod"
            ):
                mention = likely_bearer(word, reading.person)
                yield from _claim(reading, mention, attribute, word, scale, _GUESSED)
