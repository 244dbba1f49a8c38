"""`reward`: a story's soundness as a reward function for training."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from storyeval.core import InputError, Story
from storyeval.metrics.garbling import garbled_share
from storyeval.metrics.sample import Sample
from storyeval.pipeline.scoring import score

_METRICS = ("words", "cut_off", "repeated_share", "intra_repetition")
_CUT_OFF_FACTOR = 0.4
# The share of a text that, looped or garbled, halves its reward.
_HALVING_SHARE = 0.05
# Ordinary prose has up to these shares, so only what is beyond them is a loop.
_USUAL = {"repeated_share": 0.04, "intra_repetition": 0.25}
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class Reward:
    words: int
    continuity: float

    @property
    def __name__(self) -> str:
        """TRL logs a reward under its name."""
        return "storyeval"

    def __call__(
        self, prompts: Sequence[Any] | None = None, completions: Sequence[Any] = (), **others: Any
    ) -> list[float | None]:
        if isinstance(completions, str) or (prompts is not None and not len(completions)):
            raise InputError("A reward needs the stories. Pass them as completions=[...].")
        stories = [Story(str(row), _text(each)) for row, each in enumerate(completions)]
        if not stories:
            return []
        # With all numbers alike, a loop that counts is still a loop.
        masked = [Story(story.id, _NUMBER.sub("0", story.text)) for story in stories]
        rows = score(masked, metrics=_METRICS).stories
        soundness = [self._soundness(story, row) for story, row in zip(stories, rows, strict=True)]
        factors = self._continuity(
            [story for story, s in zip(stories, soundness, strict=True) if s]
        )
        rewards = []
        for story, sound in zip(stories, soundness, strict=True):
            factor = factors.get(story.id, 1.0)
            rewards.append(None if sound is None or factor is None else sound * factor)
        return rewards

    def _soundness(self, story: Story, row: Mapping[str, Any]) -> float | None:
        if story.unreadable:
            return 0.0
        if None in (row["words"], row["cut_off"], row["repeated_share"]):
            return None
        looped = max(0, *((row[name] or 0) - usual for name, usual in _USUAL.items()))
        spoilt = looped + garbled_share(Sample(story))
        # Repeats count against length, so that not even a short loop pays.
        fresh = row["words"] * max(0.1, 1 - 2 * row["repeated_share"])
        # Rising all the way, so that dropping the half of a story with an error does not pay.
        length = fresh / (fresh + self.words / 2)
        ending = _CUT_OFF_FACTOR if row["cut_off"] else 1
        return float(length * ending * 0.5 ** (spoilt / _HALVING_SHARE))

    def _continuity(self, stories: Sequence[Story]) -> dict[str, float | None]:
        if not self.continuity or not stories:
            return {}
        from storyeval.pipeline.checking import check

        return {
            each.story.id: None
            if each.findings is None
            else 1 - self.continuity * (1 - 0.5 ** len(each.findings))
            for each in check(stories).stories
        }


def reward(*, words: int = 500, continuity: float = 0.1) -> Reward:
    """A picklable reward function in TRL's form: `(prompts, completions, **_) -> [0 to 1]`.

    Length earns 2/3 at `words`, and ever less for more. Loops, gibberish and a cut-off ending
    multiply the reward down, and continuity errors take up to the share `continuity` of it.
    A story that could not be measured gets None, which TRL leaves out.
    """
    if not (0 < words < math.inf and 0 <= continuity <= 1):
        raise InputError("A reward needs words above 0, and continuity from 0 to 1.")
    return Reward(words, continuity)


def _text(completion: Any) -> str:
    """A completion is a string, or a chat's messages, whose content is a string or parts."""
    if completion is None or isinstance(completion, str):
        return completion or ""
    messages = [completion] if isinstance(completion, Mapping) else completion
    if not isinstance(messages, Sequence) or not all(isinstance(m, Mapping) for m in messages):
        raise InputError("A completion must be a string or chat messages. Decode tokens first.")
    contents = (m.get("content") or "" for m in messages if m.get("role") == "assistant")
    return "\n\n".join(
        each if isinstance(each, str) else "".join(part.get("text") or "" for part in each)
        for each in contents
    )
