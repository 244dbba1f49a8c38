"""The self-test's trials: a story against a perturbed or an identical copy of itself."""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, TypeVar

from storyeval.core import Span, Story
from storyeval.core.label_table import DEFAULT_CRITERION
from storyeval.judges.pairwise import left_share
from storyeval.judges.passages import JudgedPassage, Subject
from storyeval.judges.rows import JudgeRows, RatingRow, VoteRow
from storyeval.judges.rubric import Rubric
from storyeval.judges.selftest.perturbations import PERTURBATIONS

IDENTICAL = "identical"

Preference = Literal["original", "tie", "copy"]
_Row = TypeVar("_Row", RatingRow, VoteRow)


@dataclass(frozen=True, slots=True)
class Trial:
    perturbation: str
    original: Subject
    copy: Subject


@dataclass(frozen=True, slots=True)
class TrialDecision:
    story_id: str
    perturbation: str
    preferred: Preference
    positions: tuple[int, ...]
    """In each order, 1 if the story shown first was chosen, -1 if the second, and 0 if neither."""
    reason: str


def sample_stories(stories: Sequence[Story], count: int, seed: int) -> list[Story]:
    """Sample from each system in turn. Larger samples include smaller ones, to reuse replies."""
    ordered = sorted(stories, key=lambda story: random.Random(f"{seed}/{story.id}").random())
    turns: dict[str, Iterator[int]] = defaultdict(itertools.count)
    return sorted(ordered, key=lambda story: next(turns[story.system]))[:count]


def make_trials(story: Story, seed: int) -> Iterator[Trial]:
    text = JudgedPassage(story, Span(0, len(story.text)), 0).shown()

    def version(name: str, text: str) -> Subject:
        # Its own id as the prompt's keeps a story's trials together when a budget runs out.
        return Subject(Story(name, text, story.system, story.id, story.prompt, extra=story.extra))

    original = version(story.id, text)
    for each in PERTURBATIONS:
        perturbed = each.apply(text, random.Random(f"{seed}/{story.id}/{each.name}"))
        if perturbed is not None and perturbed != text:
            yield Trial(each.name, original, version(f"{story.id} [{each.name}]", perturbed))
    yield Trial(IDENTICAL, original, version(f"{story.id} [{IDENTICAL}]", text))


def decide(
    trials: Sequence[Trial], rows: JudgeRows, rubric: Rubric, rater: str
) -> list[TrialDecision]:
    """Which text one judge preferred in each trial that it finished."""
    votes: dict[tuple[str, str], list[VoteRow]] = defaultdict(list)
    for vote in _deciding_rows(rows.votes, rater):
        votes[vote["left_id"], vote["right_id"]].append(vote)
    ratings: dict[str, list[RatingRow]] = defaultdict(list)
    for rating in _deciding_rows(rows.ratings, rater):
        ratings[rating["story_id"]].append(rating)
    decisions = []
    for trial in trials:
        original, copy = trial.original.story.id, trial.copy.story.id
        positions: tuple[int, ...] = ()
        if (first := votes[original, copy]) and (second := votes[copy, original]):
            positions = _position_chosen(first), _position_chosen(second)
            lead: float = positions[0] if positions[0] == -positions[1] else 0
            reason = first[0]["reason"]
        elif (intact := ratings[original]) and (perturbed := ratings[copy]):
            means = [
                fmean(rubric.upward(row["criterion"], row["score"]) for row in each)
                for each in (intact, perturbed)
            ]
            lead, reason = means[0] - means[1], perturbed[0]["reason"]
        else:
            continue
        preferred: Preference = "original" if lead > 0 else "copy" if lead < 0 else "tie"
        decisions.append(TrialDecision(original, trial.perturbation, preferred, positions, reason))
    return decisions


def _deciding_rows(rows: Sequence[_Row], rater: str) -> list[_Row]:
    """The rater's rows on `overall`, or on all criteria if that was not asked."""
    own = [row for row in rows if row["rater"] == rater]
    return [row for row in own if row["criterion"] == DEFAULT_CRITERION] or own


def _position_chosen(votes: Sequence[VoteRow]) -> int:
    lead = sum(left_share(vote) - 0.5 for vote in votes)
    return (lead > 0) - (lead < 0)
