"""One stretch of time with two lengths."""

from collections.abc import Iterator
from dataclasses import replace

from storyeval.continuity.findings import Finding
from storyeval.continuity.offline.excuses import EXCUSED, says_so
from storyeval.continuity.offline.frames import Value, confidence_of, restatements
from storyeval.continuity.offline.reader.durations import DAY, YEAR, Duration
from storyeval.continuity.offline.reader.grammar import preposition_of
from storyeval.continuity.offline.reading import Reading

_COMPARED_USES = ("ago", "for", "long", "in", "other")


def find(reading: Reading) -> Iterator[Finding]:
    spans = {
        span.unit: span
        for span in reading.durations
        if span.use in _COMPARED_USES
        and (span.is_exact or span.high > DAY)
        and _is_meant(reading, span)
    }

    def differ(one: Value, other: Value) -> bool:
        earlier, later = spans[one.token], spans[other.token]
        return later.high < earlier.low * 0.92 or later.low > earlier.high * 1.08

    values = [Value("duration", span.text, span.unit) for span in spans.values()]
    for match in restatements(reading, values, differ):
        earlier, later = spans[match.earlier.token], spans[match.later.token]
        confidence = confidence_of(match, _even_at(earlier, later)) * match.anchoring
        if says_so(later.unit, "number", "any", reach=1) or _time_has_passed(
            reading, earlier, later
        ):
            confidence *= EXCUSED
        yield match.finding(reading, "date_time", "A length of time", confidence)


def _is_meant(reading: Reading, span: Duration) -> bool:
    is_given = span.use in ("ago", "long", "in") or preposition_of(span.unit) in ("after", "in")
    # "The rain had not stopped for a week" denies the stopping, not the week.
    stance = reading.stance(span.unit, given=is_given)
    return replace(stance, negated=span.first.before.lower == "not").is_real


def _even_at(earlier: Duration, later: Duration) -> float:
    """Years are facts of a life. Minutes and hours are mostly clocks that run."""
    even = 1.0 if min(earlier.low, later.low) >= 7 * DAY else 1.8
    if earlier.use != later.use:
        even *= 1.25
    if earlier.unit.lemma != later.unit.lemma:
        even *= 1.15
    if not (earlier.is_exact or later.is_exact):
        even *= 1.4
    return even * (0.6 if later.use == "long" else 1)


def _time_has_passed(reading: Reading, earlier: Duration, later: Duration) -> bool:
    """What was "two days ago" is rightly "a week ago" a few chapters on."""
    growth = later.low - earlier.high
    if growth < 0 and later.use == earlier.use == "in" and earlier.high < 30 * DAY:
        return True  # a countdown
    if growth <= 0 or "long" in (earlier.use, later.use):
        return False
    told = reading.time_between(earlier.unit, later.unit)
    scenes = reading.scene(later.unit) - reading.scene(earlier.unit)
    return growth <= told + min(scenes * 7 * DAY, YEAR / 2 * (1 + scenes // 20))
