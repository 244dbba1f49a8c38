"""Check a corpus for continuity errors."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from storyeval.atlas import offline
from storyeval.atlas.findings import Finding
from storyeval.core import Failure, InputError, Progress, Result, Story, silent
from storyeval.corpus import Source, load
from storyeval.runs.mapping import map_stories
from storyeval.text.words import count_words

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, slots=True)
class CheckedStory:
    """`findings` is None where nothing was read: that is not a clean story."""

    story: Story
    words: int
    scenes: int
    read_share: float
    findings: tuple[Finding, ...] | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.story.id,
            "system": self.story.system,
            "prompt_id": self.story.prompt_id,
            "words": self.words,
            "scenes": self.scenes,
            "read_share": self.read_share,
            "findings": None if self.findings is None else [f.to_dict() for f in self.findings],
        }


@dataclass(frozen=True)
class CheckResult(Result):
    stories: tuple[CheckedStory, ...] = field(repr=False)
    failures: tuple[Failure, ...]
    min_confidence: float

    def to_dict(self) -> dict[str, Any]:
        return {
            "signature": str(offline.SIGNATURE),
            "min_confidence": self.min_confidence,
            "stories": [story.to_dict() for story in self.stories],
            "failures": [failure.to_dict() for failure in self.failures],
            "pending": 0,
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each finding."""
        import pandas as pd

        rows = [
            (
                checked.story.id,
                each.id,
                each.kind,
                each.entity,
                each.message,
                each.confidence,
                each.evidence[0].quote,
                each.evidence[1].quote,
            )
            for checked in self.stories
            for each in checked.findings or ()
        ]
        columns = ["story_id", "id", "kind", "entity", "message", "confidence", "earlier", "later"]
        return pd.DataFrame(rows, columns=columns)


def check(
    source: Source,
    *,
    min_confidence: float = offline.DEFAULT_CONFIDENCE,
    jobs: int = 1,
    progress: Progress = silent,
) -> CheckResult:
    """Find the contradictions in each story, each with its two passages."""
    if not 0 <= min_confidence <= 1:
        raise InputError(f"The least confidence is {min_confidence}. Give a number from 0 to 1.")
    corpus = load(source)
    work = partial(_check_story, min_confidence=min_confidence)
    outcomes = list(map_stories(work, corpus, stage="check", jobs=jobs, progress=progress))
    stories = tuple(
        CheckedStory(story, count_words(story.prose), 0, 0.0, None)
        if isinstance(outcome, Failure)
        else outcome
        for story, outcome in zip(corpus, outcomes, strict=True)
    )
    failures = tuple(outcome for outcome in outcomes if isinstance(outcome, Failure))
    return CheckResult(stories, failures, min_confidence)


def _check_story(story: Story, min_confidence: float) -> CheckedStory:
    analysis = offline.analyse(story)
    findings = tuple(each for each in analysis.findings if each.confidence >= min_confidence)
    scenes = analysis.world.scenes
    return CheckedStory(story, count_words(story.prose), len(scenes), 1.0, findings)
