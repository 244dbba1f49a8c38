"""A scar or a bad leg that changes sides or moves, and a left-hander who becomes right-handed."""

from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.claims import Claim, clashes, report
from storyeval.continuity.offline.excuses import EXCUSED, says_so
from storyeval.continuity.offline.frames import Value, confidence_of, restatements
from storyeval.continuity.offline.reader.descriptions import bearer_of, describers, likely_bearer
from storyeval.continuity.offline.reader.grammar import (
    modifiers,
    nearby,
    possessor,
    subject_of,
    verb_of,
)
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_SIDES = ("left", "right")
_REACH = 9


def find(reading: Reading) -> Iterator[Finding]:
    claims = [*_marked_parts(reading), *_handedness(reading)]
    for earlier, later, chance in clashes(reading, claims):
        confidence = 0.9 * chance
        if says_so(later.token, "mark"):
            confidence *= EXCUSED
        yield report(reading, "appearance", earlier, later, confidence)
    yield from _restated(reading)


def _restated(reading: Reading) -> Iterator[Finding]:
    """The same mark on someone not yet named, or the same door on the other side of the passage."""
    values = []
    for side in (token for token in reading.tokens if token.lower in _SIDES):
        part = side.after
        if part.lemma in lexicon.words("people.body.markable") and _mark_on(part):
            values.append(Value(part.lemma, side.lower, part))
        elif (side.neighbour(-2).lower, side.before.lower) == ("on", "the") and side.neighbour(
            -3
        ).is_noun:
            values.append(Value(side.neighbour(-3).lemma, side.lower, side))
    for match in restatements(reading, values):
        earlier, later = match.earlier, match.later
        even_at = 1.2 if later.token.lower in _SIDES else 1.0
        confidence = confidence_of(match, even_at) * (
            EXCUSED if says_so(later.token, "mark") else 1
        )
        owners = [reading.person(possessor(each.token)) for each in (earlier, later)]
        if all(owner and owner.names for owner in owners):
            continue  # the claims above have settled it
        message = f"The side ({match.topic}) is first the {earlier.text}, then the {later.text}."
        kind = "place" if later.token.lower in _SIDES else "appearance"
        at, about = (earlier.token, later.token), (later.sort, *_SIDES)
        yield reading.finding(kind, match.shared[0], message, confidence, at, about)


def _marked_parts(reading: Reading) -> Iterator[Claim]:
    for part in reading.uses(lexicon.words("people.body.markable")):
        mark = _mark_on(part) if part.is_noun else None
        if mark is None:
            continue
        mention = (
            part.child("poss") or bearer_of(part, reading.person) or bearer_of(mark, reading.person)
        )
        if mention is None and (verb := verb_of(part)):
            mention = subject_of(verb)
        person = reading.person(mention)
        if mention is None or person is None:
            continue
        what = (
            lexicon.groups("people.marks").get(mark.lemma)
            or lexicon.groups("people.marks")[mark.lower]
        )
        for side in (word for word in modifiers(part) if word.lower in _SIDES):
            limb = lexicon.groups("people.limbs").get(part.lemma, part.lemma)
            yield Claim(
                person,
                mention,
                f"side of the {what} ({limb})",
                side.lower,
                frozenset([side.lower]),
                side,
            )
        if what in ("scar", "tattoo", "birthmark") and mark.lower == what:
            limb = lexicon.groups("people.limbs").get(part.lemma, part.lemma)
            is_known = mark.child("poss") or any(child.lower == "the" for child in mark.children)
            yield Claim(
                person,
                mention,
                what,
                f"on the {part.lemma}",
                frozenset([limb]),
                part,
                weight=0.82 if is_known else 0.7,
            )
            for cause in (
                word
                for word in modifiers(mark)
                if word.lemma in lexicon.words("people.scar_causes")
            ):
                causes = frozenset([lexicon.groups("people.scar_causes")[cause.lemma]])
                yield Claim(
                    person, mention, f"{what} ({limb})", f"from a {cause.lower}", causes, cause
                )


def _mark_on(part: Token) -> Token | None:
    """The word that says what is special about this part of the body."""
    marks = lexicon.words("people.marks")
    verb = verb_of(part)
    close = [
        *describers(part),
        *([verb] if verb else []),
        *reversed(nearby(part, _REACH, 0)),
        *nearby(part, 0, 6),
    ]
    for word in close:
        if word.lemma in marks or word.lower in marks:
            is_tied = (
                word in describers(part)
                or word is verb
                or word in part.ancestors()
                or verb_of(word) is verb
            )
            if is_tied and word is not part:
                return word
    return None


def _handedness(reading: Reading) -> Iterator[Claim]:
    for word in reading.tokens:
        if (
            word.lower == "handed"
            and word.before.text == "-"
            and (side := word.neighbour(-2)).lower in _SIDES
        ):
            mention = bearer_of(word, reading.person) or likely_bearer(word, reading.person)
            if mention and (person := reading.person(mention)):
                yield Claim(
                    person,
                    mention,
                    "better hand",
                    side.lower,
                    frozenset([side.lower]),
                    word,
                    given=False,
                )
