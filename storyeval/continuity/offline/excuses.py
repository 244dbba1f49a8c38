"""Whether the story accounts for a difference, on the spot or between the two passages."""

from collections.abc import Collection

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.grammar import nearby
from storyeval.continuity.offline.reading import Reading
from storyeval.text.headings import shifts_time_or_place
from storyeval.text.syntax import Token

EXCUSED = 0.3
"""What is left of a finding's confidence when the story seems to explain it."""

_CLOSE = 9
_AFTERWARDS = 3
_MOMENT = 3
"""Both in sentences."""


def says_so(token: Token, *topics: str, reach: int = 14, ahead: int | None = None) -> bool:
    """A word of change stands near: "now", "dyed", "borrowed", "no longer".

    `ahead` limits the look forward, past which a "now" belongs to the verb.
    """
    cues = lexicon.words(*(f"cues.change.{topic}" for topic in topics))
    return any(
        word.lemma in cues
        or word.lower in cues
        or (word.lower, word.after.lower) == ("no", "longer")
        for word in nearby(token, reach, reach if ahead is None else ahead)
        if word is not token
    )


def is_recoloured(colour: Token) -> bool:
    """ "Turned green", "dyed silver", "white with dust"; but not "her green eyes flashed"."""
    cues = lexicon.words("cues.change.colour")
    return any(word.lemma in cues for word in nearby(colour, 4, 0 if colour.dep == "amod" else 5))


def is_of_another_time(reading: Reading, token: Token) -> bool:
    """Remembered, or seen in a picture."""
    if reading.stance(token, given=True).remembered:
        return True
    pictures = lexicon.words("cues.pictures")
    return any(
        word.lower == "younger"
        or (
            word.lemma in pictures
            and (word.index < token.index or word.head.lower in ("in", "from"))
        )
        for word in token.sentence.tokens
    )


def is_in_the_moment(reading: Reading, event: Token, token: Token) -> bool:
    """So soon after an event that the story may still be telling of it."""
    first, last = event.sentence.index, token.sentence.index
    if not 0 < last - first <= _MOMENT:
        return last <= first
    is_long_past = any(word.lower in ("ago", "last") for word in event.sentence.tokens)
    since = reading.sentences[first + 1 : last + 1]
    return not is_long_past and not any(shifts_time_or_place(repr(each)) for each in since)


def changed_between(
    reading: Reading,
    earlier: Token,
    later: Token,
    topic: str,
    *,
    words: Collection[str] = (),
    person: Person | None = None,
) -> bool:
    """Some sentence tells of such a change, with one of `words` close by and `person` in view.

    The search runs a little past the later passage, as the explanation often follows the surprise.
    """
    for cue in reading.uses(lexicon.words(f"cues.change.{topic}")):
        if not earlier.sentence.index < cue.sentence.index <= later.sentence.index + _AFTERWARDS:
            continue
        close = nearby(cue, _CLOSE, _CLOSE)
        if words and not any(word.lemma in words or word.lower in words for word in close):
            continue
        if person and not any(reading.person(t) is person for t in reading.around(cue, 1, 0)):
            continue
        if not reading.stance(cue).negated:
            return True
    return False
