"""Where a story's author seems to change."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import special

from storyeval.authorship.methods import StyleSvm
from storyeval.authorship.parts import Authored
from storyeval.authorship.windows import Reader, best_path
from storyeval.core import Span
from storyeval.stats.arrays import Floats

NEAR_WORDS = 50
"""A change found within this many words of a hand-off is that hand-off."""

_RATES = (1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3)


@dataclass(frozen=True)
class ChangeLocator:
    """Follows the likeliest author from window to window, with a hidden Markov model."""

    reader: Reader
    authors: Sequence[str]

    def locate(self, story: Authored) -> dict[str, Any]:
        windows = story.windows
        odds = self._odds(story, windows)
        rate = max(_RATES, key=lambda rate: _likelihood(odds, rate))
        path, _ = best_path(odds, np.log((1 - rate) * (len(self.authors) - 1) / rate))
        starts, authors, changes = [windows[0].start], [path[0]], []
        for (left, right), (old, new) in zip(pairwise(windows), pairwise(path), strict=True):
            if old != new:
                region = Span(max(left.start, starts[-1]), right.end)
                before, after = self._cut(story, region, old, new)
                sides = {"before": quoted(story, before), "after": quoted(story, after)}
                changes.append(
                    {"offset": after.start, "from": self.authors[old], "to": self.authors[new]}
                    | sides
                )
                starts.append(after.start)
                authors.append(new)
        spans = [Span(*edges) for edges in pairwise([*starts, windows[-1].end])]
        parts = [
            {"start": s.start, "end": s.end, "words": story.words(s), "resembles": self.authors[a]}
            for s, a in zip(spans, authors, strict=True)
        ]
        return {"id": story.story.id, "parts": parts, "changes": changes}

    def _odds(self, story: Authored, spans: Sequence[Span]) -> Floats:
        return self.reader.odds(StyleSvm().vectors([story.flat(span) for span in spans]))

    def _cut(self, story: Authored, region: Span, old: int, new: int) -> tuple[Span, Span]:
        """The two sentences between which the old author's lead is greatest."""
        sentences = [each for each in story.all_sentences if each.overlaps(region)]
        odds = self._odds(story, sentences)
        weights = np.sqrt([story.words(sentence) for sentence in sentences])
        last = int(np.cumsum((odds[:, old] - odds[:, new]) * weights)[:-1].argmax())
        return sentences[last], sentences[last + 1]


def _likelihood(odds: Floats, rate: float) -> float:
    """Of the story, if the author changes at this rate a window. Each story picks its own."""
    others = odds.shape[1] - 1
    belief, total = np.full(others + 1, 1 / (others + 1)), 0.0
    for row in odds:
        joint = np.log(belief) + row
        total += (evidence := float(special.logsumexp(joint)))
        belief = np.exp(joint - evidence)
        belief = (1 - rate) * belief + rate * (1 - belief) / others
    return total


def quoted(story: Authored, span: Span) -> dict[str, Any]:
    text = story.story.text
    return {"start": span.start, "end": span.end, "line": span.line(text), "quote": span.of(text)}


def track_record(locator: ChangeLocator, stories: Sequence[Authored]) -> dict[str, Any]:
    """How the locator does on stories whose authors are known, and that it has not seen."""
    right = found = actual = false_alarms = words_alone = 0
    for story in stories:
        changes = [story.word_at(each["offset"]) for each in locator.locate(story)["changes"]]
        if story.authors == 1:
            false_alarms += len(changes)
            words_alone += story.word_at(len(story.prose))
            continue
        handoffs = [story.word_at(part.span.start) for part in story.parts[1:]]
        found, actual = found + len(changes), actual + len(handoffs)
        for handoff in handoffs:
            if near := [change for change in changes if abs(change - handoff) <= NEAR_WORDS]:
                changes.remove(near[0])
                right += 1
    return {
        "handoffs": actual,
        "precision": right / found if found else None,
        "recall": right / actual if actual else None,
        "near_words": NEAR_WORDS,
        "single_author_words": words_alone,
        "false_per_10k_words": 10_000 * false_alarms / words_alone if words_alone else None,
    }
