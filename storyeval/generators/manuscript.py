"""A story's text with the boundaries that its generator knows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby

from storyeval.core import Segment, Span

_BETWEEN_PASSAGES = "\n\n"


@dataclass(frozen=True, slots=True)
class ManuscriptPart:
    """Neighbours share a scene or chapter of the same label. Each author's turn stays apart."""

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
        placed, start = [], 0
        for passage in passages:
            placed.append((passage, Span(start, start + len(passage.text))))
            start += len(passage.text) + len(_BETWEEN_PASSAGES)
        segments = [part for kind in ("chapter", "scene") for part in _runs(placed, kind)]
        segments += (Segment(at.start, at.end, "author", p.author) for p, at in placed if p.author)
        return cls(_BETWEEN_PASSAGES.join(passage.text for passage, _ in placed), tuple(segments))

    def replacing(self, span: Span, text: str, author: str) -> "Manuscript":
        """With `text` in place of `span`. Where authors are kept, `author` wrote it."""
        end = span.start + len(text)

        def moved(offset: int) -> int:
            return offset if offset <= span.start else max(end, offset + end - span.end)

        segments = []
        for part in self.segments:
            part = replace(part, start=moved(part.start), end=moved(part.end))
            is_anothers = part.kind == "author" and part.label != author
            if is_anothers and part.start <= span.start < part.end:
                own = Segment(span.start, end, "author", author)
                segments += [replace(part, end=span.start), own, replace(part, start=end)]
            else:
                segments.append(part)
        whole = self.text[: span.start] + text + self.text[span.end :]
        return Manuscript(whole, tuple(part for part in segments if part.start < part.end))


def _runs(placed: list[tuple[ManuscriptPart, Span]], kind: str) -> Iterable[Segment]:
    for label, run in groupby(placed, lambda each: getattr(each[0], kind)):
        spans = [span for _, span in run]
        if label is not None:
            yield Segment(spans[0].start, spans[-1].end, kind, label)
