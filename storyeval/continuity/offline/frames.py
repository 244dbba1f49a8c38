"""Two statements of one fact, recognised by the words that they share.

"The bridge fell nine years ago" and "since the bridge had fallen, twelve years before" have one
frame and two values. The frame of a value is the content words nearest to it in the parse.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.grammar import nearby
from storyeval.continuity.offline.reading import SHORT_STORY, Reading
from storyeval.text.syntax import Token

_BY_DISTANCE = (1.0, 1.0, 0.75, 0.5)
_TIED = 2
_UNTIED = 0.6
_BESIDE = 0.5
_ELSEWHERE = 0.25
_PERSON = 0.25
_EMPTY = (
    "cues.light",
    "time.units",
    "time.months",
    "time.day",
    "numbers.units",
    "numbers.scales",
    "numbers.ordinals",
    "verbs.speech",
)
_LATEST_COMPARED = 200
_FLASH = 1500
_SHORT_SENTENCE = 12
"""Both in tokens."""
_FEW_MATCHES = 1.15
_BREATH = 2
"""Sentences."""


@dataclass(slots=True, eq=False)
class Value:
    """A value of some `sort`, such as a month or a sum of money, at `token`."""

    sort: str
    text: str
    token: Token
    amount: float = 0.0
    weight: float = 1.0
    frame: dict[str, float] = field(default_factory=dict)
    subject: frozenset[str] = frozenset()
    """The words of the frame that the grammar ties to the value: what it is a value of."""


@dataclass(frozen=True, slots=True)
class Restatement:
    earlier: Value
    later: Value
    shared: tuple[str, ...]
    """The words in common, the most telling first."""
    strength: float

    @property
    def topic(self) -> str:
        return ", ".join(self.shared[:3])

    @property
    def anchoring(self) -> float:
        """Two figures that merely stand near the same words are seldom figures of one thing."""
        return 1.0 if self.earlier.subject & self.later.subject else _UNTIED

    def finding(self, reading: Reading, kind: str, what: str, confidence: float) -> Finding:
        earlier, later = self.earlier, self.later
        message = f"{what} ({self.topic}) is first {earlier.text}, then {later.text}."
        at, about = (earlier.token, later.token), (later.sort, earlier.text, later.text)
        return reading.finding(kind, self.shared[0], message, confidence, at, about)


def restatements(
    reading: Reading,
    values: Iterable[Value],
    differ: Callable[[Value, Value], bool] = lambda one, other: one.text != other.text,
) -> Iterator[Restatement]:
    """For each value, the earlier one most like it in frame, if that one differs from it."""
    seen: defaultdict[str, list[Value]] = defaultdict(list)
    ordered = sorted(values, key=lambda value: value.token.index)
    everything: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for value in ordered:
        value.frame |= frame_of(reading, value.token)
        value.subject = _subject_of(reading, value.token)
        for word in ("", *(word for word, weight in value.frame.items() if weight >= _BESIDE)):
            everything[value.sort, word].add(value.text)
    for later in ordered:
        candidates = [
            _compare(earlier, later)
            for earlier in seen[later.sort][-_LATEST_COMPARED:]
            if earlier.frame.keys() & later.frame.keys()
            and earlier.token.sentence is not later.token.sentence
        ]
        seen[later.sort].append(later)
        against = [each for each in candidates if differ(each.earlier, later)]
        if not against:
            continue
        best = max(against, key=lambda each: each.strength)
        agreeing = [each.strength for each in candidates if not differ(each.earlier, later)]
        is_contrast = in_one_breath(best.earlier.token, later.token)
        if not is_contrast and max(agreeing, default=0) < best.strength / 2:
            # A value that the story has given more than once is harder to explain away.
            repeats = sum(
                each.earlier.text == best.earlier.text and each.strength > best.strength / 2
                for each in against
            )
            weight = _surprise(reading, best, everything) * (1.2 if repeats > 1 else 1)
            yield replace(best, strength=best.strength * weight)


def in_one_breath(earlier: Token, later: Token) -> bool:
    """Two values so close together are a list or a contrast, which the writer has in view."""
    one, other = earlier.sentence, later.sentence
    return one.paragraph == other.paragraph and other.index - one.index <= _BREATH


def _surprise(
    reading: Reading, match: Restatement, stated: Mapping[tuple[str, str], set[str]]
) -> float:
    """How much the match says in this story.

    More, where such values are few or the story is very short. Less in a log, which gives a new
    value each time in the same words, and in a long book, which has many near misses.
    """
    sort = match.later.sort
    in_frame, in_all = (len(stated.get((sort, word), ())) for word in (match.shared[0], ""))
    size = len(reading.tokens)
    by_length = min(1.0, 2 * SHORT_STORY / size) ** 0.2 * (_FEW_MATCHES if size < _FLASH else 1)
    return float(by_length * (2 / max(2, in_frame)) ** 0.6 * (1 + 0.6 / max(2, in_all)))


def _compare(earlier: Value, later: Value) -> Restatement:
    weights = {
        word: (weight * earlier.frame[word]) ** 0.5
        for word, weight in later.frame.items()
        if word in earlier.frame
    }
    shared = tuple(sorted(weights, key=lambda word: (-weights[word], word)))
    gap = later.token.index - earlier.token.index
    # The more text lies between, the more pairs there are that share words by chance.
    by_chance = min(1.0, (SHORT_STORY / gap) ** 0.2) if gap else 1.0
    return Restatement(earlier, later, shared, sum(weights.values()) * by_chance)


def _subject_of(reading: Reading, token: Token) -> frozenset[str]:
    return frozenset(
        _key(word)
        for word, distance in _distances(token).items()
        if distance <= _TIED
        and word is not token
        and _worth(reading, word)
        and not reading.person(word if word.text.istitle() else None)
    )


def _key(word: Token) -> str:
    return lexicon.groups("cues.akin").get(word.lemma, word.lemma)


def frame_of(reading: Reading, token: Token) -> dict[str, float]:
    # A short sentence leans on the one before it, as an answer does on its question.
    is_short = len(token.sentence.tokens) < _SHORT_SENTENCE
    nearness = dict.fromkeys(reading.around(token, 1, 0), _ELSEWHERE) if is_short else {}
    nearness |= dict.fromkeys(nearby(token, 20, 20), _ELSEWHERE)
    nearness |= dict.fromkeys(nearby(token, 4, 4), _BESIDE)
    for word, distance in _distances(token).items():
        nearness[word] = max(nearness.get(word, 0), _BY_DISTANCE[distance])
    frame: dict[str, float] = {}
    for word, near in nearness.items():
        person = reading.person(word) if word.tag[:3] == "PRP" or word.text.istitle() else None
        if word is not token and (worth := _PERSON if person else _worth(reading, word)):
            key = person.name if person else _key(word)
            frame[key] = max(frame.get(key, 0), near * worth)
    return frame


def _distances(token: Token) -> dict[Token, int]:
    """Content words between here and each word of the sentence's tree, that word included."""
    distances, queue = {token: 0}, [token]
    for word in queue:
        for other in (word.head, *word.children):
            distance = distances[word] + (other.is_noun or other.is_verb or other.tag == "JJ")
            if other not in distances and distance < len(_BY_DISTANCE):
                distances[other] = distance
                queue.append(other)
    return distances


def _worth(reading: Reading, word: Token) -> float:
    if not (word.is_noun or word.is_verb or word.tag == "JJ") or len(word.text) < 3:
        return 0.0
    if word.lemma == "know" and reading.person(word.child("dobj")):
        return 1.0
    if word.lemma in lexicon.words(*_EMPTY) or not word.text.isalpha():
        return 0.0
    if word.lemma in lexicon.words("people.body.parts"):
        return 0.4
    uses = reading.count(word.lemma) / max(1.0, len(reading.tokens) / SHORT_STORY) ** 0.7
    rarity = 1.2 if uses <= 4 else 1.0 if uses <= 12 else 0.75
    return rarity * (1.0 if word.is_noun else 0.8 if word.is_verb else 0.6)


def confidence_of(match: Restatement, even_at: float) -> float:
    """`even_at` is the strength at which half of such matches are real errors."""
    odds = (match.strength / even_at) ** 3
    return float(0.9 * odds / (0.8 + odds) * match.earlier.weight * match.later.weight)
