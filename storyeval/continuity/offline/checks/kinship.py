"""One relative under two words of kinship, or one parent or spouse under two names."""

from collections import Counter
from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.checks.naming import likeness
from storyeval.continuity.offline.checks.ties import Tie, read_ties
from storyeval.continuity.offline.excuses import EXCUSED, changed_between, says_so
from storyeval.continuity.offline.frames import Value, confidence_of, restatements
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.grammar import possessor
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_ONLY_ONE = ("mother", "father", "wife", "husband")
_LOOSE = (
    {"cousin", "niece"},
    {"cousin", "nephew"},
    {"girlfriend", "wife"},
    {"boyfriend", "husband"},
    {"mother", "stepmother"},
    {"father", "stepfather"},
)


def find(reading: Reading) -> Iterator[Finding]:
    ties = list(read_ties(reading))
    named = [tie for tie in ties if tie.relative]
    for tie in named:
        if tie.owner and tie.relative:
            owner, relative = reading.entity_of(tie.owner), reading.entity_of(tie.relative)
            reading.record(
                owner, tie.kin, relative.name, tie.token, reading.stance(tie.token, given=True)
            )
            reading.world.relate(owner, "kinship_with", relative, reading.passage(tie.token))
    yield from _two_words(reading, named)
    yield from _two_names(reading, named)
    yield from _seniority(reading, named)
    yield from _restated(reading, ties)


def _two_words(reading: Reading, ties: list[Tie]) -> Iterator[Finding]:
    for place, later in enumerate(ties):
        about = [
            each
            for each in ties[:place]
            if {each.owner, each.relative} == {later.owner, later.relative}
        ]
        trust = 0.95
        if not about and not reading.has_large_cast:
            # Pronouns mislead more often than names do, so the owners may yet be one.
            about = [
                each
                for each in ties[:place]
                if each.relative is later.relative and min(each.sureness, later.sureness) < 0.9
            ]
            trust = 0.6
        if not about or later.relative is None or any(_agree(each, later) for each in about):
            continue
        earlier = max(about, key=lambda tie: tie.sureness)
        confidence = trust * (earlier.sureness * later.sureness) ** 0.5
        if reading.has_large_cast:
            confidence *= earlier.sureness * later.sureness * 0.75  # namesakes
        if {earlier.kin, later.kin} == {"uncle", "aunt"}:
            confidence *= 0.5  # a couple, known by their surname
        if _is_explained(reading, earlier, later):
            confidence *= EXCUSED
        message = f"{_told(earlier)}, but later {_told(later)}."
        key = (later.relative.key, earlier.kin, later.kin)
        at = (earlier.token, later.token)
        yield reading.finding("kinship", later.relative.name, message, confidence, at, key)


def _agree(one: Tie, other: Tie) -> bool:
    if one.relative is other.relative:
        return one.kin == other.kin or {one.kin, other.kin} in _LOOSE
    inverses = lexicon.related("people.kin_inverse")
    return one.kin not in inverses or other.kin in lexicon.words(f"people.kin_inverse.{one.kin}")


def _told(tie: Tie) -> str:
    return f"{tie.relative} is {tie.owner or 'someone'}'s {tie.kin}"


def _is_explained(reading: Reading, earlier: Tie, later: Tie) -> bool:
    return says_so(later.token, "kin", reach=8) or changed_between(
        reading, earlier.token, later.token, "kin", words=(later.kin,), person=later.relative
    )


