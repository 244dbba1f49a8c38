"""A model's claims of contradictions: locate their quotes in the text, and merge duplicates."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain

from storyeval.continuity.bible.canon import CanonFinding, Statement
from storyeval.continuity.findings import Finding
from storyeval.continuity.graph.facts import Evidence
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.llm.parts import StoryPart
from storyeval.continuity.llm.replies import CONFIDENCE, Conflict, JudgedConflict
from storyeval.core import Span
from storyeval.core.signature import digest
from storyeval.text.locate import locate_all
from storyeval.text.sentences import sentence_spans
from storyeval.text.words import words

MAX_EVIDENCE_CHARACTERS = 400
_MIN_SIMILARITY = 0.6


@dataclass(frozen=True, slots=True)
class Candidate:
    """`id` is set where the offline tier made the claim, so that both tiers give it one id."""

    kind: str
    entity: str
    message: str
    earlier: Evidence | Statement
    later: Evidence
    id: str | None = None
    quotes: tuple[str, ...] = ()
    """The words that the model quoted, which are fewer than the passages' sentences."""
    confidence: float | None = None
    """Set where the reading that made the claim also judged it."""

    @classmethod
    def of(cls, finding: Finding) -> "Candidate":
        earlier = finding.canon if isinstance(finding, CanonFinding) else finding.evidence[0]
        later = finding.evidence[:2][-1]
        return cls(finding.kind, finding.entity, finding.message, earlier, later, finding.id)

    def lies_in(self, part: StoryPart) -> bool:
        first = self.earlier if isinstance(self.earlier, Evidence) else self.later
        return part.shown.start <= first.start and part.span.start < self.later.end <= part.span.end

    def finding(self, confidence: float) -> Finding:
        # A model words its claim anew in each run, so the id comes from the passages alone.
        name = self.id or digest([words(self.earlier.quote), words(self.later.quote)], 10)
        described = name, self.kind, self.entity, self.message, confidence
        if isinstance(self.earlier, Statement):
            return CanonFinding(*described, (self.later,), self.earlier)
        return Finding(*described, (self.earlier, self.later))


class QuoteLocator:
    """Turns a model's quotes into evidence. A quote that is not in the text gives None."""

    def __init__(self, graph: StoryGraph) -> None:
        self._graph = graph
        self._prose = graph.story.prose
        self._sentences = sentence_spans(self._prose)
        self._starts = [sentence.start for sentence in self._sentences]

    def passage(self, quote: str, within: Span) -> Evidence | None:
        """The sentence in which the quote first stands."""
        spans = self._places(quote, within)
        return self._graph.evidence(self._sentence(spans[0])) if spans else None

    def claim(
        self, conflict: Conflict, within: Span, note: Evidence | Statement | None = None
    ) -> Candidate | None:
        """`note` is the source of the note that the conflict names, which needs no locating."""
        described = conflict.kind, conflict.entity, conflict.claim
        sure = CONFIDENCE.get(conflict.verdict, 0) if isinstance(conflict, JudgedConflict) else None
        if note is not None:
            if isinstance(note, Evidence):
                within = Span(max(within.start, note.end), within.end)
            later = self.passage(conflict.later, within)
            # The model saw only a note, so it can drop such a claim but not confirm it.
            sure = 0 if sure == 0 else None
            return Candidate(*described, note, later, confidence=sure) if later else None
        if (pair := self._pair(conflict, within)) is None:
            return None
        wide = self._sentence(pair[0]), self._sentence(pair[1])
        first, second = map(self._graph.evidence, pair if wide[0].overlaps(wide[1]) else wide)
        quotes = tuple(span.of(self._prose) for span in pair)
        return Candidate(*described, first, second, quotes=quotes, confidence=sure)

    def _pair(self, conflict: Conflict, within: Span) -> tuple[Span, Span] | None:
        """Of a quote's several places, the nearest that keeps the order which the model gave."""
        firsts = self._places(conflict.earlier or "", within)
        seconds = self._places(conflict.later, within)
        return _nearest_pair(firsts, seconds) or _nearest_pair(seconds, firsts)

    def _places(self, quote: str, within: Span) -> list[Span]:
        spans = locate_all(self._prose, quote, within)
        return [self._clipped(span) for span in spans]

    def _clipped(self, span: Span) -> Span:
        limit = span.start + MAX_EVIDENCE_CHARACTERS
        if span.end <= limit:
            return span
        return Span(span.start, max(self._prose.rfind(" ", span.start + 1, limit), 0) or limit)

    def _sentence(self, span: Span) -> Span:
        """The whole sentence or sentences around a quote, where those are short enough."""
        first, last = (
            self._sentences[max(0, bisect_right(self._starts, at) - 1)]
            for at in (span.start, span.end - 1)
        )
        wide = Span(min(first.start, span.start), max(last.end, span.end))
        return wide if wide.end - wide.start <= MAX_EVIDENCE_CHARACTERS else span


def _nearest_pair(firsts: list[Span], seconds: list[Span]) -> tuple[Span, Span] | None:
    """Not by trying every pair: in a story that loops, a quote stands in thousands of places."""
    following = (bisect_left(seconds, each.end, key=lambda span: span.start) for each in firsts)
    pairs = [(a, seconds[n]) for a, n in zip(firsts, following, strict=True) if n < len(seconds)]
    return min(pairs, key=lambda pair: pair[1].start - pair[0].start, default=None)


def merged(claims: Iterable[Candidate], offline: Iterable[Candidate] = ()) -> list[Candidate]:
    """The first claim on each pair of passages, in the story's order.

    One that the offline tier also made, however doubtfully, takes the id that it has there.
    """
    by_scene: defaultdict[int, list[Candidate]] = defaultdict(list)
    for claim in claims:
        if not any(_repeats(claim, other) for other in by_scene[claim.later.scene]):
            by_scene[claim.later.scene].append(claim)
    for known in offline:
        near = by_scene[known.later.scene]
        near[:] = (replace(c, id=c.id or known.id) if _repeats(c, known) else c for c in near)
    return sorted(chain(*by_scene.values()), key=lambda claim: claim.later.start)


def _repeats(claim: Candidate, other: Candidate) -> bool:
    if isinstance(claim.earlier, Evidence) and isinstance(other.earlier, Evidence):
        same_source = claim.earlier.span.overlaps(other.earlier.span)
    else:
        same_source = claim.earlier == other.earlier
    # Two sentences can clash in two ways. Only a rule's kind is steady enough to tell them apart.
    same_matter = claim.kind == other.kind or (claim.id is None and other.id is None)
    return same_source and same_matter and claim.later.span.overlaps(other.later.span)


def without_repeats(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The surest and then the earliest finding of each slip, in the story's order."""
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda each: (-each.confidence, each.evidence[-1].start)):
        if not any(_is_same_error(finding, other) for other in kept):
            kept.append(finding)
    return tuple(sorted(kept, key=lambda each: (each.evidence[-1].start, each.id)))


def _is_same_error(one: Finding, other: Finding) -> bool:
    if one.id == other.id:
        return True
    if one.kind != other.kind or type(one) is not type(other):
        return False
    if one.entity.casefold() != other.entity.casefold():
        return False
    if isinstance(one, CanonFinding) and isinstance(other, CanonFinding):
        return one.canon == other.canon
    if one.evidence[1].span.overlaps(other.evidence[1].span):
        return True
    # A fact that changes for good is contradicted again in every later part.
    first, second = set(words(one.message)), set(words(other.message))
    is_alike = len(first & second) >= _MIN_SIMILARITY * len(first | second)
    return is_alike and one.evidence[0].span.overlaps(other.evidence[0].span)
