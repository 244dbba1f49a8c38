"""Where a passage stands, as `file:line`, or in a book with no lines by chapter and phrase."""

from bisect import bisect_right

from storyeval.core import Span, Story
from storyeval.corpus.books import BOOK_READERS

_PHRASE_WORDS = 6


class Places:
    """A story with no file of its own, such as a row of a table, goes by its id."""

    def __init__(self, story: Story) -> None:
        self._story = story
        self._files = sorted((s.start, s.label) for s in story.segments if s.kind == "file")
        self._first_lines: dict[int, int] = {}

    def of(self, offset: int, line: int) -> str:
        """`line` counts through the whole story, which may be many files joined."""
        index = bisect_right(self._files, offset, key=lambda file: file[0]) - 1
        start, name = self._files[index] if index >= 0 else (0, self._story.path or self._story.id)
        if name.lower().endswith(tuple(BOOK_READERS)):
            return self._in_book(name, offset)
        if start not in self._first_lines:
            self._first_lines[start] = Span(start, start).line(self._story.text)
        return f"{name}:{line - self._first_lines[start] + 1}"

    def _in_book(self, name: str, offset: int) -> str:
        chapters = (s for s in self._story.segments if s.kind == "chapter")
        titles = [chapter.label for chapter in chapters if chapter.start <= offset < chapter.end]
        phrase = self._story.text[offset : offset + 200].partition("\n")[0].split()[:_PHRASE_WORDS]
        return ", ".join([name, *titles, f"at “{' '.join(phrase)}”"])