def _two_names(reading: Reading, ties: list[Tie]) -> Iterator[Finding]:
    first: dict[tuple[Person | None, str], Tie] = {}
    for later in ties:
        if later.token.index in reading.referents.name_at and later.kin not in _ONLY_ONE:
            continue  # Aunt Ann and Aunt Bea
        earlier = first.setdefault((later.owner, later.kin), later)
        one, other = earlier.relative, later.relative
        if not (later.owner and one and other and one.names and other.names) or one is other:
            continue
        is_new = len(other.names) == 1
        confidence = 0.8 if later.kin in _ONLY_ONE else 0.45 if is_new else 0.15
        if is_new and likeness(one.key, other.key) > 0.6:
            confidence = 0.85
        if not is_new or bool(one.given) != bool(other.given):
            confidence *= 0.6  # "Mrs. Orr" and "Ann" may be one woman
        confidence *= (earlier.sureness * later.sureness) ** 0.5
        if says_so(later.token, "any", "kin", "number", reach=3):
            confidence *= EXCUSED
        message = f"{later.owner}'s {later.kin} is first {one}, then {other}."
        at = (earlier.token, later.token)
        yield reading.finding("name", one.name, message, confidence, at, (one.key, other.key))


def _seniority(reading: Reading, ties: list[Tie]) -> Iterator[Finding]:
    """ "Her little brother Tom", and "her older brother Tom"."""
    ranks = lexicon.groups("people.seniority")
    first: dict[tuple[Person | None, Person | None], Tie] = {}
    for later in ties:
        if later.kin not in ("brother", "sister") or later.token.before.lower not in ranks:
            continue
        earlier = first.setdefault((later.owner, later.relative), later)
        was, now = (ranks[tie.token.before.lower] for tie in (earlier, later))
        if was != now and later.owner and later.relative:
            message = f"{later.relative} is {later.owner}'s {was} {later.kin}, then the {now}."
            confidence = 0.85 * min(earlier.sureness, later.sureness)
            at, about = (earlier.token, later.token), (later.relative.key, was, now)
            yield reading.finding("kinship", later.relative.name, message, confidence, at, about)


def _restated(reading: Reading, ties: list[Tie]) -> Iterator[Finding]:
    """A keepsake or a death that passes to a relative of whom nothing else is heard."""
    kinds = lexicon.groups("people.kin")
    heard = Counter(kinds[token.lemma] for token in reading.uses(kinds))
    owned = Counter((tie.owner, tie.kin) for tie in ties)
    tie_at = {tie.token: tie for tie in ties}
    values = []
    for tie in ties:
        # It tells, if one person's well-known relative gives way to one never heard of.
        standing = min(2, owned[tie.owner, tie.kin] + (heard[tie.kin] == 1))
        frame = {f"{tie.owner}'s": 0.2 * standing} if tie.owner else {}
        if tie.token.after.tag == "POS" and tie.token.neighbour(2).dep == "punct":
            frame["heirloom"] = 0.7  # it had been her mother's
        values.append(Value("kin", tie.kin, tie.token, frame=frame))
    for match in restatements(reading, values):
        earlier, later = tie_at[match.earlier.token], tie_at[match.later.token]
        if owned[later.owner, later.kin] > 1 or later.relative:
            continue
        confidence = confidence_of(match, even_at=1.05 if heard[later.kin] == 1 else 1.6)
        whose = possessor(later.token)
        if not any(_is_a_matter(reading, word, whose) for word in match.shared):
            confidence *= 0.6
        if earlier.owner is not later.owner:
            confidence *= 0.3 if min(earlier.sureness, later.sureness) > 0.9 else 0.8
        if any(kinds.get(word.lemma) == earlier.kin for word in reading.around(later.token, 1, 1)):
            confidence *= EXCUSED
        owner = later.owner.name if later.owner else "someone"
        message = f"What was said of {owner}'s {earlier.kin} is later said of their {later.kin}."
        at, about = (earlier.token, later.token), (earlier.kin, later.kin)
        yield reading.finding("kinship", owner, message, confidence, at, about)


def _is_a_matter(reading: Reading, word: str, whose: Token | None) -> bool:
    """A thing or an event: not a verb, a part of the body, or the one whose kin they are."""
    if whose and word == whose.lemma:
        return False
    if word in lexicon.related("cues.akin"):
        return True
    uses = reading.by_lemma.get(word, ())
    return word not in lexicon.words("people.body.parts") and any(use.is_noun for use in uses)
