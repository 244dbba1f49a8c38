"""What a generator returns: a story's text with its scenes, chapters and authors."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby

from storyeval.core import Segment, Span

_SEPARATOR = "\n\n"


class StoryFailed(Exception):  # noqa: N818
    """The generator cannot finish this story. The message says why."""


@dataclass(frozen=True, slots=True)
class ManuscriptPart:
    """A passage. Adjacent passages with the same scene or chapter label form one segment."""

    text: str
    scene: str | None = None
    chapter: str | None = None
    author: str | None = None


@dataclass(frozen=True, slots=True)
class Manuscript:
    text: str
    segments: tuple[Segment, ...] = ()

    @classmethod
    def of(cls, passages: Iterable[ManuscriptPart]) -> "Manuscript":
        """Join the passages with blank lines."""
        placed, start = [], 0
        for passage in passages:
            placed.append((passage, Span(start, start + len(passage.text))))
            start += len(passage.text) + len(_SEPARATOR)
        segments = [part for kind in ("chapter", "scene") for part in _merge_segments(placed, kind)]
        segments += (Segment(at.start, at.end, "author", p.author) for p, at in placed if p.author)
        return cls(_SEPARATOR.join(passage.text for passage, _ in placed), tuple(segments))

    def replacing(self, span: Span, text: str, author: str) -> "Manuscript":
        """Replace `span` with `text`. If the story has author segments, credit it to `author`."""
        end = span.start + len(text)

        def shift(offset: int) -> int:
            return offset if offset <= span.start else max(end, offset + end - span.end)

        segments = []
        for part in self.segments:
            part = replace(part, start=shift(part.start), end=shift(part.end))
            has_other_author = part.kind == "author" and part.label != author
            if has_other_author and part.start <= span.start < part.end:
                own = Segment(span.start, end, "author", author)
                segments += [replace(part, end=span.start), own, replace(part, start=end)]
            else:
                segments.append(part)
        whole = self.text[: span.start] + text + self.text[span.end :]
        return Manuscript(whole, tuple(part for part in segments if part.start < part.end))


def _merge_segments(placed: list[tuple[ManuscriptPart, Span]], kind: str) -> Iterable[Segment]:
    for label, run in groupby(placed, lambda each: getattr(each[0], kind)):
        spans = [span for _, span in run]
        if label is not None:
            yield Segment(spans[0].start, spans[-1].end, kind, label)
