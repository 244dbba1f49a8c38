"""Sums that do not add up: a count against its list, and what is left against what was taken."""

from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.checks.tallies import Count, read_counts
from storyeval.continuity.offline.reader.grammar import DASHES, nearby, verb_of
from storyeval.continuity.offline.reader.numbers import Number
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_ONE_RECKONING = 250


def find(reading: Reading) -> Iterator[Finding]:
    counts = read_counts(reading)
    for count in counts:
        yield from _against_its_list(reading, count)
    numbers = [n for n in reading.numbers if not (n.is_ordinal or n.is_rough or n.is_in_range)]
    for place, left in enumerate(numbers):
        if _is_remainder(left):
            recent = [
                n
                for n in numbers[max(0, place - 8) : place]
                if left.first.index - n.first.index < _ONE_RECKONING
            ]
            yield from _against_the_start(reading, recent, left)


def _against_its_list(reading: Reading, count: Count) -> Iterator[Finding]:
    """ "Her three sisters: Ann, Bea, Cat and Dot"."""
    token = count.noun.after
    if (
        token.text not in (":", ",", "(", *DASHES)
        or count.number.is_rough
        or count.number.value > 12
    ):
        return
    listed: list[Token] = []
    is_closed = False
    token = token.after
    while name := reading.referents.name_at.get(token.index):
        listed.append(name.head)
        token = name.last.after
        if is_closed:
            break
        token = token.after if token.text == "," else token
        if token.lower == "and":
            is_closed, token = True, token.after
    ends_cleanly = (
        is_closed and listed and token is reading.referents.name_at[listed[-1].index].last.after
    )
    if ends_cleanly and len(listed) != count.number.value and token.tag != "POS":
        confidence = 0.6 if count.noun.after.text == "," else 0.85
        message = f"{count.number} {count.noun.lower} are announced, and {len(listed)} are named."
        about = (count.noun.lemma, str(count.number), *(each.text for each in listed))
        yield reading.finding(
            "quantity",
            count.noun.lower,
            message,
            confidence,
            (count.number.first, listed[0]),
            about,
        )


def _is_remainder(number: Number) -> bool:
    before = {word.lower for word in nearby(number.first, 3, 0)}
    after = {word.lower for word in nearby(number.last, 0, 3)}
    remaining = {"left", "remain", "remains", "remained", "remaining"}
    return bool(after & remaining or before & {"left", "leaving", "remaining"})


def _noun_of(number: Number) -> str:
    word = number.last.head if number.last.dep == "nummod" else number.last.after
    return word.lemma if word.is_noun else ""


def _against_the_start(reading: Reading, before: list[Number], left: Number) -> Iterator[Finding]:
    """ "She had twelve arrows. She lost three. Eight were left"."""
    taken: list[Number] = []
    for number in reversed(before):
        verb = verb_of(number.last)
        if verb and verb.lemma in lexicon.words("cues.change.losses") and not _is_remainder(number):
            taken.append(number)
            continue
        noun = _noun_of(number)
        nouns = {_noun_of(each) for each in (*taken, left)} - {""}
        if not taken or not noun or not nouns <= {noun} or noun in lexicon.words("time.units"):
            return
        due = number.value - sum(each.value for each in taken)
        if (
            due != left.value
            and due >= 0
            and all(reading.stance(n.first).is_real for n in (number, *taken, left))
        ):
            message = f"{number} less {number.value - due:g} leaves {due:g}, not {left}."
            about = (noun, str(number), str(left))
            yield reading.finding(
                "quantity", noun, message, 0.75, (number.first, left.first), about
            )
        return
