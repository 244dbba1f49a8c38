"""One group with two counts."""

from collections import defaultdict
from collections.abc import Iterator

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.checks.tallies import Count, read_counts
from storyeval.continuity.offline.excuses import EXCUSED, says_so
from storyeval.continuity.offline.frames import Value, confidence_of, restatements
from storyeval.continuity.offline.reader.grammar import modifiers, nearby
from storyeval.continuity.offline.reader.name_types import is_person_noun
from storyeval.continuity.offline.reader.things import kind_words
from storyeval.continuity.offline.reading import SHORT_STORY, Reading


def find(reading: Reading) -> Iterator[Finding]:
    counts = read_counts(reading)
    by_noun = defaultdict(list)
    for count in counts:
        by_noun[count.noun.lemma].append(count)
    for group in by_noun.values():
        for place, later in enumerate(group):
            if later.is_whole:
                yield from _recounted(reading, group[:place], later)
    yield from _restated(reading, counts)


def _recounted(reading: Reading, before: list[Count], later: Count) -> Iterator[Finding]:
    before = [
        each for each in before if not (each.owner and later.owner) or each.owner is later.owner
    ]
    near = [
        each
        for each in before
        if later.noun.index - each.noun.index < SHORT_STORY or (later.owner and each.owner)
    ]
    if not near or any(each.number.agrees_with(later.number) for each in before):
        return
    earlier = max(
        near,
        key=lambda each: (
            len(_adjectives(each) & _adjectives(later)),
            each.owner is later.owner,
            each.noun.index,
        ),
    )
    if earlier.noun.sentence is later.noun.sentence:
        return
    is_one_owners = later.owner is not None and later.owner is earlier.owner
    confidence = 0.85 if is_one_owners else 0.5 if later.owner or earlier.owner else 0.75
    if len({each.number.value for each in near}) > 1:
        confidence *= 0.7
    if not is_one_owners and (is_person_noun(later.noun) or later.noun.lemma == "people"):
        confidence *= 0.75
    if later.number.value == 2:
        confidence *= 0.8 if is_one_owners else 0.55  # "the two ships" may be any two of them
    if _adjectives(earlier) & _adjectives(later):
        confidence **= 0.6
    elif _adjectives(later):
        confidence *= 0.8
    if len(reading.tokens) > 2 * SHORT_STORY and not is_one_owners:
        confidence *= 0.62
    if earlier.number.value == 2 and not earlier.is_whole:
        confidence *= 0.9
    yield _finding(reading, earlier, later, confidence)


def _adjectives(count: Count) -> set[str]:
    return {
        word.lemma for word in modifiers(count.noun) if word.tag != "CD" and word.text.isalpha()
    }


def _restated(reading: Reading, counts: list[Count]) -> Iterator[Finding]:
    count_at = {count.noun: count for count in counts}
    values = []
    for count in counts:
        noun = lexicon.groups("things.same").get(count.noun.lemma, count.noun.lemma)
        # A noun that the story seldom uses is itself a sign that the same things are meant.
        seldom = 0.55 if reading.count(count.noun.lemma) <= 4 else 0.25
        values.append(Value(noun, str(count.number), count.noun, frame={noun: seldom}))
    for match in restatements(
        reading,
        values,
        lambda one, other: not count_at[one.token].number.agrees_with(count_at[other.token].number),
    ):
        earlier, later = count_at[match.earlier.token], count_at[match.later.token]
        yield _finding(
            reading, earlier, later, confidence_of(match, even_at=1.0 if later.is_whole else 1.5)
        )


def _finding(reading: Reading, earlier: Count, later: Count, confidence: float) -> Finding:
    if any(
        says_so(each.number.last, "number", "any", reach=2)
        or each.number.first.before.lower == "only"
        for each in (earlier, later)
    ) or _has_changed(reading, earlier, later):
        confidence *= EXCUSED
    if any(word.tag == "MD" for word in nearby(later.noun, 0, 3)):
        confidence *= EXCUSED  # the ten sons he might have had
    if _is_a_passing_group(reading, earlier, later):
        confidence *= 0.65
    kinds = [kind_words(each.noun) for each in (earlier, later)]
    if kinds[0] - kinds[1] and kinds[1] - kinds[0]:
        confidence *= 0.6
    if (
        not later.is_whole
        and later.number.value < earlier.number.value
        and reading.scene(later.noun) - reading.scene(earlier.noun) < 2
    ):
        confidence *= 0.7  # some of those just counted
    noun = later.noun.lower
    counted = noun if later.noun.is_plural else "of us" if noun == "us" else f"in the {noun}"
    message = f"There are {earlier.number} {counted}, then {later.number}."
    at, about = (
        (earlier.number.first, later.number.first),
        (later.noun.lemma, str(earlier.number), str(later.number)),
    )
    return reading.finding("quantity", noun, message, confidence, at, about)


def _is_a_passing_group(reading: Reading, earlier: Count, later: Count) -> bool:
    """People gather and part, and "the two men" is a way of saying "they"."""
    if later.noun.lower == "us":
        return earlier.is_whole or reading.scene(later.noun) != reading.scene(earlier.noun)
    if later.owner or not is_person_noun(later.noun):
        return False
    if later.number.first.before.lower == "all":
        return False
    is_far = reading.scene(later.noun) - reading.scene(earlier.noun) > 1
    return not later.is_whole or (earlier.is_whole and earlier.number.value == 2) or is_far


def _has_changed(reading: Reading, earlier: Count, later: Count) -> bool:
    """Between the two, some of them come or go: "another ship joined", "two of the ships sank"."""
    topic = "gains" if later.number.value > earlier.number.value else "losses"
    cues = lexicon.words(f"cues.change.{topic}")
    for noun in reading.by_lemma[later.noun.lemma]:
        if earlier.noun.index < noun.index < later.noun.index:
            is_part = not noun.is_plural or noun.child("nummod") or noun.head.lower == "of"
            if is_part and any(word.lemma in cues for word in nearby(noun, 4, 4)):
                return True
    return False
