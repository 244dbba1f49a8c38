"""A relative who is never heard of again, standing where a known one should."""

from collections import Counter
from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.checks.ties import Tie, read_ties
from storyeval.continuity.offline.excuses import EXCUSED, is_of_another_time, says_so
from storyeval.continuity.offline.reader.grammar import first_conjunct
from storyeval.continuity.offline.reading import Reading

_IN_VIEW = 1200
"""Tokens."""
_CONFIDENCE = 0.68


def find(reading: Reading) -> Iterator[Finding]:
    kinds = lexicon.groups("people.kin")
    heard = Counter(kinds[token.lemma] for token in reading.uses(kinds))
    ties = [tie for tie in read_ties(reading) if tie.owner]
    for later in ties:
        if heard[later.kin] > 1 or later.relative or not _is_present(reading, later):
            continue
        known = [tie for tie in ties if _could_be(tie, later) and heard[tie.kin] > 1]
        if not known:
            continue
        earlier = known[-1]
        confidence = _CONFIDENCE * max(tie.sureness for tie in known) ** 0.5
        if reading.scene(later.token) - reading.scene(earlier.token) > 1:
            confidence *= 0.7
        if says_so(later.token, "kin", reach=8) or any(
            kinds.get(word.lemma) == earlier.kin for word in later.token.sentence.tokens
        ):
            confidence *= EXCUSED
        owner = str(later.owner)
        message = f"{owner}'s {later.kin} is never introduced, and seems to be their {earlier.kin}."
        at, about = (earlier.token, later.token), (earlier.kin, later.kin)
        yield reading.finding("kinship", owner, message, confidence, at, about)


def _could_be(known: Tie, later: Tie) -> bool:
    alike = lexicon.related("rules.relatives.alike")
    return (
        known.owner is later.owner
        and 0 < later.token.index - known.token.index < _IN_VIEW
        and bool(alike.get(known.kin, frozenset()) & alike.get(later.kin, frozenset()))
    )


def _is_present(reading: Reading, tie: Tie) -> bool:
    """Seen to act or feel in the scene, which someone never introduced could not do."""
    token = tie.token
    if token.quoted or is_of_another_time(reading, token) or not reading.stance(token).is_plain:
        return False
    if first_conjunct(token) is not token or token.child("conj"):
        return False
    head = token.head
    if token.dep == "poss":
        return head.lemma in lexicon.words("rules.relatives.signs")
    if token.dep == "nsubj":
        return (
            head.dep == "ROOT" and head.tag == "VBD" and head.lemma in lexicon.words("verbs.human")
        )
    verb = head.head if token.dep == "pobj" else head
    return verb.lemma in lexicon.words("rules.relatives.facing")
