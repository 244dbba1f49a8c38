"""`reward`: a story's soundness as a reward function for training."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from storyeval.core import Failure, InputError, Story
from storyeval.llm.replies import without_thinking
from storyeval.metrics.soundness import soundness
from storyeval.runs.parallel import map_stories

_NOT_THE_WRITER = ("system", "developer", "user", "tool")


def reward(*, words: int = 500, continuity: float = 0.1) -> Callable[..., list[float | None]]:
    """Make a picklable reward function in TRL's form.

    The function takes `completions=`, a list of strings or of chats, and ignores `prompts` and
    whatever else a trainer passes. It returns a reward from 0 to 1 for each, or None, which TRL
    leaves out, where a story could not be measured. Loops, gibberish and a cut-off ending
    multiply the reward down.

    Args:
        words: The length that earns 2/3. More earns ever less.
        continuity: The largest share of the reward that the offline check's findings can take,
            from 0 to 1. It misses most errors, so keep this small. With 0, spaCy is not loaded.
    """
    if not (0 < words < math.inf and 0 <= continuity <= 1):
        raise InputError("A reward needs words above 0, and continuity from 0 to 1.")
    return _Reward(words, continuity)


@dataclass(frozen=True, repr=False)
class _Reward:
    _words: int
    _continuity: float

    @property
    def __name__(self) -> str:
        """TRL logs a reward under its name."""
        return "storyeval"

    def __repr__(self) -> str:
        return f"storyeval.reward(words={self._words}, continuity={self._continuity})"

    def __call__(
        self, prompts: object = None, completions: Sequence[Any] | None = None, **others: object
    ) -> list[float | None]:
        if completions is None or isinstance(completions, str | Mapping):
            raise InputError("A reward needs a list of stories. Pass it as completions=[...].")
        texts = (without_thinking(_text(each)) for each in completions)
        stories = [Story(str(row), text) for row, text in enumerate(texts)]
        readable = [story for story in stories if not story.unreadable]
        outcomes = map_stories(lambda s: soundness(s.text, self._words), readable, stage="reward")
        rewards = {
            story.id: None if isinstance(sound, Failure) or factor is None else sound * factor
            for story, sound, factor in zip(readable, outcomes, self._kept(readable), strict=True)
        }
        return [rewards.get(story.id, 0.0) for story in stories]

    def _kept(self, stories: list[Story]) -> Sequence[float | None]:
        """The share of its reward that each story's continuity findings leave it."""
        if not self._continuity or not stories:
            return [1.0] * len(stories)
        from storyeval.continuity.api import check

        kept: list[float | None] = []
        for checked in check(stories).stories:
            if checked.findings is not None:
                kept.append(1 - self._continuity * (1 - 0.5 ** len(checked.findings)))
            else:
                # What is not English goes unchecked, but its soundness, near 0, must still count.
                kept.append(None if checked.is_english else 1.0)
        return kept


def _text(completion: Any) -> str:
    """A completion is a string, or a chat's messages, whose content is a string or parts."""
    if completion is None or isinstance(completion, str):
        return completion or ""
    messages = [completion] if isinstance(completion, Mapping) else completion
    if not isinstance(messages, Sequence) or not all(map(_is_message, messages)):
        raise InputError(
            "A completion must be a string, or chat messages with a role and a content. "
            "Decode tokens first."
        )
    contents = (m.get("content") or "" for m in messages if m.get("role") not in _NOT_THE_WRITER)
    return "\n\n".join(
        each if isinstance(each, str) else "".join(part.get("text") or "" for part in each)
        for each in contents
    )


def _is_message(message: Any) -> bool:
    # One that only calls a tool has no content.
    return isinstance(message, Mapping) and ("content" in message or "tool_calls" in message)
