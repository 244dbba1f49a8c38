"""A judge that `calibrate` learnt from texts, as the judging stage of a run."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from storyeval.core import Context, Story
from storyeval.judges.result import JudgeResult, RubricSummary
from storyeval.judges.rows import JudgeRows
from storyeval.judges.rubric import Rubric
from storyeval.judges.summary import system_means
from storyeval.llm import Usage
from storyeval.validation.calibration.file import Calibration
from storyeval.validation.calibration.predict import rate_stories


def judge_with(judge: Calibration, corpus: Sequence[Story], context: Context) -> JudgeResult:
    """Its ratings in the form of any judge's, so that ranking, reports and `diff` read them."""
    rated = rate_stories(judge, corpus, context)
    criteria = tuple(each.criterion for each in judge.criteria)
    ratings: list[Any] = [{"prompt_id": None, "repeat": 1, **row} for row in rated.ratings]
    reasons = {failure.id: failure.reason for failure in rated.failures}
    given = {(row["story_id"], row["criterion"]) for row in ratings}
    blank: list[Any] = [
        {"story_id": story.id, "system": story.system, "prompt_id": story.prompt_id}
        | {"criterion": criterion, "score": math.nan, "rater": judge.name, "kind": "judge"}
        | {"repeat": 1, "signature": judge.signature, "failure": reasons[story.id]}
        for story in corpus
        for criterion in criteria
        if (story.id, criterion) not in given
    ]
    ends = [end for each in judge.criteria for end in each.scale or ()]
    rubric = RubricSummary(
        name="learnt",
        kind="rating",
        scale=(math.floor(min(ends)), math.ceil(max(ends))) if ends else None,
        criteria=criteria,
        lower=judge.lower_criteria,
    )
    # The means need to know only that these are ratings, with no composites.
    plain = Rubric.model_construct(name=rubric.name, instructions="", criteria=())
    details: list[Any] = [asdict(failure) for failure in rated.failures]
    return JudgeResult(
        signature=judge.signature,
        rubric=rubric,
        judges=(judge.name,),
        ratings=tuple(ratings),
        votes=(),
        criticisms=(),
        composites=(),
        systems=tuple(system_means(plain, JudgeRows(ratings), JudgeRows(blank))),
        orders=(),
        usage=Usage(),
        dry_run=False,
        notes=rated.notes,
        failures=rated.failures,
        failure_details=tuple(details),
        failed_rows=JudgeRows(blank),
    )
