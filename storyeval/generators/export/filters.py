"""Which stories of a corpus are fit to train on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from storyeval.continuity.api import check
from storyeval.core import Failure, InputError, Progress, Story, listed
from storyeval.corpus import Corpus
from storyeval.corpus.transcripts import is_refusal
from storyeval.generators.export.dataset import STAGE, Dataset
from storyeval.judges.api import judge
from storyeval.judges.panel import PanelLike
from storyeval.judges.rubric import Rubric
from storyeval.llm import ModelLike, Session
from storyeval.metrics.api import score

_NOT_ENGLISH = "the offline check reads only English. Add --check-model MODEL"


def with_prompts(corpus: Corpus, dataset: Dataset) -> list[Story]:
    if not any(story.prompt for story in corpus):
        raise InputError(
            f"{listed(map(str, corpus.files), 2) or 'The corpus'}: the stories have no prompts. "
            "Add a prompt column, or say which it is with --column prompt=NAME."
        )
    reasons = {s.id: s.unreadable or (None if s.prompt else "it has no prompt") for s in corpus}
    dataset.failures += [Failure(name, STAGE, reason) for name, reason in reasons.items() if reason]
    return [story for story in corpus if not reasons[story.id]]


def least_score(rubric: Rubric, given: float | None) -> float:
    if rubric.kind != "rating":
        raise InputError(f"The rubric {rubric.name!r} gives no ratings. Use one like storywriter.")
    low, high = rubric.scale if isinstance(rubric.scale, tuple) else (0, 1)
    if given is not None and not low <= given <= high:
        raise InputError(f"--min-score must be on the scale of {rubric.name}, {low} to {high}.")
    return (low + high) / 2 if given is None else given


@dataclass(frozen=True)
class Filters:
    """Each returns the stories that pass it, and tells the dataset why the others do not."""

    dataset: Dataset
    session: Session
    progress: Progress

    def whole(self, stories: Sequence[Story]) -> list[Story]:
        if not stories:
            return []
        scored = score(Corpus(tuple(stories)), metrics=["cut_off"]).to_dict()["stories"]
        reasons = {row["id"]: "cut off" for row in scored if row["cut_off"]}
        reasons |= {story.id: "a refusal" for story in stories if is_refusal(story.prose)}
        return self._without(stories, reasons)

    def consistent(
        self, stories: Sequence[Story], model: ModelLike | None, max_errors: int, **spreading: Any
    ) -> list[Story]:
        corpus = Corpus(tuple(stories))
        result = check(
            corpus, model=model, progress=self.progress, session=self.session, **spreading
        )
        self.dataset.failures += result.failures
        if model is not None and self.session.dry_run:
            # Any of them may pass, so the judge's calls are counted for all.
            return list(stories)
        foreign = (each for each in result.stories if model is None and not each.is_english)
        self.dataset.failures += (Failure(each.story.id, STAGE, _NOT_ENGLISH) for each in foreign)
        read = [each for each in result.stories if each.is_complete]
        faulty = [each.story.id for each in read if len(each.findings or ()) > max_errors]
        return self._without([e.story for e in read], dict.fromkeys(faulty, "continuity errors"))

    def well_rated(
        self, stories: Sequence[Story], panel: PanelLike, rubric: Rubric, least: float
    ) -> list[Story]:
        """Only those that every judge rated, so that no judge's failure helps a story."""
        corpus = Corpus(tuple(stories))
        result = judge(
            corpus, model=panel, rubric=rubric, progress=self.progress, session=self.session
        )
        self.dataset.failures += result.failures
        rows = defaultdict(list)
        for row in result.ratings:
            rows[row["story_id"]].append(row)
        rated = [s for s in stories if {row["rater"] for row in rows[s.id]} == set(result.judges)]
        poor = [s.id for s in rated if fmean(row["score"] for row in rows[s.id]) < least]
        return self._without(rated, dict.fromkeys(poor, f"rated below {least:g}"))

    def _without(self, stories: Sequence[Story], reasons: Mapping[str, str]) -> list[Story]:
        for name, reason in reasons.items():
            self.dataset.leave_out(name, reason)
        return [story for story in stories if story.id not in reasons]
