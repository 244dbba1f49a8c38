"""One price, height, distance, floor or room number with two values."""

from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.excuses import EXCUSED, says_so
from storyeval.continuity.offline.frames import Restatement, Value, confidence_of, restatements
from storyeval.continuity.offline.reader.calendar import is_year
from storyeval.continuity.offline.reader.grammar import is_known, nearby
from storyeval.continuity.offline.reader.numbers import Number
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_SAME_LABEL = 0.8
_TRENDS = ("up", "down", "rise", "fall", "drop", "climb")
_RUNNING = ("percent", "degree")


def find(reading: Reading) -> Iterator[Finding]:
    values = [value for number in reading.numbers if (value := _measure(reading, number))]
    for match in restatements(reading, values, _differ):
        confidence = confidence_of(match, _even_at(match.later)) * _anchoring(match)
        if _is_moving(match.earlier.token):
            confidence *= EXCUSED
        if _is_explained(reading, match.later.token):
            confidence *= EXCUSED
        yield match.finding(reading, "quantity", "A figure", confidence)


def _differ(one: Value, other: Value) -> bool:
    """An amount may be rounded; a room's number may not."""
    slack = 0 if one.sort.startswith("number") else 0.02
    return abs(one.amount - other.amount) > slack * max(one.amount, other.amount)


def _anchoring(match: Restatement) -> float:
    """A building has many floors and a firm many wages, so more than that word must be shared."""
    later = match.later
    if later.sort == "rate":
        return 1.0 if len(match.shared) > 1 else 0.6
    if later.token.lemma in lexicon.words("numbers.ranked"):
        return 1.0 if (match.earlier.subject & later.subject) - {later.token.lemma} else 0.6
    return 1.0 if later.sort.startswith("number") else match.anchoring


def _is_moving(token: Token) -> bool:
    """A figure that is said to be rising or falling will not stay so."""
    return any(
        word.lower in lexicon.words("rules.measures.moving")
        and word.before.lower in ("and", "still", "was", "is")
        for word in token.sentence.tokens
    )


def _even_at(later: Value) -> float:
    if later.sort in _RUNNING:
        return 2.2
    noun = next((word for word in nearby(later.token, 0, 3)[1:] if word.is_noun), later.token)
    is_of_a_known_thing = later.token.before.text == "-" and is_known(noun)  # the ten-foot wall
    return 0.65 if is_of_a_known_thing else 1.1


def _is_explained(reading: Reading, token: Token) -> bool:
    moves = any(
        word.lemma in _TRENDS and word.after.lower in ("to", "past") for word in nearby(token, 5, 0)
    ) and token.lemma not in lexicon.words("numbers.ranked", "numbers.labelled")
    is_past = reading.stance(token, given=True).remembered
    return moves or is_past or says_so(token, "number", "any", reach=4)


def _measure(reading: Reading, number: Number) -> Value | None:
    after = number.next_word
    is_stated = number.last.head.lemma == "be" or number.last.head.head.lemma == "be"
    if number.is_in_range or not reading.stance(number.first, given=not is_stated).is_real:
        return None
    if number.is_ordinal:
        return _label(after, number) if after.lemma in lexicon.words("numbers.ranked") else None
    return _label(number.first.before, number) if _is_a_label(number) else _amount(number)


def _label(token: Token, number: Number) -> Value:
    noun, frame = token.lemma, {token.lemma: _SAME_LABEL}
    return Value(f"number of the {noun}", f"{noun} {number}", token, number.value, frame=frame)


def _is_a_label(number: Number) -> bool:
    """As in "room 12" and "Pier 4", but not "Chapter 2" or a line of a table of contents."""
    before = number.first.before
    serial = lexicon.words("numbers.serial", "time.months", "time.weekdays")
    if before.lemma in serial or number.last.after.index < 0:
        return False
    if before.tag == "NNP" and before.before.tag != "NNP":
        return number.first.text.isdigit() and not is_year(number)
    return before.lemma in lexicon.words("numbers.labelled") and not number.next_word.is_plural


def _amount(number: Number) -> Value | None:
    """ "Ten miles", "$40", "nine pounds a week", "it cost forty"."""
    units = lexicon.groups("numbers.units")
    before, after = number.first.before, number.next_word
    weight = 0.85 if number.is_rough else 1.0
    has_unit = after.lemma in units
    rate = after.after if has_unit else after
    if rate.lower in ("a", "an", "per") and rate.after.lemma in lexicon.words("time.units"):
        per = rate.after.lemma
        return Value("rate", f"{number} per {per}", number.last, number.value, weight, {per: 1.0})
    if has_unit:
        return Value(units[after.lemma], f"{number} {after.lower}", after, number.value, weight)
    is_paid = not after.is_noun and any(
        word.lemma in lexicon.words("numbers.paying") for word in nearby(number.first, 3, 0)
    )
    if is_paid or before.text in ("$", "£", "€") or number.last.lower == "grand":
        return Value("money", str(number), number.last, number.value, weight)
    return None
