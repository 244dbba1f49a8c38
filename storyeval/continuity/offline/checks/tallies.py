"""How many there are said to be of something. The checks on counts and on sums share this."""

from dataclasses import dataclass

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.grammar import is_known, nearby, possessor, subject_of
from storyeval.continuity.offline.reader.numbers import Number
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token


@dataclass(frozen=True, slots=True)
class Count:
    """`is_whole` is for "the five ships", "all five ships" and "her five sons"."""

    number: Number
    noun: Token
    is_whole: bool
    owner: Person | None


def read_counts(reading: Reading) -> list[Count]:
    counts = []
    not_counted = lexicon.words("time.units", "numbers.units", "numbers.uncounted")
    for number in reading.numbers:
        if number.is_ordinal or number.is_in_range or number.value < 2:
            continue
        noun = _counted_noun(number)
        if noun is None or noun.lemma in not_counted:
            continue
        before = number.first.before
        is_owned = before.tag in ("PRP$", "POS") or before.lower == "her"
        owner = reading.referents.owner(possessor(noun))
        if before.lemma == "have" and not owner:
            owner = reading.referents.owner(subject_of(before))
        is_whole = before.lower in ("the", "all", "those", "these") or is_owned or owner is not None
        is_whole |= noun.index < number.first.index and is_known(noun)
        if reading.stance(number.first, given=is_whole and before.lemma != "have").is_real:
            counts.append(Count(number, noun, is_whole, owner))
    return counts


def _counted_noun(number: Number) -> Token | None:
    if number.next_word is not number.last.after:
        return None
    before, after = number.first.before, number.last.after
    group = before.before
    if before.lower in ("of", "numbered") and group.lemma in lexicon.words("numbers.groups"):
        return None if after.is_noun or after.tag == "JJ" else group  # a crew of nine
    following = nearby(number.last, 0, 9)[1:]
    if after.lower == "of" and (before.lower in ("all", "the") or before.lemma == "be"):
        if after.after.lower == "us":
            return after.after
        following = [word for word in following[1:] if word.tag not in ("DT", "PRP$", "POS")]
    for word in following:
        if word.tag in ("NNS", "NNPS"):
            return word
        if (
            word.tag not in ("JJ", "NN", "NNP", "VBN", "VBG", "HYPH", "RB", ",")
            or word.dep in ("ROOT", "acl")
            or (word.tag == "," and word.before is number.last)
        ):
            break
    return None
