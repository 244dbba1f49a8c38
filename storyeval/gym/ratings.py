"""From raters' sheets to a table of ratings on the 11 dimensions, StoryQ and UX."""

from collections.abc import Iterator, Sequence
from functools import cache
from statistics import fmean
from typing import Any

from storyeval.core import Failure
from storyeval.gym.transcript import RatingSheet, Row, Transcript
from storyeval.judges.rubric import Rubric, load_rubric
from storyeval.text.words import count_words

LOWEST, HIGHEST = 1, 5


@cache
def gym_rubric() -> Rubric:
    return load_rubric("narra-gym")


def dimensions() -> list[str]:
    return [criterion.name for criterion in gym_rubric().criteria]


def rating_rows(transcripts: Sequence[Transcript]) -> tuple[list[Row], list[Failure]]:
    """A score that is missing or off the scale is a failure, and no average is made without it."""
    rows: list[Row] = []
    failures = []
    for transcript in transcripts:
        story = transcript.story
        about = {"story_id": story.id, "system": story.system, "prompt_id": story.prompt_id}
        about_text = about | {"words": count_words(story.prose)}
        for sheet in () if transcript.error else transcript.record.ratings:
            scores = _scores(sheet)
            for reason in _faults(sheet, scores):
                failures.append(Failure(story.id, sheet.kind, f"{sheet.rater}: {reason}"))
            rater = {"rater": sheet.rater, "kind": sheet.kind}
            rows += [
                about_text | rater | {"criterion": n, "score": s, "reason": sheet.reasons.get(n)}
                for n, s in scores.items()
            ]
    return rows, failures


def _scores(sheet: RatingSheet) -> dict[str, float]:
    given = {} if sheet.failure else sheet.scores
    scores = {name: score for name, value in given.items() if (score := _on_scale(value))}
    for name, members in gym_rubric().averages.items():
        if scores.keys() >= set(members):
            scores[name] = fmean(scores[member] for member in members)
    return scores


def _on_scale(value: Any) -> float | None:
    try:
        score = float(str(value))
    except ValueError:
        return None
    return score if LOWEST <= score <= HIGHEST else None


def _faults(sheet: RatingSheet, scores: dict[str, float]) -> Iterator[str]:
    if sheet.failure:
        yield sheet.failure
        return
    # A person may skip a question. A judge was asked them all.
    asked = dict.fromkeys([*(dimensions() if sheet.kind == "judge" else ()), *sheet.scores])
    if lacking := [name for name in asked if name not in scores]:
        yield f"no score from {LOWEST} to {HIGHEST} for {', '.join(lacking)}"
