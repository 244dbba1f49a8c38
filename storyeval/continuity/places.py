"""A passage's location: `file:line`, or chapter and opening words in a book with no lines."""

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from pydantic import Field

from storyeval.continuity.graph.facts import Evidence
from storyeval.core import Span, Story
from storyeval.core.files import shareable
from storyeval.formats.books import BOOK_READERS
from storyeval.text.scenes import Scene, split_scenes

_MAX_PHRASE_WORDS, _MAX_PHRASE_CHARACTERS = 6, 80


@dataclass(frozen=True, slots=True)
class Passage(Evidence):
    """Evidence with its location, as results give it."""

    where: str
    folder: Annotated[str, Field(exclude=True)] = field(default="", kw_only=True, compare=False)
    """The start of the file's path, which `where` leaves out since results are shared."""

    @property
    def link(self) -> str:
        """The location as a terminal can open it."""
        return self.folder + self.where


class Places:
    """Locates passages in one story. A story that has no file of its own is named by its id."""

    def __init__(self, story: Story) -> None:
        self._story = story
        self._files = sorted((s.start, s.label) for s in story.segments if s.kind == "file")
        self._first_lines: dict[int, int] = {}

    def cite(self, evidence: Evidence) -> Passage:
        index = bisect_right(self._files, evidence.start, key=lambda file: file[0]) - 1
        start, path = self._files[index] if index >= 0 else (0, self._story.path or "")
        name = shareable(path)
        where = self._where(evidence, start, name or self._story.id)
        position = evidence.start, evidence.end, evidence.line, evidence.scene
        return Passage(*position, evidence.quote, where, folder=path.removesuffix(name))

    def _where(self, passage: Evidence, start: int, name: str) -> str:
        """A passage's own `line` counts through the whole story, which may be many files joined."""
        if name.lower().endswith(tuple(BOOK_READERS)):
            chapter = self._chapter(passage.start)
            titles = [chapter] if chapter and chapter != name else []
            return ", ".join([name, *titles, f"at “{_phrase(passage.quote)}”"])
        if start not in self._first_lines:
            self._first_lines[start] = Span(start, start).line(self._story.text)
        return f"{name}:{passage.line - self._first_lines[start] + 1}"

    def _chapter(self, offset: int) -> str:
        for segment in self._story.segments:
            if segment.kind == "chapter" and segment.start <= offset < segment.end:
                return segment.label
        # Scenes know a line such as "Chapter 2" for a heading, even if it has no heading style.
        index = bisect_right(self._scenes, offset, key=lambda scene: scene.start) - 1
        return self._scenes[max(index, 0)].title

    @cached_property
    def _scenes(self) -> list[Scene]:
        return split_scenes(self._story)


def _phrase(quote: str) -> str:
    """From one paragraph, since a word processor's search does not cross them."""
    opening = quote.strip().partition("\n")[0][:_MAX_PHRASE_CHARACTERS]
    return " ".join(opening.split(" ")[:_MAX_PHRASE_WORDS]).strip().strip('"“”')
