"""A thing that was destroyed, lost or given away, and is back in someone's hands."""

from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.excuses import (
    EXCUSED,
    changed_between,
    is_in_the_moment,
    is_of_another_time,
    says_so,
)
from storyeval.continuity.offline.identity import same_thing, thing_entity
from storyeval.continuity.offline.reader.fates import fate_of, giver_of, holder_of, user_of
from storyeval.continuity.offline.reader.things import Thing, is_followed
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_WEIGHTS = {"destroyed": 0.8, "thrown away": 0.8, "lost": 0.7, "given up": 0.7}
_HANDED_OVER = 0.6
_MENTIONS_FOLLOWED = 40


def find(reading: Reading) -> Iterator[Finding]:
    for noun, things in reading.things.items():
        for place, thing in enumerate(things):
            later = things[place + 1 : place + _MENTIONS_FOLLOWED]
            if thing.is_known and (fate := fate_of(thing.token)):
                verb, how = fate
                stance = reading.stance(verb)
                if is_followed(noun):
                    reading.record(thing_entity(reading, thing), "fate", how, verb, stance)
                if stance.is_real:
                    yield from _comes_back(reading, thing, verb, how, later)
            elif later and is_followed(noun) and not thing.token.quoted:
                yield from _kept_after_giving(reading, thing, later)


def _is_now(reading: Reading, thing: Thing, since: Token) -> bool:
    """The narration tells of it as plain fact, well after the event."""
    token = thing.token
    if token.quoted or is_in_the_moment(reading, since, token):
        return False
    return reading.stance(token).is_plain and not is_of_another_time(reading, token)


def _comes_back(
    reading: Reading, lost: Thing, verb: Token, how: str, later: list[Thing]
) -> Iterator[Finding]:
    # One also loses one's temper, and gives up hope.
    is_a_thing = is_followed(lost.noun) or how in ("destroyed", "thrown away")
    for back in later:
        user = holder_of(back.token) or (user_of(back.token) if is_a_thing else None)
        is_used = user and (reading.person(user) or user.lower in ("we", "they"))
        if not is_used or not _is_now(reading, back, verb):
            continue
        if (chance := same_thing(reading, lost, back)) > 0.3:
            yield _finding(reading, lost, back, verb, how, _WEIGHTS[how] * chance)
            return


def _kept_after_giving(reading: Reading, given: Thing, later: list[Thing]) -> Iterator[Finding]:
    """Only the next word of it counts: after any other, it may have changed hands again."""
    giver, verb = giver_of(given.token), given.token.head
    person = reading.person(giver)
    if giver is None or person is None or not reading.stance(verb).is_real:
        return
    back = next((each for each in later if not is_in_the_moment(reading, verb, each.token)), None)
    holder = holder_of(back.token) if back and _is_now(reading, back, verb) else None
    if back and holder and reading.person(holder) is person:
        sure = (reading.sureness(giver) * reading.sureness(holder)) ** 0.5
        confidence = _HANDED_OVER * sure * same_thing(reading, given, back)
        yield _finding(reading, given, back, verb, "handed over", confidence)


def _finding(
    reading: Reading, lost: Thing, back: Thing, verb: Token, how: str, confidence: float
) -> Finding:
    if lost.token.is_plural or lost.noun in lexicon.words("rules.losses.many"):
        confidence *= 0.85 if lost.owner and lost.owner is back.owner else 0.7
    if _is_explained(reading, lost.token, verb, back.token):
        confidence *= EXCUSED
    name = thing_entity(reading, lost).name if is_followed(lost.noun) else f"the {lost.noun}"
    message = f"{name} is {how}, and later is back in use."
    at, about = (verb, back.token), (lost.noun, how)
    return reading.finding("possession", name, message, confidence, at, about)


def _is_explained(reading: Reading, lost: Token, verb: Token, back: Token) -> bool:
    nouns = {lost.lemma, back.lemma}
    if says_so(back, "return", reach=6) or changed_between(
        reading, verb, back, "return", words=nouns
    ):
        return True
    # "She dived and retrieved it", soon after the loss or just before the use.
    return any(
        word.index > verb.index
        and word.after.lower in ("it", "them")
        and (word.lemma in lexicon.words("cues.change.return") or word.neighbour(2).lower == "back")
        for word in (*reading.around(verb, 0, 12), *reading.around(back, 3, 0))
    )
