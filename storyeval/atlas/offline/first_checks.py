"""A first name with two surnames, and a named character's eyes or hair in two colours."""

from collections.abc import Iterator

from storyeval.atlas.facts import Fact
from storyeval.atlas.findings import Finding
from storyeval.atlas.schema import NodeType
from storyeval.atlas.world import World
from storyeval.text.sentences import ABBREVIATIONS
from storyeval.text.syntax import Parse, Token

_COLOURS = ("black", "blond", "blue", "brown", "green", "grey", "hazel", "red", "white")


def first_findings(world: World, parse: Parse) -> Iterator[Finding]:
    stated: dict[tuple[str, str], Fact] = {}
    for token in parse.tokens:
        for name, attribute, value in _statements(token):
            entity = world.entities.ensure(NodeType.CHARACTER, name.text)
            evidence = world.evidence(token.sentence.span)
            entity.mentions.append(evidence.span)
            fact = Fact(entity.id, attribute, value, evidence)
            world.facts.append(fact)
            first = stated.setdefault((entity.id, attribute), fact)
            if first.value != value and first.evidence != evidence:
                kind = "name" if attribute == "surname" else "appearance"
                message = f"{entity.name}'s {attribute} is {first.value}, then {value}."
                about = (entity.id, attribute, first.value, value)
                passages = (first.evidence, evidence)
                yield Finding.of(kind, entity.name, message, 0.7, passages, about=about)


def _statements(token: Token) -> Iterator[tuple[Token, str, str]]:
    is_title = token.before.lower.rstrip(".") in ABBREVIATIONS
    if token.tag == token.before.tag == "NNP" and token.dep == "nsubj" and not is_title:
        yield token.before, "surname", token.text
    owner = token.child("poss")
    if token.lemma in ("eye", "hair") and owner and owner.tag == "NNP":
        for child in token.children:
            if child.lower in _COLOURS:
                yield owner, f"{token.lemma} colour", child.lower
