"""StoryWriter's training data: premises, each with a story that passed every filter."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Unpack

from storyeval.core import Failure, InputError, Progress, Story, silent
from storyeval.corpus import Corpus, Source, load
from storyeval.corpus.chat_messages import is_refusal
from storyeval.generators.backtranslation import as_asked
from storyeval.generators.baselines import single_pass_prompt
from storyeval.judges.panel import PanelLike
from storyeval.judges.rubric import Rubric, RubricLike, load_rubric
from storyeval.llm import CallOptions, ModelLike, open_session
from storyeval.pipeline import judging
from storyeval.pipeline.checking import check
from storyeval.pipeline.checks.rates import is_rated
from storyeval.pipeline.export_result import STAGE, ExportResult, Row, as_turns, with_prompts
from storyeval.pipeline.scoring import score

_NOT_ENGLISH = "the offline check reads only English. Add --check-model MODEL"


def export_premises(
    corpus: Source,
    *,
    judge: PanelLike | None = None,
    rubric: RubricLike = "storywriter",
    min_score: float | None = None,
    max_errors: int = 0,
    check_model: ModelLike | None = None,
    jobs: int = 1,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> ExportResult:
    """Premise-to-story examples, from the whole stories that pass `check` and the `judge`.

    A story needs at most `max_errors` findings, and a mean rating of at least `min_score`, which
    is the middle of the rubric's scale unless given. One that could not be read never passes.
    """
    if judge is None and min_score is not None:
        raise InputError("--min-score needs a judge. Add --judge MODEL.")
    chosen = load_rubric(rubric)
    least = _least_score(chosen, min_score)
    stories, failures = with_prompts(load(corpus))
    reasons = _unfinished(stories)
    with open_session(**calls) as session:
        passed = [story for story in stories if story.id not in reasons]
        if passed:
            checked = check(
                Corpus(tuple(passed)),
                model=check_model,
                jobs=jobs,
                progress=progress,
                session=session,
            )
            failures += checked.failures
            is_offline = check_model is None
            whole = [each for each in checked.stories if is_rated(each, needs_english=is_offline)]
            failures += (
                Failure(each.story.id, STAGE, _NOT_ENGLISH)
                for each in checked.stories
                if is_offline and not each.is_english
            )
            faulty = (each for each in whole if len(each.findings or ()) > max_errors)
            reasons |= {each.story.id: "continuity errors" for each in faulty}
            passed = [each.story for each in whole if each.story.id not in reasons]
        if passed and judge is not None:
            rated = judging.judge(
                Corpus(tuple(passed)),
                model=judge,
                rubric=chosen,
                progress=progress,
                session=session,
            )
            failures += rated.failures
            means = _mean_scores(rated)
            reasons |= {name: f"rated below {least:g}" for name in means if means[name] < least}
            passed = [story for story in passed if story.id in means and story.id not in reasons]
    left_out = tuple({"id": name, "reason": reason} for name, reason in reasons.items())
    spent = session.usage, session.pending, session.dry_run, tuple(session.notes)
    rows = tuple(map(_premise_row, passed))
    return ExportResult("premises", rows, left_out, tuple(failures), *spent)


def _least_score(rubric: Rubric, given: float | None) -> float:
    if rubric.kind != "rating":
        raise InputError(f"The rubric {rubric.name!r} gives no ratings. Use one like storywriter.")
    low, high = rubric.scale if isinstance(rubric.scale, tuple) else (0, 1)
    if given is not None and not low <= given <= high:
        raise InputError(f"--min-score must be on the scale of {rubric.name}, {low} to {high}.")
    return (low + high) / 2 if given is None else given


def _unfinished(stories: Sequence[Story]) -> dict[str, str]:
    if not stories:
        return {}
    scored = score(Corpus(tuple(stories)), metrics=["cut_off"]).to_dict()["stories"]
    refusals = {story.id: "a refusal" for story in stories if is_refusal(story.prose)}
    return {row["id"]: "cut off" for row in scored if row["cut_off"]} | refusals


def _mean_scores(rated: judging.JudgeResult) -> dict[str, float]:
    """Only for stories that every judge rated, so that no judge's failure helps a story."""
    rows = defaultdict(list)
    for row in rated.ratings:
        rows[row["story_id"]].append(row)
    return {
        name: fmean(row["score"] for row in own)
        for name, own in rows.items()
        if {row["rater"] for row in own} == set(rated.judges)
    }


def _premise_row(story: Story) -> Row:
    text = story.prose.strip()
    turns = as_turns(single_pass_prompt(story.prompt or "", as_asked(text)), completion=text)
    return turns | {"story_id": story.id, "system": story.system}
