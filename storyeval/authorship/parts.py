"""Multi-author stories made from single-author ones, for corpora that have none.

A story's authors, and the stretches of it that the tasks read.
"""

import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from storyeval.core import Segment, Span, Story
from storyeval.text.sentences import sentence_spans
from storyeval.text.words import count_words, word_spans

PASSAGE_WORDS, WINDOW_WORDS, CONTEXT_WORDS = 300, 80, 60


@dataclass(frozen=True, slots=True)
class Part:
    author: str
    span: Span


@dataclass(frozen=True, slots=True)
class Boundary:
    """A place between two sentences, with the text on either side."""

    before: Span
    after: Span
    is_handoff: bool


@dataclass(frozen=True, eq=False)
class Authored:
    """A story with no `author` segments is one part, by its system."""

    story: Story

    @property
    def group(self) -> str:
        """What a split keeps together."""
        return self.story.prompt_id or self.story.id

    @cached_property
    def prose(self) -> str:
        return self.story.prose

    @cached_property
    def pieces(self) -> list[Part]:
        """The author segments, in order. Neighbours may have one author."""
        marked = sorted(
            (each.start, each.end, each.label or self.story.system)
            for each in self.story.segments
            if each.kind == "author" and count_words(self.prose[each.start : each.end])
        )
        pieces = [Part(author, Span(start, end)) for start, end, author in marked]
        return pieces or [Part(self.story.system, Span(0, len(self.prose)))]

    @cached_property
    def parts(self) -> list[Part]:
        """Each author's unbroken runs."""
        runs = (list(run) for _, run in groupby(self.pieces, key=lambda piece: piece.author))
        return [Part(run[0].author, Span(run[0].span.start, run[-1].span.end)) for run in runs]

    @property
    def authors(self) -> int:
        return len({part.author for part in self.parts})

    @cached_property
    def _word_starts(self) -> list[int]:
        return [word.start for word in word_spans(self.prose)]

    def words(self, span: Span) -> int:
        return self.word_at(span.end) - self.word_at(span.start)

    def word_at(self, offset: int) -> int:
        return bisect_left(self._word_starts, offset)

    def flat(self, span: Span) -> str:
        """The text on one line: how parts were joined must not give a hand-off away."""
        return " ".join(span.of(self.prose).split())

    @cached_property
    def all_sentences(self) -> list[Span]:
        return sentence_spans(self.prose)

    def sentences(self, within: Span) -> list[Span]:
        found = sentence_spans(within.of(self.prose))
        return [Span(within.start + each.start, within.start + each.end) for each in found]

    def passages(self, size: int) -> Iterator[Part]:
        """Runs of exactly `size` words by one author, less the remainder. A short part is one."""
        for part in self.parts:
            first, last = self.word_at(part.span.start), self.word_at(part.span.end)
            starts = [*self._word_starts[first:last], part.span.end]
            edges = [part.span.start, *starts[size::size]]
            spans = [Span(*pair) for pair in pairwise(edges)] or [part.span]
            yield from (Part(part.author, span) for span in spans)

    @cached_property
    def windows(self) -> list[Span]:
        """The whole story in runs of sentences, cut with no knowledge of its authors."""
        windows: list[Span] = []
        for sentence in self.all_sentences:
            is_open = windows and self.words(windows[-1]) < WINDOW_WORDS
            windows.append(Span(windows.pop().start, sentence.end) if is_open else sentence)
        if len(windows) > 1 and self.words(windows[-1]) < WINDOW_WORDS / 2:
            windows[-2:] = [Span(windows[-2].start, windows[-1].end)]
        return windows

    def author_of(self, span: Span) -> str | None:
        """None if the span is not one author's."""
        inside = [part.author for part in self.parts if part.span.overlaps(span)]
        return inside[0] if len(inside) == 1 else None

    def seams(self, context: int) -> list[Boundary]:
        """Where two segments meet."""
        return [
            Boundary(
                self._reach(self.sentences(left.span)[::-1], context),
                self._reach(self.sentences(right.span), context),
                left.author != right.author,
            )
            for left, right in pairwise(self.pieces)
        ]

    def inner_boundaries(self, context: int, count: int, seed: int) -> list[Boundary]:
        """Up to `count` places inside segments, one in each, to set against the hand-offs."""
        rng, found = random.Random(f"{seed}/{self.story.id}"), []
        for part in rng.sample(self.pieces, len(self.pieces)):
            sentences = self.sentences(part.span)
            first, last = self.word_at(part.span.start), self.word_at(part.span.end)
            starts = (self.word_at(sentence.start) for sentence in sentences)
            room = [min(at - first, last - at, context) for at in starts]
            if most := max(room):
                cut = rng.choice([at for at, words in enumerate(room) if words == most])
                sides = sentences[:cut][::-1], sentences[cut:]
                before, after = (self._reach(side, context) for side in sides)
                found.append(Boundary(before, after, False))
        return found[:count]

    def _reach(self, sentences: Sequence[Span], words: int) -> Span:
        """The fewest of these sentences, from the first, that hold so many words."""
        span = sentences[0]
        for sentence in sentences[1:]:
            if self.words(span) >= words:
                break
            span = Span(min(span.start, sentence.start), max(span.end, sentence.end))
        return span


