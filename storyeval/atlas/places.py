"""Where a passage stands, as `file:line`."""

from bisect import bisect_right

from storyeval.core import Span, Story


class Places:
    """A story with no file of its own, such as a row of a table, goes by its id."""

    def __init__(self, story: Story) -> None:
        self._story = story
        self._files = sorted((s.start, s.label) for s in story.segments if s.kind == "file")
        self._first_lines: dict[int, int] = {}

    def of(self, offset: int, line: int) -> str:
        """`line` counts through the whole story, which may be many files joined."""
        index = bisect_right(self._files, offset, key=lambda file: file[0]) - 1
        if index < 0:
            return f"{self._story.path or self._story.id}:{line}"
        start, name = self._files[index]
        if start not in self._first_lines:
            self._first_lines[start] = Span(start, start).line(self._story.text)
        return f"{name}:{line - self._first_lines[start] + 1}"
