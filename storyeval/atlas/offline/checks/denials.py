"""Something denied for good, which the story has shown: a sister of an only child, a "never"."""

from collections import defaultdict
from collections.abc import Iterator

from storyeval.atlas.findings import Finding
from storyeval.atlas.offline import lexicon
from storyeval.atlas.offline.checks.kinship import read_ties
from storyeval.atlas.offline.excuses import EXCUSED, says_so
from storyeval.atlas.offline.reader.descriptions import bearer_of
from storyeval.atlas.offline.reader.grammar import conjuncts, modifiers, objects_of, subject_of
from storyeval.atlas.offline.reading import Reading
from storyeval.text.syntax import Token

_SIBLINGS = ("sister", "brother")
_RULES_OUT = {
    "sibling": _SIBLINGS,
    "child": ("son", "daughter"),
    "kid": ("son", "daughter"),
    **{kin: (kin,) for kin in (*_SIBLINGS, "son", "daughter", "wife", "husband")},
}
_QUALIFIERS = (
    "before",
    "so",
    "such",
    "like",
    "until",
    "this",
    "that",
    "more",
    "again",
    "quite",
    "really",
    "truly",
    "fully",
    "as",
    "since",
    "except",
    "but",
    "much",
    "anything",
)
_REACH = 15_000


def find(reading: Reading) -> Iterator[Finding]:
    yield from _kin(reading)
    yield from _nevers(reading)


def _kin_denied(reading: Reading) -> Iterator[tuple[Token, Token | None, tuple[str, ...]]]:
    for noun in reading.uses(_RULES_OUT):
        if noun.lemma == "child" and noun.before.lower == "only" and not noun.child("poss"):
            stance = reading.stance(noun)
            if stance.is_real:
                yield noun, bearer_of(noun, reading.person), _SIBLINGS
        elif noun.dep == "dobj" and noun.head.lemma == "have" and not modifiers(noun):
            stance = reading.stance(noun)
            is_final = noun.after.dep in ("punct", "cc") or noun.after.index < 0
            if stance.negated and not stance.supposed and is_final:
                kinds = [kin for each in conjuncts(noun) for kin in _RULES_OUT.get(each.lemma, ())]
                yield noun, subject_of(noun.head), tuple(kinds)


def _kin(reading: Reading) -> Iterator[Finding]:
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


def _deed(reading: Reading, verb: Token) -> tuple[object, ...] | None:
    """Who does what to what."""
    doer = reading.person(subject_of(verb))
    target = verb.child("dobj") or next(objects_of(verb, "to", "in", "on"), None)
    if (
        doer is None
        or target is None
        or target.lower in ("it", "them", "anyone", "one", "anything", "what")
    ):
        return None
    return doer, verb.lemma, reading.person(target) or target.lemma


def _nevers(reading: Reading) -> Iterator[Finding]:
    """ "She had never ridden a horse", after she rode one."""
    denied = defaultdict(list)
    for never in reading.uses(["never"]):
        verb = never.head
        if (
            verb.tag != "VBN"
            or verb.lemma in lexicon.words("cues.light", "verbs.perceiving")
            or reading.stance(verb).supposed
        ):
            continue
        if any(word.lower in _QUALIFIERS for word in verb.subtree() if word.index > verb.index):
            continue
        if deed := _deed(reading, verb):
            denied[deed].append(verb)
    for done in reading.uses({str(deed[1]) for deed in denied}):
        deed = _deed(reading, done) if done.tag in ("VBD", "VBN", "VBZ") else None
        for verb in denied.get(deed, ()) if deed else ():
            if (
                verb.sentence.index - done.sentence.index > 3
                and verb.index - done.index < _REACH
                and reading.stance(done).is_real
            ):
                doer, subjects = str(deed[0]), [subject_of(each) for each in (done, verb)]
                confidence = 0.7
                for subject in filter(None, subjects):
                    confidence *= reading.sureness(subject)
                message = (
                    f"{doer} is said never to have {verb.lower} {deed[2]}, but did so earlier."
                )
                yield reading.finding(
                    "event", doer, message, confidence, (done, verb), map(str, deed)
                )
