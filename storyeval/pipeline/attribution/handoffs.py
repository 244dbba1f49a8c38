"""Continuity errors, and a judge's view of flow, at hand-offs and elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from storyeval.authorship.handoffs import Joins, continuity_at_handoffs, flow_rubric
from storyeval.authorship.parts import Authored
from storyeval.authorship.tasks import Document
from storyeval.continuity.api import CheckResult, check
from storyeval.core import Failure, InputError, Progress
from storyeval.corpus import Corpus
from storyeval.judges.api import JudgeResult, judge
from storyeval.judges.panel import PanelLike
from storyeval.llm import ModelLike, Session

_REVISED = (
    "Warning: these stories were revised, which removed errors, and a sentence that another model "
    "rewrote counts as a part. Study hand-offs on unrevised stories."
)


def written_in_turns(stories: Sequence[Authored]) -> list[Authored]:
    if found := [story for story in stories if len(story.pieces) > 1]:
        return found
    raise InputError(
        "No story has two parts, so there are no hand-offs. "
        "Give CollabStory's CSV files, or stories with author segments."
    )


@dataclass
class HandoffStudy:
    """Gathers the notes and failures of the stages that it runs."""

    stories: Sequence[Authored]
    session: Session
    seed: int
    progress: Progress
    notes: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)

    def flow(self, panel: PanelLike, context_words: int) -> Document:
        joins = Joins(self.stories, context_words, self.seed)
        result = judge(
            Corpus(tuple(joins.excerpts())),
            model=panel,
            rubric=flow_rubric(),
            seed=self.seed,
            progress=self.progress,
            session=self.session,
        )
        return joins.flow(result.ratings) | self._absorb(result)

    def continuity(self, model: ModelLike | None, **spreading: Any) -> Document:
        if any(each.story.extra.get("errors_found") for each in self.stories):
            self.notes.append(_REVISED)
        result = check(
            Corpus(tuple(each.story for each in self.stories)),
            model=model,
            seed=self.seed,
            progress=self.progress,
            session=self.session,
            **spreading,
        )
        found = [e.to_dict()["findings"] if e.is_complete else None for e in result.stories]
        return continuity_at_handoffs(self.stories, found, self.seed) | self._absorb(result)

    def _absorb(self, result: JudgeResult | CheckResult) -> Document:
        self.notes += result.notes
        self.failures += result.failures
        return {"signature": result.signature}
