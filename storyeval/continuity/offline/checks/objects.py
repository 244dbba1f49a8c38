"""One thing in two colours, two materials or two shapes."""

from collections.abc import Iterator
from dataclasses import dataclass

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.excuses import (
    EXCUSED,
    changed_between,
    is_of_another_time,
    is_recoloured,
    says_so,
)
from storyeval.continuity.offline.frames import Value, confidence_of, restatements
from storyeval.continuity.offline.identity import is_brought_in, same_thing, thing_entity
from storyeval.continuity.offline.reader.descriptions import describers, is_passing
from storyeval.continuity.offline.reader.grammar import is_hyphenated_to_next, objects_of, possessor
from storyeval.continuity.offline.reader.things import Thing, is_followed
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_QUALITIES = {
    "colour": ("things.colours", 0.88),
    "material": ("things.materials", 0.92),
    "shape": ("things.scales.shape", 0.8),
    "size": ("things.scales.size", 0.65),
}
_IT_WITHIN = 30


@dataclass(frozen=True, slots=True)
class _Look:
    thing: Thing
    word: Token
    classes: frozenset[str]


def find(reading: Reading) -> Iterator[Finding]:
    parts = _parts(reading)
    for things in reading.things.values():
        if len(things) < 2 and not is_followed(things[0].noun):
            continue
        described = [
            (thing, describers(thing.token) + parts.get(thing.token, [])) for thing in things
        ]
        described = [(thing, words) for thing, words in described if words]
        for quality in _QUALITIES:
            looks = [look for thing, words in described if (look := _look(thing, words, quality))]
            looks = _recorded(reading, quality, looks)
            yield from _conflicts(reading, quality, looks)
            yield from _restated(reading, quality, looks)


def _parts(reading: Reading) -> dict[Token, list[Token]]:
    """What is said of "the book's cover" or "its cover" is said of the book."""
    wholes: dict[Token, list[Token]] = {}
    skins = lexicon.words("things.nouns.skins")
    for part in (token for token in reading.tokens if token.lower in skins):
        whole = possessor(part) or next(objects_of(part, "of"), None)
        if whole is None or whole.lower == "its":
            before = reading.tokens[max(0, part.index - _IT_WITHIN) : part.index]
            whole = next((t for t in reversed(before) if t.is_noun and is_followed(t.lemma)), None)
        if whole is not None:
            wholes.setdefault(whole, []).extend(describers(part))
    return wholes


def _look(thing: Thing, words: list[Token], quality: str) -> _Look | None:
    scale = lexicon.related(_QUALITIES[quality][0])
    fitting = [word for word in words if word.lower in scale and not is_passing(word)]
    fitting = [
        word
        for word in fitting
        if not is_hyphenated_to_next(word)
        or word.neighbour(2).lower in (*lexicon.words("rules.objects.made_of"), *scale)
    ]
    if not fitting:
        return None
    return _Look(thing, fitting[0], frozenset().union(*(scale[word.lower] for word in fitting)))


def _recorded(reading: Reading, quality: str, looks: list[_Look]) -> list[_Look]:
    real = []
    for look in looks:
        stance = reading.stance(look.word, given=look.word.dep not in ("acomp", "attr"))
        if is_followed(look.thing.noun):
            entity = thing_entity(reading, look.thing)
            reading.record(entity, quality, look.word.lower, look.word, stance)
        if stance.is_real:
            real.append(look)
    return real


def _conflicts(reading: Reading, quality: str, looks: list[_Look]) -> Iterator[Finding]:
    for place, later in enumerate(looks):
        if not later.thing.is_known:
            continue
        owner = later.thing.owner
        before = [e for e in looks[:place] if not owner or e.thing.owner in (None, owner)]
        if not before or any(earlier.classes & later.classes for earlier in before):
            continue
        chance, earlier = max(
            ((same_thing(reading, each.thing, later.thing), each) for each in before),
            key=lambda pair: pair[0],
        )
        confidence = _QUALITIES[quality][1] * chance
        if any(not each.classes & earlier.classes for each in before):
            confidence *= 0.7  # the story has these in several sorts
        if any(each.classes & later.classes for each in looks[place + 1 :]):
            confidence *= 0.85
        yield _finding(reading, quality, earlier, later, confidence)


def _restated(reading: Reading, quality: str, looks: list[_Look]) -> Iterator[Finding]:
    """Whatever its article, a thing described twice in the same words is one thing."""
    if len({look.classes for look in looks}) < 2:
        return
    look_at = {look.thing.token: look for look in looks}
    values = [Value(quality, look.word.lower, look.thing.token) for look in looks]
    for match in restatements(
        reading,
        values,
        lambda one, other: not look_at[one.token].classes & look_at[other.token].classes,
    ):
        earlier, later = look_at[match.earlier.token], look_at[match.later.token]
        owners = {earlier.thing.owner, later.thing.owner} - {None}
        even_at = {"indefinite": 1.8, "bare": 1.3}.get(later.thing.article, 0.9) * max(
            1, len(owners)
        )
        confidence = confidence_of(match, even_at)
        if later.thing.article == "indefinite":
            confidence *= 0.6  # "a key" is most often a further one, however like the first
        yield _finding(reading, quality, earlier, later, confidence)


def _finding(
    reading: Reading, quality: str, earlier: _Look, later: _Look, confidence: float
) -> Finding:
    if _is_explained(reading, quality, earlier, later):
        confidence *= EXCUSED
    if is_brought_in(later.thing):
        confidence *= 0.5
    name = (
        thing_entity(reading, later.thing).name
        if is_followed(later.thing.noun)
        else f"the {later.thing.noun}"
    )
    message = f"The {quality} of {name} is first {earlier.word.lower}, then {later.word.lower}."
    about = (later.thing.noun, quality, min(earlier.classes), min(later.classes))
    return reading.finding("object", name, message, confidence, (earlier.word, later.word), about)


def _is_explained(reading: Reading, quality: str, earlier: _Look, later: _Look) -> bool:
    if quality == "colour" and is_recoloured(later.word):
        return True
    if says_so(later.word, "any", reach=5, ahead=1 if later.word.dep == "amod" else 5) or says_so(
        later.word, "thing", reach=12
    ):
        return True
    if any(word.lower == "own" for word in later.thing.token.children):
        return True
    nouns = {earlier.thing.token.lemma, later.thing.token.lemma, later.word.lower}
    return changed_between(reading, earlier.word, later.word, "thing", words=nouns) or (
        reading.stance(later.word, given=True).remembered
        and is_of_another_time(reading, later.word)
    )
