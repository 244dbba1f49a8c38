"""One price, height, distance, floor or room number with two values."""

from collections.abc import Iterator

from storyeval.atlas.findings import Finding
from storyeval.atlas.offline import lexicon
from storyeval.atlas.offline.excuses import EXCUSED, says_so
from storyeval.atlas.offline.frames import Value, confidence_of, restatements
from storyeval.atlas.offline.reader.grammar import determiner, nearby
from storyeval.atlas.offline.reader.numbers import Number
from storyeval.atlas.offline.reading import Reading

_RUNNING = ("percent", "degree")


def find(reading: Reading) -> Iterator[Finding]:
    values = [value for number in reading.numbers if (value := _measure(reading, number))]

    def differ(one: Value, other: Value) -> bool:
        return abs(one.amount - other.amount) > 0.02 * max(one.amount, other.amount) or (
            one.sort.startswith("number") and one.text != other.text
        )

    for match in restatements(reading, values, differ):
        earlier, later = match.earlier, match.later
        noun = next((word for word in nearby(later.token, 0, 3)[1:] if word.is_noun), later.token)
        is_attributive = later.token.before.text == "-" and determiner(noun) in (
            "definite",
            "possessed",
        )
        even_at = 2.2 if later.sort in _RUNNING else 0.65 if is_attributive else 1.1
        confidence = confidence_of(match, even_at)
        if (
            says_so(later.token, "number", "any", reach=4)
            or reading.stance(later.token, given=True).remembered
        ):
            confidence *= EXCUSED
        message = (
            f"A figure ({', '.join(match.shared[:3])}) is first {earlier.text}, then {later.text}."
        )
        at, about = (earlier.token, later.token), (earlier.text, later.text)
        yield reading.finding("quantity", match.shared[0], message, confidence, at, about)


def _measure(reading: Reading, number: Number) -> Value | None:
    units = lexicon.groups("numbers.units")
    before, after = number.first.before, number.next_word
    if (
        number.is_in_range
        or not reading.stance(number.first, given=after.before.text == "-").is_real
    ):
        return None
    weight = 0.8 if number.is_rough else 1.0
    if number.is_ordinal:
        if after.lemma in lexicon.words("numbers.ranked"):
            return Value(
                f"number of the {after.lemma}", f"{after.lemma} {number}", after, number.value
            )
        return None
    if before.lemma in lexicon.words("numbers.labelled"):
        return Value(
            f"number of the {before.lemma}", f"{before.lemma} {number}", before, number.value
        )
    rate = after if after.lemma not in units else after.after
    if (
        rate.lower in ("a", "an", "per")
        and rate.after.lemma in lexicon.words("time.units")
        and (after.lemma in units or after is rate)
    ):
        pay = f"{number} a {rate.after.lower}"
        return Value("rate", pay, number.last, number.value, weight, {rate.after.lemma: 1.0})
    for word in (after, before, number.last):
        unit = units.get(word.lemma)
        if unit and (word is not before or not word.text.isalpha()):
            token = after if word is after else number.last
            return Value(
                unit,
                f"{number} {word.lower}" if word is after else f"{number} {unit}s",
                token,
                number.value,
                weight,
            )
    return None
