"""Something that someone is said never to have done, and did earlier."""

from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.grammar import is_perfect, objects_of, subject_of
from storyeval.continuity.offline.reading import SHORT_STORY, Reading
from storyeval.text.syntax import Token

_ACQUAINTANCE = ("meet", "see", "speak", "talk")
_LEADS_TO_A_VERB = ("learn", "teach", "able", "manage", "be")
_JUST_NOW = 3


def find(reading: Reading) -> Iterator[Finding]:
    for never in reading.uses(["never"]):
        verb = never.head
        subject = subject_of(verb)
        doer = reading.person(subject)
        if subject is None or doer is None or not _is_unqualified(reading, verb):
            continue
        deed = _main_verb(verb)
        done, weight = _met(reading, doer, deed) or _done(reading, doer, deed) or (None, 0.0)
        if done is not None:
            message = f"{doer} is said never to have done this ({deed.lemma}), and did it earlier."
            confidence = weight * reading.sureness(subject) * (0.8 if verb.quoted else 1)
            about = (doer.key, deed.lemma, *sorted(map(str, _particulars(reading, deed))))
            yield reading.finding("event", doer.name, message, confidence, (done, never), about)


def _is_unqualified(reading: Reading, verb: Token) -> bool:
    """Not "never before", "never so tired" or "would never have"."""
    qualifiers = lexicon.words("cues.qualifiers")
    is_qualified = any(
        word.lower in qualifiers for word in verb.subtree() if word.index > verb.index - 2
    )
    return is_perfect(verb) and not is_qualified and not reading.stance(verb).supposed


def _main_verb(verb: Token) -> Token:
    """ "Ride", in "had never learned to ride"."""
    while verb.lemma in _LEADS_TO_A_VERB and (inner := verb.child("xcomp", "acomp")):
        verb = inner
    return verb


def _particulars(reading: Reading, verb: Token) -> set[Person | str]:
    parts = [*filter(None, [verb.child("dobj")]), *objects_of(verb)]
    return {
        reading.person(part) or part.lemma
        for part in parts
        if part.is_noun or part.lower in ("him", "her")
    }


def _met(reading: Reading, doer: Person, deed: Token) -> tuple[Token, float] | None:
    """They have talked, one calling the other by name."""
    if deed.lemma not in _ACQUAINTANCE or deed.child("ccomp", "xcomp", "oprd", "advcl"):
        return None
    others = _particulars(reading, deed)
    for turn in reading.referents.turns if len(others) == 1 else ():
        at = turn.spoken[0]
        is_between = turn.basis != "turn" and any(
            {turn.speaker, called} == {doer, *others} for called in turn.called
        )
        if is_between and at.sentence.index < deed.sentence.index - _JUST_NOW:
            return at, 0.7
    return None


def _done(reading: Reading, doer: Person, deed: Token) -> tuple[Token, float] | None:
    particulars = _particulars(reading, deed)
    if not particulars or deed.lemma in lexicon.words(
        "cues.light", "verbs.perceiving", "verbs.speech"
    ):
        return None
    for done in reading.by_lemma[deed.lemma]:
        is_earlier = (
            deed.index - SHORT_STORY < done.index
            and done.sentence.index < deed.sentence.index - _JUST_NOW
        )
        subject = subject_of(done) if is_earlier and done.is_verb and done.tag != "VB" else None
        if (
            subject
            and reading.person(subject) is doer
            and particulars <= _particulars(reading, done)
            and reading.stance(done).is_real
        ):
            return done, 0.7 * reading.sureness(subject)
    return None
