"""Chapters and scenes, by rule and with no model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from storyeval.core import Span, Story
from storyeval.text import headings
from storyeval.text.paragraphs import paragraph_spans
from storyeval.text.sentences import sentence_spans
from storyeval.text.words import count_words, word_spans

MAX_SCENE_WORDS = 2000
"""In words."""
_MIN_WORDS_BEFORE_SHIFT = 200
_CHAPTER_SEGMENTS = ("chapter", "file")


@dataclass(frozen=True, slots=True)
class Scene:
    """Scenes and chapters count from 1. `title` is the chapter's heading, if it has one.

    `opened_by` is `start`, `segment`, `heading`, `break`, `shift` or `length`.
    """

    number: int
    start: int
    end: int
    words: int
    chapter: int
    title: str
    opened_by: str

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def of(self, text: str) -> str:
        return text[self.start : self.end]


@dataclass(frozen=True, slots=True)
class _Block:
    span: Span
    words: int


@dataclass(slots=True)
class _Section:
    opened_by: str
    opens_chapter: bool
    title: str = ""
    blocks: list[_Block] = field(default_factory=list)
    body_words: int = 0


def split_scenes(story: Story | str, *, longest: int = MAX_SCENE_WORDS) -> list[Scene]:
    """Every word of the story's prose, in order, in scenes of at most `longest` words.

    Known segments, headings and break marks always divide. So does a paragraph that opens with
    a shift of time or place, unless the scenes are known. What is still too long is cut evenly.
    """
    story = Story("story", story) if isinstance(story, str) else story
    prose = story.prose
    scenes: list[Scene] = []
    chapter, title = 0, ""
    for section in _sections(story, prose):
        if section.opens_chapter:
            chapter, title = chapter + 1, section.title
        for place, blocks in enumerate(_pack_blocks(prose, section.blocks, longest)):
            start, end = blocks[0].span.start, blocks[-1].span.end
            size = sum(block.words for block in blocks)
            reason = "length" if place else section.opened_by
            scenes.append(Scene(len(scenes) + 1, start, end, size, chapter, title, reason))
    return scenes


def _sections(story: Story, prose: str) -> list[_Section]:
    known = [part for part in story.segments if part.kind in ("scene", *_CHAPTER_SEGMENTS)]
    edges = sorted({0, len(prose)} | {at for part in known for at in (part.start, part.end)})
    chapters = {part.start: part.title for part in known if part.kind in _CHAPTER_SEGMENTS}
    find_shifts = not any(part.kind == "scene" for part in known)
    sections = [_Section("start", opens_chapter=True)]

    def divide(reason: str, title: str | None = None) -> None:
        # A title, a list of contents and the first heading open one scene between them.
        if sections[-1].body_words:
            sections.append(_Section(reason, opens_chapter=False))
        section = sections[-1]
        if title is not None:
            section.opens_chapter = True
            if headings.names_a_chapter(title) or not headings.names_a_chapter(section.title):
                section.title = title

    for start, end in pairwise(edges):
        divide("segment", chapters.get(start))
        for local in paragraph_spans(prose[start:end]):
            span = Span(start + local.start, start + local.end)
            text = span.of(prose)
            if headings.is_break_mark(text):
                divide("break")
                continue
            title = headings.heading(text)
            long_enough = sections[-1].body_words >= _MIN_WORDS_BEFORE_SHIFT
            if title:
                divide("heading", title)
            elif find_shifts and long_enough and headings.shifts_time_or_place(text):
                divide("shift")
            size = count_words(text)
            sections[-1].blocks.append(_Block(span, size))
            sections[-1].body_words += size - count_words(title or "")
    return [section for section in sections if any(block.words for block in section.blocks)]


def _pack_blocks(prose: str, paragraphs: Sequence[_Block], longest: int) -> Iterator[list[_Block]]:
    """Runs of about equal length, so that 2,100 words are not cut into 2,000 and 100."""
    blocks = [piece for block in paragraphs for piece in _split_long_block(prose, block, longest)]
    left = sum(block.words for block in blocks)
    run: list[_Block] = []
    size = 0
    for block in blocks:
        even = left / max(1, math.ceil(left / longest))
        if size and block.words and (size + block.words > longest or size + block.words / 2 > even):
            yield run
            run, left, size = [], left - size, 0
        run.append(block)
        size += block.words
    yield run


def _split_long_block(prose: str, block: _Block, longest: int) -> Iterator[_Block]:
    """The block itself if it fits a scene, else its sentences, else runs of its words."""
    if block.words <= longest:
        yield block
        return
    for sentence in sentence_spans(prose, [block.span]):
        starts = [sentence.start + word.start for word in word_spans(sentence.of(prose))]
        for start, end in pairwise([sentence.start, *starts[longest::longest], sentence.end]):
            yield _Block(Span(start, end), count_words(prose[start:end]))
