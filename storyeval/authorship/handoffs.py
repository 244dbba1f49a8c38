"""Continuity errors, and a judge's view of flow, at hand-offs and elsewhere.

What happens to a story at its hand-offs, against what happens elsewhere in it.

Here a model that hands the story on to itself counts too: it loses its context like any other.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import as_file, files
from statistics import fmean
from typing import Any

import numpy as np

from storyeval.authorship.changes import quoted
from storyeval.authorship.parts import Authored, Boundary
from storyeval.authorship.tasks import Document
from storyeval.continuity.api import CheckResult, check
from storyeval.core import Failure, InputError, Progress, Span, Story
from storyeval.corpus import Corpus
from storyeval.judges.api import JudgeResult, judge
from storyeval.judges.panel import PanelLike
from storyeval.judges.rubric import Rubric, load_rubric
from storyeval.llm import ModelLike, Session
from storyeval.stats.resampling import draw_weights, interval, number_units

AFTER_WORDS = 100
"""An error is at a hand-off if it is made within this many words after one."""

_RESAMPLES = 1000
_PER = 10_000


def continuity_at_handoffs(
    stories: Sequence[Authored], checked: Sequence[Sequence[Document] | None], seed: int
) -> Document:
    """Errors per 10,000 words. The first part is left out: it has less to contradict.

    `checked` has each story's findings, or None for one that was not wholly checked.
    """
    findings, tallies, groups = [], [], []
    for story, errors in zip(stories, checked, strict=True):
        if errors is None:
            continue
        later_parts = story.pieces[1:]
        near = sum(min(story.words(part.span), AFTER_WORDS) for part in later_parts)
        rest = sum(story.words(part.span) for part in later_parts) - near
        placed = [found for each in errors if (found := _placed(story, each))]
        at_handoffs = sum(each["at_handoff"] for each in placed)
        tallies.append([_PER * at_handoffs, near, _PER * (len(placed) - at_handoffs), rest])
        groups.append(story.group)
        findings += placed
    counts = {
        "stories": len(groups),
        "after_words": AFTER_WORDS,
        "across_authors": sum(each["authors"][0] != each["authors"][1] for each in findings),
    }
    return _contrast(tallies, groups, seed) | counts | {"findings": findings}


def _placed(story: Authored, finding: Document) -> Document | None:
    earlier, later = (each["start"] for each in finding["evidence"][:2])
    part = next((p for p in story.pieces[1:] if p.span.start <= later < p.span.end), None)
    if part is None:
        return None
    return finding | {
        "story_id": story.story.id,
        "at_handoff": story.words(Span(part.span.start, later)) < AFTER_WORDS,
        "authors": [story.author_of(Span(earlier, earlier + 1)), part.author],
    }


def flow_rubric() -> Rubric:
    with as_file(files(__package__) / "flow.toml") as path:
        return load_rubric(path)


class Joins:
    """Each hand-off, and as many places inside parts, as excerpts that look alike to a judge."""

    def __init__(self, stories: Sequence[Authored], context: int, seed: int) -> None:
        self._seed = seed
        self._places: dict[str, tuple[Authored, Boundary]] = {}
        for story in stories:
            handoffs = [replace(seam, is_handoff=True) for seam in story.seams(context)]
            for each in [*handoffs, *story.inner_boundaries(context, len(handoffs), seed)]:
                self._places[f"{story.story.id}@{each.after.start}"] = story, each

    def excerpts(self) -> list[Story]:
        return [
            Story(name, f"{s.flat(at.before)} ‖ {s.flat(at.after)}", s.story.system, s.group)
            for name, (s, at) in self._places.items()
        ]

    def flow(self, ratings: Sequence[Mapping[str, Any]]) -> Document:
        """The mean rating at hand-offs and elsewhere, with a panel's judges averaged first."""
        given: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
        for rating in ratings:
            given[rating["story_id"]].append(rating)
        joins, tallies, groups = [], [], []
        for name, marks in given.items():
            story, at = self._places[name]
            score = fmean(mark["score"] for mark in marks)
            tallies.append([score, 1, 0, 0] if at.is_handoff else [0, 0, score, 1])
            groups.append(story.group)
            joins.append(
                {
                    "story_id": story.story.id,
                    "at_handoff": at.is_handoff,
                    "score": score,
                    "reason": min(marks, key=lambda mark: mark["score"])["reason"],
                    "before": quoted(story, at.before),
                    "after": quoted(story, at.after),
                }
            )
        return _contrast(tallies, groups, self._seed) | {"joins": joins}


def _contrast(tallies: Sequence[Sequence[float]], groups: Sequence[str], seed: int) -> Document:
    """Two ratios and their difference, from rows of (sum, size, sum, size), resampling prompts."""
    codes = number_units(groups, seed)
    count = len(set(codes))
    totals = np.zeros((count, 4))
    np.add.at(totals, codes, np.reshape(tallies, (-1, 4)))
    sums = totals.T @ np.column_stack([np.ones(count), draw_weights(count, _RESAMPLES, seed)])
    near, rest = sums[::2] / np.where(sums[1::2] > 0, sums[1::2], np.nan)

    def estimate(values: Any, floor: float) -> Document:
        low, high = np.maximum(interval(values[0], values[1:], count), floor)
        # No errors in any resample is no proof of none.
        limits = (float(low), float(high)) if high > low else (None, None)
        value = None if np.isnan(values[0]) else float(values[0])
        return {"value": value, "low": limits[0], "high": limits[1]}

    return {
        "at_handoffs": estimate(near, 0),
        "elsewhere": estimate(rest, 0),
        "difference": estimate(near - rest, -np.inf),
        "prompts": len(set(groups)),
    }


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
