"""Whether a name is a person's, a place's, a vehicle's or something else's, by how it is used."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.grammar import SUBJECTS, is_vocative, preposition_of
from storyeval.continuity.offline.reader.names import Name
from storyeval.text.lemmas import is_in_dictionary
from storyeval.text.syntax import Token

Votes = defaultdict[NodeType, float]


def person_nouns() -> frozenset[str]:
    return lexicon.words("people.nouns", "people.kin", "people.trades", "people.gender")


def is_person_noun(token: Token) -> bool:
    return token.lemma in person_nouns() or token.lemma in lexicon.related("people.trades")


def type_names(names: Sequence[Name]) -> dict[tuple[str, ...], NodeType]:
    """The type of each distinct name, by its words."""
    votes: defaultdict[tuple[str, ...], Votes] = defaultdict(lambda: defaultdict(float))
    uses = Counter(name.words for name in names)
    for name in names:
        _vote_by_use(name, votes[name.words])
    for words, tally in votes.items():
        _vote_by_form(words, tally, uses[words])
    types = {words: _winner(tally) for words, tally in votes.items()}
    people = {words for words, kind in types.items() if kind is NodeType.CHARACTER}
    parts = {word for words in people if len(words) > 1 for word in (words[0], words[-1])}
    for words, tally in votes.items():
        # A full name and its parts vouch for each other.
        if len(words) == 1 and words[0] in parts:
            tally[NodeType.CHARACTER] += 1 + uses[words] / 3
        elif 1 < len(words) < 4 and (words[:1] in people or words[-1:] in people):
            tally[NodeType.CHARACTER] += 1.2 if (words[:1] in people) else 0.6
    return {words: _winner(tally) for words, tally in votes.items()}


def _winner(tally: Votes) -> NodeType:
    kind = max(tally, key=tally.__getitem__, default=NodeType.CONCEPT)
    return kind if tally[kind] >= 0.5 else NodeType.CONCEPT


def _vote_by_form(words: tuple[str, ...], tally: Votes, uses: int) -> None:
    lower = [word.lower() for word in words]
    whole, weight = " ".join(lower), 1 + uses / 2
    kind = lexicon.groups("places.kinds").get(lower[-1])
    is_given = lower[0] in lexicon.words("names.given")
    if whole in lexicon.words("time.months"):
        tally[NodeType.TIME_POINT] += weight
    elif whole in lexicon.words("places.known.peoples", "things.brands"):
        tally[NodeType.CONCEPT] += weight
    elif whole in lexicon.words("places.known"):
        tally[NodeType.LOCATION] += weight
    elif lower[0] in ("st", "saint", "mt", "mount", "fort", "port", "lake") and len(words) > 1:
        tally[NodeType.LOCATION] += 3 * weight
    elif kind and len(words) > 1 and not (is_given and len(words) == 2):
        tally[NodeType(kind)] += 2 * weight
    elif is_given and len(words) < 4:
        tally[NodeType.CHARACTER] += weight
    elif len(words) > 1 and all(map(is_in_dictionary, lower)):
        tally[NodeType.CONCEPT] += 0.9


def _vote_by_use(name: Name, tally: Votes) -> None:
    head, before = name.head, name.first.before
    governor = head.head
    if name.titles:
        tally[NodeType.CHARACTER] += 3
    if (before.lower in ("the", "a", "an") or before.tag == "PRP$") and head.dep != "compound":
        tally[NodeType.CONCEPT] += 0.8
    tally[NodeType.CHARACTER] += _as_person(name, head)
    if preposition_of(head) == "aboard":
        tally[NodeType.VEHICLE] += 4
    elif preposition_of(head) in ("in", "near", "across", "throughout") or (
        preposition_of(head) in ("to", "at", "from")
        and governor.head.lemma in lexicon.words("verbs.moving")
    ):
        tally[NodeType.LOCATION] += 0.7
    for noun in _nouns_for(name, head):
        if is_person_noun(noun):
            tally[NodeType.CHARACTER] += 2
        elif kind := lexicon.groups("places.kinds").get(noun.lemma):
            tally[NodeType(kind)] += 4 if kind == NodeType.VEHICLE else 1


def _as_person(name: Name, head: Token) -> float:
    verb = head.head.lemma
    if head.dep in SUBJECTS:
        if verb in lexicon.words("verbs.speech", "verbs.human"):
            return 2
        is_likely = verb in lexicon.words("verbs.living") or (
            verb != "be" and not is_in_dictionary(name.words[0].lower())
        )
        return 0.5 if is_likely and name.first.before.tag != "DT" else 0.3
    if head.dep == "poss":
        return 2 if verb in lexicon.words("people.body.parts", "people.kin") else 0.3
    if name.first.before.lemma in ("say", "ask", "reply", "cry") and not head.quoted:
        return 2
    return 0.6 * is_vocative(name.first, name.last)


def _nouns_for(name: Name, head: Token) -> list[Token]:
    """Common nouns that stand for the same thing: "the ship Petrel", "Ann, a nurse"."""
    nouns = [child for child in head.children if child.dep == "appos"]
    if head.dep == "appos":
        nouns.append(head.head)
    if name.first.before.tag == "NN":
        nouns.append(name.first.before)
    if name.first.before.lower in ("named", "called"):
        nouns.append(name.first.before.head)
    if name.first.before.lemma == "be" and name.first.neighbour(-2).lower == "name":
        nouns += (child for child in name.first.neighbour(-2).children if child.dep == "poss")
    return [noun for noun in nouns if noun.text.islower() and not noun.is_plural]
