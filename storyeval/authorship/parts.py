"""A story divided by author, and the passages, windows and boundaries that the tasks read."""

import random
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from storyeval.core import Span, Story
from storyeval.text.sentences import sentence_spans
from storyeval.text.words import count_words, word_spans

WINDOW_WORDS = 80


@dataclass(frozen=True, slots=True)
class AuthorSpan:
    author: str
    span: Span


@dataclass(frozen=True, slots=True)
class Boundary:
    """A place between two sentences, with the text on either side."""

    before: Span
    after: Span
    is_handoff: bool


@dataclass(frozen=True, eq=False)
class AuthoredStory:
    """A story and who wrote each part. With no `author` segments, its system wrote it all."""

    story: Story

    @property
    def group(self) -> str:
        """The story's prompt. A train/test split never divides a group."""
        return self.story.prompt_id or self.story.id

    @cached_property
    def prose(self) -> str:
        return self.story.prose

    @cached_property
    def segments(self) -> list[AuthorSpan]:
        """The author segments, in order. Neighbours may have one author."""
        marked = sorted(
            (each.start, each.end, each.label or self.story.system)
            for each in self.story.segments
            if each.kind == "author" and count_words(self.prose[each.start : each.end])
        )
        pieces = [AuthorSpan(author, Span(start, end)) for start, end, author in marked]
        return pieces or [AuthorSpan(self.story.system, Span(0, len(self.prose)))]

    @cached_property
    def parts(self) -> list[AuthorSpan]:
        """The segments, with neighbours by the same author merged."""
        runs = (list(run) for _, run in groupby(self.segments, key=lambda piece: piece.author))
        return [
            AuthorSpan(run[0].author, Span(run[0].span.start, run[-1].span.end)) for run in runs
        ]

    @property
    def author_count(self) -> int:
        return len({part.author for part in self.parts})

    @cached_property
    def _word_starts(self) -> list[int]:
        return [word.start for word in word_spans(self.prose)]

    def word_count(self, span: Span) -> int:
        return self.word_at(span.end) - self.word_at(span.start)

    def word_at(self, offset: int) -> int:
        return bisect_left(self._word_starts, offset)

    def one_line(self, span: Span) -> str:
        """The text on one line: how parts were joined must not give a hand-off away."""
        return " ".join(span.of(self.prose).split())

    @cached_property
    def all_sentences(self) -> list[Span]:
        return sentence_spans(self.prose)

    def sentences(self, within: Span) -> list[Span]:
        found = sentence_spans(within.of(self.prose))
        return [Span(within.start + each.start, within.start + each.end) for each in found]

    def passages(self, size: int) -> Iterator[AuthorSpan]:
        """Runs of exactly `size` words by one author, less the remainder. A short part is one."""
        for part in self.parts:
            first, last = self.word_at(part.span.start), self.word_at(part.span.end)
            starts = [*self._word_starts[first:last], part.span.end]
            edges = [part.span.start, *starts[size::size]]
            spans = [Span(*pair) for pair in pairwise(edges)] or [part.span]
            yield from (AuthorSpan(part.author, span) for span in spans)

    @cached_property
    def windows(self) -> list[Span]:
        """The whole story in runs of sentences, cut with no knowledge of its authors."""
        windows: list[Span] = []
        for sentence in self.all_sentences:
            is_open = windows and self.word_count(windows[-1]) < WINDOW_WORDS
            windows.append(Span(windows.pop().start, sentence.end) if is_open else sentence)
        if len(windows) > 1 and self.word_count(windows[-1]) < WINDOW_WORDS / 2:
            windows[-2:] = [Span(windows[-2].start, windows[-1].end)]
        return windows

    def author_of(self, span: Span) -> str | None:
        """Who wrote the span, or None if it was not one author."""
        inside = [part.author for part in self.parts if part.span.overlaps(span)]
        return inside[0] if len(inside) == 1 else None

    def segment_boundaries(self, context: int) -> list[Boundary]:
        """Where two segments meet, with about `context` words on either side."""
        return [
            Boundary(
                self._context_span(self.sentences(left.span)[::-1], context),
                self._context_span(self.sentences(right.span), context),
                left.author != right.author,
            )
            for left, right in pairwise(self.segments)
        ]

    def inner_boundaries(self, context: int, count: int, seed: int) -> list[Boundary]:
        """Up to `count` places inside segments, one in each, as controls for the hand-offs."""
        rng, found = random.Random(f"{seed}/{self.story.id}"), []
        for part in rng.sample(self.segments, len(self.segments)):
            sentences = self.sentences(part.span)
            first, last = self.word_at(part.span.start), self.word_at(part.span.end)
            starts = (self.word_at(sentence.start) for sentence in sentences)
            room = [min(at - first, last - at, context) for at in starts]
            if most := max(room):
                cut = rng.choice([at for at, words in enumerate(room) if words == most])
                sides = sentences[:cut][::-1], sentences[cut:]
                before, after = (self._context_span(side, context) for side in sides)
                found.append(Boundary(before, after, False))
        return found[:count]

    def _context_span(self, sentences: Sequence[Span], words: int) -> Span:
        """The span of as many sentences, from the first, as it takes to reach `words` words."""
        span = sentences[0]
        for sentence in sentences[1:]:
            if self.word_count(span) >= words:
                break
            span = Span(min(span.start, sentence.start), max(span.end, sentence.end))
        return span
