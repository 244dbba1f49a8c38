"""A thing that was destroyed, lost or given up, and is back in someone's hands."""

from collections.abc import Iterator

from storyeval.atlas.findings import Finding
from storyeval.atlas.offline import lexicon
from storyeval.atlas.offline.excuses import EXCUSED, changed_between, is_of_another_time, says_so
from storyeval.atlas.offline.identity import same_thing, thing_entity
from storyeval.atlas.offline.reader.grammar import SUBJECTS, modifiers, nearby, objects_of, verb_of
from storyeval.atlas.offline.reader.things import Thing, is_followed
from storyeval.atlas.offline.reading import Reading
from storyeval.text.syntax import Token

_WEIGHTS = {"destroyed": 0.8, "thrown away": 0.8, "lost": 0.7, "given up": 0.7}
_AFTERMATH = 3


def find(reading: Reading) -> Iterator[Finding]:
    for noun, things in reading.things.items():
        if not is_followed(noun):
            continue
        for place, thing in enumerate(things):
            if fate := _fate(reading, thing):
                verb, how = fate
                stance = reading.stance(verb)
                reading.record(thing_entity(reading, thing), "fate", how, verb, stance)
                if stance.is_real:
                    yield from _comes_back(reading, thing, verb, how, things[place + 1 :])


def _fate(reading: Reading, thing: Thing) -> tuple[Token, str] | None:
    if not thing.is_known:
        return None
    for token in (thing.token, *_its(thing.token)):
        verb = token.head
        if token.dep not in (*SUBJECTS, "dobj") or not verb.is_verb or verb.tag == "VB":
            continue
        is_patient = token.dep != "nsubj"
        if verb.lemma in lexicon.words("verbs.destroying") and is_patient:
            return verb, "destroyed"
        if (
            verb.lemma in lexicon.words("verbs.perishing")
            and not is_patient
            and not verb.child("dobj")
        ) and not any(
            end.lemma
            in lexicon.words("things.nouns.scenery")
            - {"dust", "smoke", "piece", "shard", "fragment", "flame"}
            for end in objects_of(verb, "with", "in", "into")
        ):
            return verb, "destroyed"
        if verb.lemma in lexicon.words("verbs.discarding") and _into_the_abyss(verb):
            return verb, "thrown away"
        if is_patient and verb.lemma == "lose":
            return verb, "lost"
        if is_patient and (
            verb.lemma in ("sell", "pawn", "confiscate")
            or (verb.lemma == "give" and any(c.lower == "away" for c in verb.children))
        ):
            return verb, "given up"
    return None


def _its(noun: Token) -> list[Token]:
    """The "it" of "she took the key and threw it in the river"."""
    for word in nearby(noun, 0, 14)[1:]:
        if word.lower == ("them" if noun.is_plural else "it") and word.dep == "dobj":
            return [word]
        if word.is_noun and is_followed(word.lemma) and word.dep != "pobj":
            break
    return []


def _into_the_abyss(verb: Token) -> bool:
    if any(child.lower == "overboard" for child in verb.children):
        return True
    ends = objects_of(verb, "into", "in", "down", "over", "off", "to", "beneath", "out")
    return any(end.lemma in lexicon.words("places.abysses") for end in ends)


def _comes_back(
    reading: Reading, lost: Thing, verb: Token, how: str, later: list[Thing]
) -> Iterator[Finding]:
    uses = [
        thing
        for thing in later
        if thing.token.sentence.index > verb.sentence.index + _AFTERMATH
        and _is_in_hand(reading, thing)
    ]
    back = next((thing for thing in uses if same_thing(reading, lost, thing) > 0.3), None)
    if back is None:
        return
    confidence = _WEIGHTS[how] * same_thing(reading, lost, back)
    if lost.token.is_plural:
        confidence *= 0.8
    if lost.noun in ("phone", "cigarette", "bottle", "cup"):
        confidence *= 0.7  # people have several
    nouns = {lost.token.lemma, back.token.lemma}
    if (
        says_so(back.token, "return", reach=6)
        or changed_between(reading, verb, back.token, "return", words=nouns)
        or _is_found_again(reading, verb, back.token)
    ):
        confidence *= EXCUSED
    name = thing_entity(reading, lost).name
    message = f"{name} is {how}, and later is in use again."
    yield reading.finding(
        "possession", name, message, confidence, (verb, back.token), (lost.noun, how)
    )


def _is_found_again(reading: Reading, loss: Token, use: Token) -> bool:
    """ "She dived and retrieved it", soon after the loss or just before the use."""
    close = (*reading.around(loss, 0, 8), *reading.around(use, 3, 0))
    return any(
        word.lemma in lexicon.words("cues.change.return")
        and word.is_verb
        and word.index > loss.index
        and word.after.lower in ("it", "them")
        for word in close
    )


def _is_in_hand(reading: Reading, thing: Thing) -> bool:
    token = thing.token
    verb = verb_of(token)
    remains = lexicon.words("cues.wreckage")
    if (
        verb is None
        or token.quoted
        or any(word.lower in remains for word in (*modifiers(token), token.head.head))
    ):
        return False
    is_handled = token.dep in ("dobj", "nsubjpass") and verb.lemma in lexicon.words(
        "verbs.using", "verbs.handling"
    )
    following = [word.lemma for word in nearby(token, 0, 6)[1:]]
    is_held = bool(
        {"in", "around", "on"} & set(following)
        and {"hand", "palm", "pocket", "fist", "neck", "finger", "belt", "hip", "wrist"}
        & set(following)
    )
    if not (is_handled or is_held) or any(
        c.lemma == "have" and c.dep == "aux" for c in verb.children
    ):
        return False
    return reading.stance(token).is_plain and not is_of_another_time(reading, token)
