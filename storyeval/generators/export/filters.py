"""Which stories of a corpus are fit to train on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from storyeval.continuity.api import check_corpus
from storyeval.continuity.options import CheckOptions
from storyeval.core import Context, Failure, InputError, Note, Story, listed
from storyeval.corpus.collection import Corpus
from storyeval.corpus.transcripts import is_refusal
from storyeval.generators.export.dataset import STAGE, DatasetBuilder
from storyeval.generators.export.options import PremiseOptions
from storyeval.judges.api import judge_corpus
from storyeval.judges.options import JudgeOptions
from storyeval.judges.panel import PanelLike
from storyeval.judges.rubric import Rubric
from storyeval.llm import Session
from storyeval.metrics.api import score_corpus
from storyeval.metrics.options import ScoreOptions

_NOT_ENGLISH = "the offline check reads only English. Add --check-model MODEL"


def with_prompts(corpus: Corpus, dataset: DatasetBuilder) -> list[Story]:
    """The readable stories that have a prompt. The others are failures."""
    if not any(story.prompt for story in corpus):
        raise InputError(
            f"{listed(map(str, corpus.files), 2) or 'The corpus'}: the stories have no prompts. "
            "Add a prompt column, or say which it is with --column prompt=NAME."
        )
    reasons = {s.id: s.unreadable or (None if s.prompt else "it has no prompt") for s in corpus}
    dataset.failures += [Failure(name, STAGE, reason) for name, reason in reasons.items() if reason]
    return [story for story in corpus if not reasons[story.id]]


def resolve_min_score(rubric: Rubric, given: float | None) -> float:
    if rubric.kind != "rating":
        raise InputError(f"The rubric {rubric.name!r} gives no ratings. Use one like storywriter.")
    low, high = rubric.scale if isinstance(rubric.scale, tuple) else (0, 1)
    if given is not None and not low <= given <= high:
        raise InputError(f"--min-score must be on the scale of {rubric.name}, {low} to {high}.")
    return (low + high) / 2 if given is None else given


@dataclass(frozen=True)
class StoryFilters:
    """Each method returns the stories that pass, and records why the others do not."""

    dataset: DatasetBuilder
    options: PremiseOptions
    context: Context
    session: Session

    def complete(self, stories: Sequence[Story]) -> list[Story]:
        result = score_corpus(Corpus(tuple(stories)), ScoreOptions(metrics=["cut_off"]), Context())
        reasons = {each.id: "cut off" for each in result.story_scores if each.is_cut_off}
        reasons |= {story.id: "a refusal" for story in stories if is_refusal(story.prose)}
        return self._without(stories, reasons)

    def consistent(self, stories: Sequence[Story]) -> list[Story]:
        corpus, model = Corpus(tuple(stories)), self.options.check_model
        result = check_corpus(corpus, CheckOptions(model=model), self.context, self.session)
        self.dataset.failures += result.failures
        if model is not None and self.session.dry_run:
            # Any of them may pass, so the judge's calls are counted for all.
            return list(stories)
        foreign = (each for each in result.stories if model is None and not each.is_english)
        self.dataset.failures += (Failure(each.id, STAGE, _NOT_ENGLISH) for each in foreign)
        counts = {each.id: each.finding_count for each in result.stories if each.is_complete}
        faulty = [name for name, count in counts.items() if count > self.options.max_errors]
        checked = [story for story in stories if story.id in counts]
        caveat = f"Stories are filtered by their continuity findings. {result.coverage.describe()}"
        self.dataset.notes.append(Note.info("continuity_coverage", caveat))
        return self._without(checked, dict.fromkeys(faulty, "continuity errors"))

    def well_rated(
        self, stories: Sequence[Story], panel: PanelLike, rubric: Rubric, min_score: float
    ) -> list[Story]:
        """A story needs a rating from every judge, so that a judge's failure cannot help it."""
        corpus, options = Corpus(tuple(stories)), JudgeOptions(rubric=rubric)
        result = judge_corpus(corpus, panel, options, self.context, session=self.session)
        self.dataset.failures += result.failures
        rows = defaultdict(list)
        for row in result.ratings:
            rows[row["story_id"]].append(row)
        rated = [s for s in stories if {row["rater"] for row in rows[s.id]} == set(result.judges)]
        poor = [
            story.id
            for story in rated
            if fmean(rubric.upward(r["criterion"], r["score"]) for r in rows[story.id]) < min_score
        ]
        return self._without(rated, dict.fromkeys(poor, f"rated below {min_score:g}"))

    def _without(self, stories: Sequence[Story], reasons: Mapping[str, str]) -> list[Story]:
        for name, reason in reasons.items():
            self.dataset.leave_out(name, reason)
        return [story for story in stories if story.id not in reasons]
