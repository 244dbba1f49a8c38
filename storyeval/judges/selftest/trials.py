"""The self-test's trials: a story against a damaged or an identical copy of itself."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from storyeval.core import Span, Story
from storyeval.core.label_table import DEFAULT_CRITERION
from storyeval.judges.passages import Passage, Subject
from storyeval.judges.rows import Row, Rows
from storyeval.judges.selftest.perturbations import PERTURBATIONS

IDENTICAL = "identical"

Preference = Literal["original", "tie", "copy"]


@dataclass(frozen=True, slots=True)
class Trial:
    damage: str
    original: Subject
    copy: Subject


@dataclass(frozen=True, slots=True)
class Decision:
    trial: Trial
    preferred: Preference
    positions: tuple[int, ...]
    """In each order, 1 if the story shown first was chosen, -1 if the second, and 0 if neither."""
    reason: str


def sample_stories(stories: Sequence[Story], count: int, seed: int) -> list[Story]:
    """Systems take turns. A larger sample holds the smaller, whose replies are then cached."""
    ordered = sorted(stories, key=lambda story: random.Random(f"{seed}/{story.id}").random())
    turns: dict[str, int] = defaultdict(int)
    ranked = []
    for story in ordered:
        turns[story.system] += 1
        ranked.append((turns[story.system], story))
    return [story for _, story in sorted(ranked, key=lambda each: each[0])[:count]]


def trials_of(story: Story, seed: int) -> Iterator[Trial]:
    text = Passage(story, Span(0, len(story.text)), 0).shown()

    def version(name: str, text: str) -> Subject:
        # Its own id as the prompt's keeps a story's trials together when a budget runs out.
        return Subject(Story(name, text, story.system, story.id, story.prompt, extra=story.extra))

    original = version(story.id, text)
    for damage in PERTURBATIONS:
        damaged = damage.apply(text, random.Random(f"{seed}/{story.id}/{damage.name}"))
        if damaged is not None and damaged != text:
            yield Trial(damage.name, original, version(f"{story.id} [{damage.name}]", damaged))
    yield Trial(IDENTICAL, original, version(f"{story.id} [{IDENTICAL}]", text))


def decisions_of(trials: Sequence[Trial], rows: Rows, rater: str) -> list[Decision]:
    """What one judge made of each trial that it finished: on `overall`, or on all criteria."""
    given = [row for row in (*rows.votes, *rows.ratings) if row["rater"] == rater]
    given = [row for row in given if row["criterion"] == DEFAULT_CRITERION] or given
    found: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in given:
        found[(row["story_id"],) if "score" in row else (row["left_id"], row["right_id"])].append(
            row
        )
    decisions = []
    for trial in trials:
        original, copy = trial.original.story.id, trial.copy.story.id
        if (first := found[original, copy]) and (second := found[copy, original]):
            positions = _lean(first), _lean(second)
            lead = positions[0] if positions[0] == -positions[1] else 0
            decisions.append(Decision(trial, _preference(lead), positions, first[0]["reason"]))
        elif (intact := found[original,]) and (damaged := found[copy,]):
            means = [fmean(row["score"] for row in each) for each in (intact, damaged)]
            decisions.append(
                Decision(trial, _preference(means[0] - means[1]), (), damaged[0]["reason"])
            )
    return decisions


def _lean(votes: Sequence[Row]) -> int:
    lead = sum({"left": 1, "tie": 0, "right": -1}[vote["winner"]] for vote in votes)
    return (lead > 0) - (lead < 0)


def _preference(lead: float) -> Preference:
    return "original" if lead > 0 else "copy" if lead < 0 else "tie"
