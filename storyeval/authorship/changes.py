"""Change-point detection: where a story's author seems to change."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import special

from storyeval.authorship.methods import StyleSvm
from storyeval.authorship.parts import AuthoredStory
from storyeval.authorship.result import (
    ChangePoint,
    Excerpt,
    LocatedChanges,
    LocatedPart,
    LocatedStory,
    LocatorAccuracy,
)
from storyeval.authorship.windows import CalibratedClassifier, Windows, viterbi, why_untrainable
from storyeval.core import InputError, Progress, Span
from storyeval.stats.arrays import Floats

NEAR_WORDS = 50
"""A change found within this many words of a hand-off counts as correct."""

_SWITCH_RATES = (1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3)


def locate_changes(
    unknown: Sequence[AuthoredStory],
    stories: Sequence[AuthoredStory],
    spliced: Sequence[AuthoredStory],
    held_out: frozenset[str],
    progress: Progress,
) -> LocatedChanges:
    """Learn the authors of `stories`, and find the change points in the `unknown` ones.

    The accuracy is that of a second model, which was trained without the `held_out` prompts.
    """
    windows = Windows(stories, StyleSvm(), progress)
    if len(windows.authors) < 2:
        raise InputError("The corpus has one author. Give one with two or more to learn from.")
    if reason := why_untrainable(stories, held_out):
        raise InputError(f"The authors cannot be learnt: {reason}. Give longer stories.")
    trial = ChangeLocator(windows.fit(held_out), windows.authors)
    tested = [each for each in (*stories, *spliced) if each.group in held_out]
    locator = ChangeLocator(windows.fit(frozenset()), windows.authors)
    return LocatedChanges(
        stories=tuple(map(locator.locate, unknown)),
        authors=tuple(windows.authors),
        record=_measure_accuracy(trial, tested, is_spliced=bool(spliced)),
    )


@dataclass(frozen=True)
class ChangeLocator:
    """Follows the likeliest author from window to window, with a hidden Markov model."""

    model: CalibratedClassifier
    authors: Sequence[str]

    def locate(self, story: AuthoredStory) -> LocatedStory:
        windows = story.windows
        log_probs = self._log_probs(story, windows)
        rate = max(_SWITCH_RATES, key=lambda rate: _log_likelihood(log_probs, rate))
        path, _ = viterbi(log_probs, np.log((1 - rate) * (len(self.authors) - 1) / rate))
        starts, authors, changes = [windows[0].start], [path[0]], []
        for (left, right), (old, new) in zip(pairwise(windows), pairwise(path), strict=True):
            if old != new:
                region = Span(max(left.start, starts[-1]), right.end)
                before, after = self._split_point(story, region, old, new)
                changes.append(
                    ChangePoint(
                        offset=after.start,
                        from_author=self.authors[old],
                        to_author=self.authors[new],
                        before=Excerpt.of(story.story.text, before),
                        after=Excerpt.of(story.story.text, after),
                    )
                )
                starts.append(after.start)
                authors.append(new)
        spans = [Span(*edges) for edges in pairwise([*starts, windows[-1].end])]
        parts = tuple(
            LocatedPart(
                start=s.start, end=s.end, words=story.word_count(s), resembles=self.authors[a]
            )
            for s, a in zip(spans, authors, strict=True)
        )
        return LocatedStory(id=story.story.id, parts=parts, changes=tuple(changes))

    def _log_probs(self, story: AuthoredStory, spans: Sequence[Span]) -> Floats:
        return self.model.log_probs(StyleSvm().vectors([story.one_line(span) for span in spans]))

    def _split_point(
        self, story: AuthoredStory, region: Span, old: int, new: int
    ) -> tuple[Span, Span]:
        """The two sentences between which the old author's lead is greatest."""
        sentences = [each for each in story.all_sentences if each.overlaps(region)]
        log_probs = self._log_probs(story, sentences)
        weights = np.sqrt([story.word_count(sentence) for sentence in sentences])
        last = int(np.cumsum((log_probs[:, old] - log_probs[:, new]) * weights)[:-1].argmax())
        return sentences[last], sentences[last + 1]


def _log_likelihood(log_probs: Floats, rate: float) -> float:
    """The forward algorithm, for an author who changes with probability `rate` a window."""
    others = log_probs.shape[1] - 1
    belief, total = np.full(others + 1, 1 / (others + 1)), 0.0
    for row in log_probs:
        joint = np.log(belief) + row
        total += (evidence := float(special.logsumexp(joint)))
        belief = np.exp(joint - evidence)
        belief = (1 - rate) * belief + rate * (1 - belief) / others
    return total


def _measure_accuracy(
    locator: ChangeLocator, stories: Sequence[AuthoredStory], *, is_spliced: bool
) -> LocatorAccuracy:
    right = found = actual = false_alarms = words_alone = 0
    for story in stories:
        changes = [story.word_at(each.offset) for each in locator.locate(story).changes]
        if story.author_count == 1:
            false_alarms += len(changes)
            words_alone += story.word_at(len(story.prose))
            continue
        handoffs = [story.word_at(part.span.start) for part in story.parts[1:]]
        found, actual = found + len(changes), actual + len(handoffs)
        for handoff in handoffs:
            if near := [change for change in changes if abs(change - handoff) <= NEAR_WORDS]:
                changes.remove(near[0])
                right += 1
    return LocatorAccuracy(
        handoffs=actual,
        precision=right / found if found else None,
        recall=right / actual if actual else None,
        near_words=NEAR_WORDS,
        single_author_words=words_alone,
        false_per_10k_words=10_000 * false_alarms / words_alone if words_alone else None,
        spliced=is_spliced,
    )
