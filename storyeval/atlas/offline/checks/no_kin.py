"""A relative of someone who is said to have none."""

from collections.abc import Iterator

from storyeval.atlas.findings import Finding
from storyeval.atlas.offline.checks.ties import read_ties
from storyeval.atlas.offline.excuses import EXCUSED, says_so
from storyeval.atlas.offline.reader.coreference import equated
from storyeval.atlas.offline.reader.descriptions import bearer_of
from storyeval.atlas.offline.reader.grammar import determiner, first_conjunct, modifiers, subject_of
from storyeval.atlas.offline.reading import Reading
from storyeval.text.syntax import Token

_SIBLINGS = ("sister", "brother")
_RULES_OUT = {
    "sibling": _SIBLINGS,
    "child": ("son", "daughter"),
    "family": (*_SIBLINGS, "son", "daughter", "wife", "husband"),
    "kid": ("son", "daughter"),
    **{kin: (kin,) for kin in (*_SIBLINGS, "son", "daughter", "wife", "husband")},
}


def _kin_denied(reading: Reading) -> Iterator[tuple[Token, Token | None, tuple[str, ...]]]:
    for noun in reading.uses(_RULES_OUT):
        if noun.lemma == "child" and noun.before.lower == "only" and not noun.child("poss"):
            stance = reading.stance(noun)
            if stance.is_real:
                yield noun, bearer_of(noun, reading.person), _SIBLINGS
        elif (had := first_conjunct(noun)).dep == "dobj" and had.head.lemma == "have":
            stance = reading.stance(noun)
            is_final = noun.after.dep in ("punct", "cc") or noun.after.index < 0
            is_denied = stance.negated or reading.stance(had).negated
            if is_denied and not stance.supposed and is_final and not modifiers(noun):
                yield noun, _same_as(reading, subject_of(had.head)), _RULES_OUT[noun.lemma]


def _same_as(reading: Reading, subject: Token | None) -> Token | None:
    """In "a man who had no sons, Orr left it all to us", the man is Orr."""
    if subject and subject.is_noun and determiner(subject) == "indefinite":
        main = next(
            (
                word
                for word in subject.sentence.tokens
                if word.dep == "nsubj" and word.index > subject.index and word.head.dep == "ROOT"
            ),
            None,
        )
        return main or next(iter(equated(subject)), subject)
    return subject


def find(reading: Reading) -> Iterator[Finding]:
    denials = list(_kin_denied(reading))
    ties = list(read_ties(reading)) if denials else []
    for noun, mention, kinds in denials:
        person = reading.person(mention)
        fitting = [
            tie
            for tie in ties
            if tie.owner is person and tie.kin in kinds and tie.token.sentence is not noun.sentence
        ]
        if mention is None or person is None or not fitting:
            continue
        tie = max(fitting, key=lambda each: each.sureness)
        confidence = 0.85 * tie.sureness * reading.sureness(mention)
        if tie.token.index > noun.index and tie.kin not in _SIBLINGS:
            confidence *= 0.5  # people marry, and children are born
        if says_so(noun, "any", "kin", reach=6) or says_so(tie.token, "kin", reach=4):
            confidence *= EXCUSED
        message = f"{person.name} has a {tie.kin}, and is also said to have none."
        yield reading.finding(
            "kinship", person.name, message, confidence, (tie.token, noun), (person.key, tie.kin)
        )
