"""Each episode's result, the totals by model and by persona, and the sentences that sum up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal, TypeVar

from storyeval.core import counted, listed
from storyeval.gym.ratings import EpisodeRatingRow, composites, dimensions
from storyeval.gym.result import (
    EpisodeRating,
    EpisodeResult,
    EpisodeTotals,
    GymResult,
    WorstEpisode,
)
from storyeval.gym.steps import USER_STEP
from storyeval.gym.transcript import Transcript
from storyeval.stats.means import Mean, mean_with_interval

Totals = TypeVar("Totals", bound=EpisodeTotals)


def episode_results(
    transcripts: Sequence[Transcript], ratings: Sequence[EpisodeRatingRow]
) -> tuple[EpisodeResult, ...]:
    by_story = defaultdict(list)
    for row in ratings:
        by_story[row["story_id"]].append(EpisodeRating.model_validate(row))
    return tuple(_episode_result(each, by_story[each.story.id]) for each in transcripts)


def _episode_result(transcript: Transcript, ratings: Sequence[EpisodeRating]) -> EpisodeResult:
    story, record = transcript.story, transcript.record
    scores = defaultdict(list)
    for rating in ratings:
        if rating.kind == "judge":
            scores[rating.criterion].append(rating.score)
    return EpisodeResult(
        id=story.id,
        system=story.system,
        persona=transcript.persona,
        prompt=story.prompt,
        title=record.title,
        ended=record.ended,
        error=transcript.error,
        story_turns=transcript.story_turns,
        scores={name: fmean(given) for name, given in scores.items()},
        ratings=tuple(ratings),
        messages=tuple(transcript.messages()),
        overrides=None if record.overrides is None else tuple(record.overrides),
        steps=tuple(record.steps),
    )


def totals_by(
    key: Literal["system", "persona"],
    row: type[Totals],
    episodes: Sequence[EpisodeResult],
    seed: int,
) -> tuple[Totals, ...]:
    """A `row` for each system or each persona, the best on the first composite first."""
    groups = defaultdict(list)
    for episode in episodes:
        groups[getattr(episode, key)].append(episode)
    rows = [row(**{key: name}, **dict(_totals(group, seed))) for name, group in groups.items()]
    return tuple(sorted(rows, key=_headline_score, reverse=True))


def _headline_score(totals: EpisodeTotals) -> float:
    score = totals.scores.get(composites()[0])
    return (score and score.mean) or 0


def _totals(episodes: Sequence[EpisodeResult], seed: int) -> EpisodeTotals:
    examined = [each for each in episodes if each.overrides is not None]
    steps = [s for each in episodes for s in each.steps if s.step not in (USER_STEP, "pacing")]
    means = {name: _mean(episodes, name, seed) for name in [*composites(), *dimensions()]}
    return EpisodeTotals(
        episodes=len(episodes),
        failed=sum(bool(each.error) for each in episodes),
        scores={name: mean for name, mean in means.items() if mean.n},
        worst=_worst(episodes),
        overrides=sum(len(each.overrides or ()) for each in examined) if examined else None,
        turns_examined=sum(each.story_turns for each in examined),
        steps=len(steps),
        degraded_steps=sum(step.degraded for step in steps),
    )


def _mean(episodes: Sequence[EpisodeResult], name: str, seed: int) -> Mean:
    scored = [each for each in episodes if name in each.scores]
    values = [each.scores[name] for each in scored]
    return mean_with_interval(values, [each.persona for each in scored], seed)


def _worst(episodes: Sequence[EpisodeResult]) -> WorstEpisode | None:
    names = set(composites())
    scored = [each for each in episodes if each.scores.keys() >= names]
    means = [fmean(each.scores[name] for name in names) for each in scored]
    if not scored:
        return None
    worst = scored[means.index(min(means))]
    return WorstEpisode(id=worst.id, system=worst.system, persona=worst.persona, score=min(means))


def summary_sentences(result: GymResult) -> Iterator[str]:
    if result.dry_run:
        yield f"This would take {result.usage.describe()}."
        return
    if result.is_unfinished:
        yield "This run is unfinished, so its figures cover only what has been done so far."
    for board in result.leaderboards.boards if result.leaderboards else ():
        yield f"{board.criterion}: {board.summary}"
    for model in () if result.leaderboards else result.models:
        if means := [
            f"{n} {s.mean:.2f}" for n, s in model.scores.items() if n in result.composites
        ]:
            yield f"{model.system} scores {listed(means)}, out of 5."
    if not (result.is_unfinished or any(model.scores for model in result.models)):
        yield "No episode has a judge's scores."
    for board in result.main_people_boards:
        yield f"By people, on {board.criterion}: {board.summary}"
    if result.validation:
        yield result.validation.summary
    yield from _problem_sentences(result.models)


def _problem_sentences(models: Sequence[EpisodeTotals]) -> Iterator[str]:
    if turns := sum(model.turns_examined for model in models):
        overrides = sum(model.overrides or 0 for model in models)
        yield f"The story overrode the user in {overrides:,} of {counted(turns, 'turn')}."
    if degraded := sum(model.degraded_steps for model in models):
        replies = counted(sum(model.steps for model in models), "reply")
        yield (
            f"{degraded:,} of the storytellers' {replies} were malformed, and their episodes "
            "went on with what could be used."
        )
    if failed := sum(model.failed for model in models):
        episodes = counted(sum(model.episodes for model in models), "episode")
        yield f"{failed:,} of {episodes} failed and went unscored."
