"""Mentions of things that a story may follow: a coat, a key, a horse."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.grammar import (
    determiner,
    first_conjunct,
    modifiers,
    possessor,
    subject_of,
)
from storyeval.continuity.offline.reader.name_types import is_person_noun
from storyeval.continuity.offline.reader.referents import Referents
from storyeval.text.syntax import Token

_HAVING = ("wear", "have", "own", "carry", "don", "dress", "clad", "drape", "drive")


@dataclass(frozen=True, slots=True)
class Thing:
    """`noun` is one word for all its synonyms. `article` is as `grammar.determiner` gives it."""

    token: Token
    noun: str
    article: str
    owner: Person | None

    @property
    def is_known(self) -> bool:
        """Spoken of as something that the reader has met."""
        return self.article in ("definite", "possessed")


def find_things(tokens: Sequence[Token], referents: Referents) -> dict[str, list[Thing]]:
    """Mentions by noun. Any noun counts that is neither a person nor scenery."""
    things = defaultdict(list)
    same = lexicon.groups("things.same")
    for token in tokens:
        if not _heads_a_phrase(token) or is_person_noun(token) or token.index in referents.who:
            continue
        if token.lemma in lexicon.words("things.nouns.scenery", "people.body.parts"):
            continue
        noun = same.get(token.lemma, token.lemma)
        things[noun].append(Thing(token, noun, _article(token), owner_of(token, referents)))
    return dict(things)


def _heads_a_phrase(token: Token) -> bool:
    if token.tag in ("NN", "NNS") or (
        token.tag == "NNP"
        and (token.text.isupper() or token.lower in lexicon.words("things.brands"))
    ):
        is_modifier = token.dep in ("compound", "amod", "nmod") and token.after.tag[:2] in (
            "NN",
            "HY",
            "JJ",
        )
        return not is_modifier or token.after.lower in lexicon.words("things.nouns.seldom_nouns")
    # The tagger takes the noun of "the brass bell hung" for a verb.
    return (
        token.before.tag in ("JJ", "NN")
        and token.lower in lexicon.words("things.nouns.kept", "things.nouns.skins")
        and determiner(token) != "bare"
    )


def is_followed(noun: str) -> bool:
    """Listed among the things that stories keep track of."""
    kinds = (
        "things.nouns.kept",
        "things.nouns.worn",
        "things.nouns.pets",
        "things.same",
        "things.brands",
    )
    return noun in lexicon.words(*kinds)


def kind_words(noun: Token) -> set[str]:
    """Nouns that tell one thing of a sort from another, as "music" does in "music box"."""
    qualities = lexicon.words("things.colours", "things.materials")
    return {
        word.lemma
        for word in modifiers(noun)
        if word.is_noun
        and word.lower not in qualities
        and word.lower not in lexicon.related("things.materials")
        and word.lower not in lexicon.related("things.colours")
    }


def _article(noun: Token) -> str:
    article = determiner(noun)
    if article == "bare" and noun.dep == "pobj" and noun.head.head.lemma in ("pair", "set"):
        return determiner(noun.head.head)
    return article


def owner_of(noun: Token, referents: Referents) -> Person | None:
    if owner := possessor(noun):
        return referents.owner(owner)
    noun = first_conjunct(noun)
    if noun.dep == "pobj" and noun.head.head.lemma == "pair":
        noun = noun.head.head
    governor = noun.head.head if noun.dep == "pobj" and noun.head.lower == "in" else noun.head
    if governor.is_verb and governor.lemma in _HAVING and noun.dep in ("dobj", "pobj"):
        return referents.owner(subject_of(governor))
    return referents.who.get(governor.index) if noun.dep == "pobj" else None
