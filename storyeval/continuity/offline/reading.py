"""A story as the checks see it: its words indexed, its people known, and its world to fill."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from storyeval.continuity.findings import Finding
from storyeval.continuity.graph.entities import Entity
from storyeval.continuity.graph.facts import NARRATOR, UNKNOWN_SPEAKER, Evidence, Fact, Stance
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.coreference import FIRST_PERSON, SECOND_PERSON
from storyeval.continuity.offline.reader.durations import Duration, find_durations
from storyeval.continuity.offline.reader.gender import PRONOUNS
from storyeval.continuity.offline.reader.numbers import Number, find_numbers
from storyeval.continuity.offline.reader.referents import find_referents
from storyeval.continuity.offline.reader.stance import stance_of
from storyeval.continuity.offline.reader.things import Thing, find_things
from storyeval.core import Span
from storyeval.text.syntax import Parse, Sentence, Token

SHORT_STORY = 15_000
"""Tokens. Over more than this, things are replaced and words recur by chance."""

_LONGEST_PASSAGE = 320
_SPEAKER_SURENESS = {"tag": 0.95, "action": 0.85, "turn": 0.65}
_RIVALS_WITHIN = 60
_ASKED_WITHIN = 20
_LARGE_CAST = 60


class Reading:
    def __init__(self, world: StoryGraph, parse: Parse) -> None:
        self.world = world
        self.tokens = parse.tokens
        self.sentences = parse.sentences
        self.referents = find_referents(parse)
        self.people = self.referents.people
        self.by_lemma: defaultdict[str, list[Token]] = defaultdict(list)
        for token in parse.tokens:
            self.by_lemma[token.lemma].append(token)
        self._entities: dict[Person, Entity] = {}
        for person in self.people:
            self.entity_of(person)

    @cached_property
    def numbers(self) -> list[Number]:
        return list(find_numbers(self.tokens))

    @cached_property
    def durations(self) -> list[Duration]:
        return list(find_durations(self.uses(lexicon.words("time.units")), self.numbers))

    @cached_property
    def things(self) -> dict[str, list[Thing]]:
        """Each mention of a portable or wearable thing, by the thing's noun."""
        return find_things(self.tokens, self.referents)

    @property
    def has_large_cast(self) -> bool:
        """So many people that two of them are likely to share a name."""
        return len(self.people) > _LARGE_CAST

    def uses(self, lemmas: Iterable[str]) -> list[Token]:
        """Every use of these words, in the text's order."""
        found = (token for lemma in lemmas for token in self.by_lemma.get(lemma, ()))
        return sorted(found, key=lambda token: token.index)

    def count(self, lemma: str) -> int:
        return len(self.by_lemma.get(lemma, ()))

    def person(self, token: Token | None) -> Person | None:
        if token is None:
            return None
        name = self.referents.name_at.get(token.index)
        return self.referents.who.get((name.head if name else token).index)

    def sureness(self, mention: Token) -> float:
        """How likely it is that `person` has this word right."""
        if mention.index in self.referents.name_at:
            return 1.0
        if mention.lower in FIRST_PERSON or mention.lower in SECOND_PERSON:
            turn = self.referents.turn_at.get(mention.index)
            if turn is None:
                return 0.95
            return _SPEAKER_SURENESS[turn.basis] if mention.lower in FIRST_PERSON else 0.65
        if mention.lower in PRONOUNS:
            return (0.65 if self._has_rival(mention) else 0.92) * (0.85 if mention.quoted else 1)
        owner = mention.child("poss")
        return self.sureness(owner) if owner and self.person(owner) else 0.8

    def _has_rival(self, pronoun: Token) -> bool:
        meant, gender = self.person(pronoun), PRONOUNS[pronoun.lower]
        before = range(pronoun.index - _RIVALS_WITHIN, pronoun.index)
        return any(
            other is not meant and other.gender == gender and not other.is_narrator
            for at in before
            if (other := self.referents.who.get(at)) and self.tokens[at].quoted == pronoun.quoted
        )

    def stance(self, token: Token, *, given: bool = False) -> Stance:
        return stance_of(token, self.sentences, given=given)

    def scene(self, token: Token) -> int:
        return self.world.scene_at(token.start)

    def around(self, token: Token, back: int, on: int) -> Iterator[Token]:
        """The words of this sentence, of `back` sentences before it and of `on` after it."""
        at = token.sentence.index
        for sentence in self.sentences[max(0, at - back) : at + on + 1]:
            yield from sentence.tokens

    def time_between(self, earlier: Token, later: Token) -> float:
        """The most seconds that are said to pass, up to the end of the later word's sentence."""
        end = later.sentence.tokens[-1].index
        return sum(
            span.high
            for span in self.durations
            if span.use == "later" and earlier.index < span.unit.index <= end
        )

    def answerer(self, token: Token, question: str) -> Token | None:
        """A mention of the speaker, if the word opens their answer to a question with this text."""
        turn = self.referents.turn_at.get(token.index)
        if turn is None or turn.speaker is None or token not in turn.spoken[:2]:
            return None
        before = self.tokens[max(0, token.index - _ASKED_WITHIN) : token.index]
        if question not in " ".join(word.lower for word in before if word.quoted):
            return None
        return min(turn.speaker.mentions, key=lambda each: abs(each.index - token.index))

    def entity_of(self, person: Person) -> Entity:
        if person not in self._entities:
            aliases = {form for name in person.names for form in (name.text, name.with_title)}
            entity = self.world.entities.add(
                NodeType.CHARACTER, person.name, sorted(aliases), key=person.key
            )
            entity.titles, entity.is_narrator = person.titles, person.is_narrator
            entity.mentions = [self.span_of(token) for token in person.mentions]
            self._entities[person] = entity
        return self._entities[person]

    def span_of(self, token: Token) -> Span:
        name = self.referents.name_at.get(token.index)
        return Span(name.first.start, name.last.end) if name else Span(token.start, token.end)

    def record(
        self, entity: Entity, attribute: str, value: str, token: Token, stance: Stance
    ) -> None:
        source = NARRATOR
        if turn := self.referents.turn_at.get(token.index):
            source = self.entity_of(turn.speaker).id if turn.speaker else UNKNOWN_SPEAKER
        self.world.add(Fact(entity.id, attribute, value, self.passage(token), source, stance))

    def passage(self, token: Token) -> Evidence:
        """The word's sentence, or as much of a long one as stands nearest to the word."""
        return self._excerpt(token, token.sentence.tokens)

    def passages(self, one: Token, other: Token) -> tuple[Evidence, Evidence]:
        """Two passages that do not overlap, even if the words share a sentence."""
        one, other = sorted((one, other), key=lambda token: token.index)
        if one.sentence is not other.sentence or one is other:
            return self.passage(one), self.passage(other)
        cut = _cut_between(one.sentence, one, other)
        tokens = one.sentence.tokens
        return self._excerpt(one, tokens[:cut]), self._excerpt(other, tokens[cut:])

    def _excerpt(self, token: Token, tokens: list[Token]) -> Evidence:
        # Measured in the words' own lengths, so that line ends and indents cannot move the cut.
        size = 0
        kept: list[Token] = []
        for each in sorted(tokens, key=lambda each: abs(each.index - token.index)):
            size += len(each.text) + 1
            if kept and size > _LONGEST_PASSAGE:
                break
            kept.append(each)
        span = Span(min(each.start for each in kept), max(each.end for each in kept))
        return self.world.evidence(span)

    def finding(
        self,
        kind: str,
        entity: str,
        message: str,
        confidence: float,
        at: tuple[Token, Token],
        about: Iterable[str],
    ) -> Finding:
        message = message[0].upper() + message[1:]
        if at[0] is at[1]:
            confidence = 0.0  # one word, read in two ways
        one, other = (self.referents.turn_at.get(token.index) for token in at)
        if (
            one
            and other
            and 0 < abs(one.paragraph - other.paragraph) <= 2
            and one.speaker is not other.speaker
        ):
            confidence *= 0.6  # one speaker may be correcting the other
        return Finding.of(kind, entity, message, confidence, self.passages(*at), about=about)


def _cut_between(sentence: Sentence, one: Token, other: Token) -> int:
    first = sentence.tokens[0].index
    places = range(one.index - first + 1, other.index - first + 1)
    pauses = [at for at in places if sentence.tokens[at - 1].dep == "punct"]
    return pauses[-1] if pauses else places[len(places) // 2]
