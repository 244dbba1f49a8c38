"""The messages of an episode."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal

from storyeval.gym.artifacts import Artifact


@dataclass(frozen=True, slots=True)
class Utterance:
    role: Literal["user", "assistant"]
    content: str
    choices: tuple[str, ...] = ()
    """Those that the story offers after it."""
    picked: str | None = None
    """The offered choice that the user took."""
    artifact: Artifact | None = None

    def rows(self) -> Iterator[dict[str, Any]]:
        """As chat messages. An artifact's words are one too, so that judges read them."""
        choices = {"choices": list(self.choices)} if self.choices else {}
        yield {"role": self.role, "content": self.content} | choices
        if self.artifact is not None:
            shown = {"speaker": "Artifact", "content": self.artifact.text}
            yield {"role": self.role, **shown, "artifact": asdict(self.artifact)}


def format_messages(messages: Iterable[Utterance]) -> str:
    """The messages as a prompt shows them."""
    names = {"user": "User", "assistant": "Story"}
    return "\n\n".join(
        f"{row.get('speaker') or names[row['role']]}: {row['content']}"
        for message in messages
        for row in message.rows()
    )
