"""What a result tells its reader besides the figures."""

from typing import Any, Literal, Self

Level = Literal["info", "warning"]


class Note(str):
    """A sentence with a level and a code. Programs test those two, since the wording may change.

    It is a string, so that it prints as one. A warning's text starts with "Warning: ".
    """

    level: Level
    code: str

    def __new__(cls, text: str, level: Level, code: str) -> Self:
        note = super().__new__(cls, text)
        note.level, note.code = level, code
        return note

    @classmethod
    def info(cls, code: str, text: str) -> Self:
        return cls(text, "info", code)

    @classmethod
    def warning(cls, code: str, text: str) -> Self:
        """For something that can make a figure wrong or misleading."""
        return cls(f"Warning: {text}", "warning", code)

    @property
    def is_warning(self) -> bool:
        return self.level == "warning"

    def with_text(self, text: str) -> Self:
        return type(self)(text, self.level, self.code)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.level, self.code)