PIECES = 5
PIECE_WORDS = (140, 220)

_MAX_A_PROMPT, _FOR_EACH_SOURCE = 40, 2.5
_GAP = "\n\n"


def splice(stories: Sequence[Authored], seed: int) -> list[Authored]:
    """Stories of one to five authors, in equal numbers, each from stories on one prompt.

    Each has five pieces, the nth from the nth fifth of its author's story. So a story by one
    author is as long and jumps as often as any other, and only who wrote it differs.
    """
    by_prompt: dict[str, dict[str, list[Authored]]] = defaultdict(lambda: defaultdict(list))
    for each in sorted(stories, key=lambda each: each.story.id):
        if each.story.prompt_id and each.authors == 1 and len(each.all_sentences) >= PIECES:
            by_prompt[each.story.prompt_id][each.parts[0].author].append(each)
    spliced = []
    for prompt_id, sources in sorted(by_prompt.items()):
        rng, most = random.Random(f"{seed}/{prompt_id}"), min(PIECES, len(sources))
        wanted = min(_MAX_A_PROMPT, _FOR_EACH_SOURCE * sum(map(len, sources.values())))
        for number in range(round(wanted / most) * most if most > 1 else 0):
            authors = rng.sample(sorted(sources), number % most + 1)
            chosen = [rng.choice(sources[author]) for author in authors]
            cuts = rng.sample(range(1, PIECES), len(chosen) - 1)
            order = [chosen[sum(cut <= place for cut in cuts)] for place in range(PIECES)]
            texts = [_piece(each, place, rng) for place, each in enumerate(order)]
            segments = tuple(_segments(order, texts))
            name = f"spliced/{prompt_id}/{number + 1}"
            story = Story(name, _GAP.join(texts), "spliced", prompt_id, segments=segments)
            spliced.append(Authored(story))
    return spliced


def _piece(source: Authored, place: int, rng: random.Random) -> str:
    sentences = source.all_sentences
    fifth = sentences[len(sentences) * place // PIECES : len(sentences) * (place + 1) // PIECES]
    words = rng.randint(*PIECE_WORDS)
    starts = [s.start for s in fifth if source.words(Span(s.start, fifth[-1].end)) >= words]
    start = rng.choice(starts) if starts else fifth[0].start
    ends = (s.end for s in fifth if s.end > start and source.words(Span(start, s.end)) >= words)
    return source.prose[start : next(ends, fifth[-1].end)]


def _segments(sources: Sequence[Authored], texts: Sequence[str]) -> Iterator[Segment]:
    start = 0
    for source, text in zip(sources, texts, strict=True):
        yield Segment(start, start + len(text), "author", source.parts[0].author)
        start += len(text) + len(_GAP)
