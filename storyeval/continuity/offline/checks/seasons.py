"""The story's own time of year, which changes though no time is said to pass."""

from collections.abc import Iterator
from itertools import pairwise

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.excuses import is_of_another_time
from storyeval.continuity.offline.reader.durations import DAY
from storyeval.continuity.offline.reader.grammar import determiner, verb_of
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_MID_SEASON = {"winter": 1, "spring": 4, "summer": 7, "autumn": 10}
_PARTS = ("middle", "end", "beginning", "start", "height", "depth", "dead")
_REACH = 6000
"""Tokens."""


def find(reading: Reading) -> Iterator[Finding]:
    words = reading.uses(lexicon.words("time.months", "time.seasons"))
    for earlier, later in pairwise(word for word in words if _is_now(reading, word)):
        apart = abs(_month(earlier) - _month(later))
        is_exact = all(word.lemma in lexicon.words("time.months") for word in (earlier, later))
        # Neighbouring months and seasons shade into each other, going forward.
        is_onward = (_month(later) - _month(earlier)) % 12 <= (2 if is_exact else 4)
        if is_onward or min(apart, 12 - apart) < 3 or later.index - earlier.index > _REACH:
            continue
        confidence = 0.25 if _time_passes(reading, earlier, later) else 0.68 if is_exact else 0.58
        message = f"It is {earlier.text}, then {later.text}, and no time is said to pass."
        about = ("time of year", earlier.lower, later.lower)
        yield reading.finding(
            "date_time", "time of year", message, confidence, (earlier, later), about
        )


def _month(word: Token) -> int:
    if month := lexicon.groups("time.months").get(word.lemma):
        return int(month)
    return _MID_SEASON[lexicon.groups("time.seasons")[word.lemma]]


def _is_now(reading: Reading, word: Token) -> bool:
    """ "The March wind", "it was a March evening" and "it was March", in the narration."""
    noun, verb = word.after, verb_of(word)
    if word.quoted or (word.lemma in lexicon.words("time.months") and not word.text.istitle()):
        return False
    is_weather = noun.lemma in lexicon.words("rules.seasons.weather", "time.day")
    if not is_weather:
        is_part = word.head.lower == "of" and word.head.head.lemma in _PARTS
        noun = word.head.head if is_part else word
    is_told = noun.dep in ("attr", "acomp") and noun.head.before.lower == "it"
    if is_told and not is_weather and any(each.lower == "when" for each in word.sentence.tokens):
        return False  # "It was March when he came" moves the story on
    if not is_told and not (is_weather and determiner(noun) == "definite"):
        return False
    if verb and verb.tag == "VBN" and verb.child("aux"):
        return False  # told of an earlier time
    return reading.stance(noun, given=True).is_real and not is_of_another_time(reading, word)


def _time_passes(reading: Reading, earlier: Token, later: Token) -> bool:
    if reading.time_between(earlier, later) > 20 * DAY:
        return True
    return any(
        earlier.index < word.index < later.index
        and not word.quoted
        and (
            word.dep == "nsubj"
            or (word.is_plural and word.before.lower in ("the", "few", "next", "following"))
        )
        for word in reading.uses(("week", "month", "season", *lexicon.words("time.seasons")))
    )
