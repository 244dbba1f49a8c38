"""A ship, a place, a make or a title whose name changes."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from rapidfuzz.distance import Prefix

from storyeval.continuity.findings import Finding
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.checks.naming import is_renamed, likeness
from storyeval.continuity.offline.excuses import EXCUSED, says_so
from storyeval.continuity.offline.frames import frame_of, in_one_breath
from storyeval.continuity.offline.reader.grammar import (
    conjuncts,
    determiner,
    first_conjunct,
    preposition_of,
)
from storyeval.continuity.offline.reader.names import Name
from storyeval.continuity.offline.reading import SHORT_STORY, Reading
from storyeval.text.lemmas import is_in_dictionary
from storyeval.text.syntax import Token

_LATEST_USES = 12
_HOPELESS = 0.01


def find(reading: Reading) -> Iterator[Finding]:
    types = reading.referents.name_types
    names = [
        name
        for name in reading.referents.names
        if not name.titles
        and (_sort(name) or not any(word[1:] != word[1:].lower() for word in name.words))
    ]
    word_uses = Counter(word for name in reading.referents.names for word in name.words)
    totals = Counter(name.words for name in names)
    sorts = Counter(_sort(name) for name in {name.words: name for name in names}.values())
    uses: defaultdict[tuple[str, ...], list[Name]] = defaultdict(list)
    by_clue: defaultdict[object, list[Name]] = defaultdict(list)
    for name in names:
        if types[name.words] is NodeType.TIME_POINT:
            continue
        clues = _clues(reading, name)
        if any(word_uses[word] == 1 for word in name.words) or (
            len(name.words) > 1 and totals[name.words] == 1
        ):
            earlier = {each.words: each for clue in clues for each in by_clue[clue][-_LATEST_USES:]}
            scored = [(_odds(reading, uses[words], name), words) for words in earlier]
            odds, words = max(scored, default=(0.0, ()))
            if words and _sort(name) and _sort(name) == _sort(uses[words][0]):
                odds *= 4 / (sorts[_sort(name)] - 1) ** 1.5  # one make or language, then a second
            if odds > 0.1:
                yield _finding(reading, uses[words], name, odds)
        uses[name.words].append(name)
        for clue in clues:
            by_clue[clue].append(name)


def _clues(reading: Reading, name: Name) -> list[object]:
    """Keys under which a name that this one could be a slip for would have been filed."""
    clues: list[object] = [_slot(reading, name), _sort(name)]
    person = reading.person(name.head)
    if person is None or (len(name.words) > 2 and len(person.names) == 1):
        clues += [
            preposition_of(name.head),
            name.text[:2],
            *(name.words if len(name.words) > 1 else ()),
        ]
    return [clue for clue in clues if clue]


def _sort(name: Name) -> str | None:
    text = name.text.lower()
    brand = lexicon.groups("things.brands").get(text)
    return brand or lexicon.groups("places.known").get(text)


def _slot(reading: Reading, name: Name) -> tuple[object, ...] | None:
    """The place that the name fills: "Ann's ___", "the road to ___", "aboard the ___"."""
    head = name.head
    if owner := reading.person(head.child("poss")):
        return ("owner", owner)
    if name.first.before.text.isdigit():
        return ("number", name.first.before.text)
    if head.dep == "pobj" and head.head.lower == "aboard":
        return ("aboard",)
    noun = _noun_before(name)
    # A person is a slot's value only as an author or a maker: "her copy of Keats".
    if noun and (not reading.person(head) or (head.head.lower == "of" and noun.child("poss"))):
        return (noun.lemma, head.head.lower)
    if head.dep in ("compound", "amod", "nmod") and head.head.tag in ("NN", "NNS"):
        return None if reading.person(head) else ("before", head.head.lemma)
    if head.dep == "appos" and head.head.tag == "NN" and not reading.person(head):
        return ("after", head.head.lemma)
    return None


def _noun_before(name: Name) -> Token | None:
    """ "Road", in "the road to Rome"."""
    head = name.head
    noun = head.head.before
    return noun if head.dep == "pobj" and noun.tag in ("NN", "NNS") else None


def _odds(reading: Reading, uses: list[Name], later: Name) -> float:
    known = uses[-1]
    if set(known.words) <= set(later.words) or set(later.words) <= set(known.words):
        return 0.0
    if any(use.first.sentence is later.first.sentence for use in uses):
        return 0.0
    odds = 0.02 * _by_form(known, later) * _by_slot(reading, uses, later)
    last = later.words[-1].lower()
    if (
        last != known.words[-1].lower()
        and len(later.words) > 1
        and _is_a_common_noun(reading, last)
    ):
        odds *= 0.2  # Alder Street and Alder River are two things
    odds *= min(1.0, SHORT_STORY * 2 / len(reading.tokens)) ** 0.6
    if odds < _HOPELESS:
        return 0.0
    odds *= 1 + 2.5 * _shared_frame(reading, uses, later)[0] ** 2
    odds *= 3.0 if len(uses) > 4 else 2.0 if len(uses) > 2 else 1.2 if len(uses) == 2 else 0.7
    if later.first.index - known.first.index > SHORT_STORY:
        odds *= 0.3
    if in_one_breath(known.first, later.first):
        odds *= 0.3
    return float(odds)


def _is_a_common_noun(reading: Reading, word: str) -> bool:
    is_used = any(token.text.islower() for token in reading.by_lemma.get(word, ()))
    return is_used or word in lexicon.words("places.kinds")


def _by_form(known: Name, later: Name) -> float:
    if sort := _sort(later):
        is_brand = later.text.lower() in lexicon.words("things.brands")
        return 0.2 if sort != _sort(known) else 12.0 if is_brand else 2.5
    if len(known.words) != len(later.words):
        return 0.5
    changed = [pair for pair in zip(known.words, later.words, strict=True) if pair[0] != pair[1]]
    if len(changed) > 1:
        return 1.0
    old, new = changed[0]
    # A word and another form of it, as Rome and Roman are.
    stem = Prefix.similarity(old, new)
    if stem >= min(len(old), len(new)) - (2 if stem > 3 else 0) or (
        stem > 2 and is_in_dictionary(old.lower()) and is_in_dictionary(new.lower())
    ):
        return 0.0
    alike = likeness(old, new)
    # Two streets share "Street" and are no more alike for it.
    kept = [word for word in known.words if word != old]
    telling = sum(word.lower() not in lexicon.words("places.kinds") for word in kept)
    odds: float = 32.0 ** min(telling, 1.1) * 3.0 ** (len(kept) - telling)
    return odds * (10 if alike > 0.8 else 4 if alike > 0.6 else 1)


def _by_slot(reading: Reading, uses: list[Name], later: Name) -> float:
    slot = _slot(reading, later)
    if slot is None or all(_slot(reading, use) != slot for use in uses[-_LATEST_USES:]):
        return 1.0
    head = later.head
    noun = _noun_before(later) or head.head
    if slot[0] in ("owner", "aboard", "number"):
        return 12.0
    return 16.0 if determiner(noun) in ("definite", "possessed") else 1.5


def _shared_frame(reading: Reading, uses: list[Name], later: Name) -> tuple[float, Name]:
    own = {word.lower() for word in later.words}
    frame = frame_of(reading, later.head)

    def overlap(use: Name) -> float:
        other = frame_of(reading, use.head)
        return sum((frame[word] * other[word]) ** 0.5 for word in frame.keys() & other.keys() - own)

    scored = [(round(overlap(use), 6), use) for use in [*uses[:2], *uses[2:][-_LATEST_USES:]]]
    return max(scored, key=lambda pair: pair[0])


def _finding(reading: Reading, uses: list[Name], later: Name, odds: float) -> Finding:
    known = _shared_frame(reading, uses, later)[1]
    confidence = 0.9 * odds / (1 + odds)
    if len(conjuncts(first_conjunct(later.head))) > 1:
        confidence *= 0.7  # one of a list
    if is_renamed(reading, later) or says_so(later.head, "any", "thing", reach=8):
        confidence *= EXCUSED
    is_place = reading.referents.name_types[known.words] is NodeType.LOCATION
    message = f"{later.text} appears once, where the story had {known.text}."
    at, about = (known.head, later.head), (known.text, later.text)
    return reading.finding(
        "place" if is_place else "name", known.text, message, confidence, at, about
    )
