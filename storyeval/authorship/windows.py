"""Reading stories window by window, for the odds that each author wrote each window."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from storyeval.authorship.evaluation import deal, within
from storyeval.authorship.methods import Classifier, Matrix, Scorer
from storyeval.authorship.parts import WINDOW_WORDS, Authored
from storyeval.core import Progress
from storyeval.stats.arrays import Bools, Floats, Ints

_INNER_FOLDS = 3
_MIXED = -1
_SHARPNESS = (0.01, 20.0)


@dataclass(frozen=True)
class WindowRows:
    """Vectors of stretches of text, and the story that each is from."""

    stories: Sequence[Authored]
    matrix: Matrix


@dataclass(frozen=True)
class Reader:
    """A method fitted without some prompts, whose scores have been turned into odds."""

    sharpness: float
    outer: Scorer
    inner: Sequence[tuple[frozenset[str], Scorer]]
    """For each lot of training prompts, a scorer that never saw it."""

    def odds(self, matrix: Matrix) -> Floats:
        """Log-probabilities of each author, for text that is new to it."""
        return _log_odds(self.outer(matrix), self.sharpness)

    def honest_odds(self, rows: WindowRows) -> Floats:
        """The same for any rows. What is learnt from these holds for new prompts too."""
        return _log_odds(_cross_scores(self.outer, self.inner, rows), self.sharpness)


def too_mixed(stories: Sequence[Authored], held_out: frozenset[str]) -> str | None:
    """Why no reader can be fitted without these prompts, if none can."""
    trained = (story for story in stories if story.group not in held_out)
    pure = {(s.group, author) for s in trained for w in s.windows if (author := s.author_of(w))}
    if len({prompt for prompt, _ in pure}) < 2 or len({author for _, author in pure}) < 2:
        return f"too few stretches of about {WINDOW_WORDS} words are each by one author"
    return None


class Windows:
    """Every window of some stories, as one method sees it."""

    def __init__(self, stories: Sequence[Authored], method: Classifier, progress: Progress) -> None:
        self._method = method
        self.authors = sorted({part.author for story in stories for part in story.parts})
        windows = [(story, span) for story in stories for span in story.windows]
        vectors = method.vectors([story.flat(span) for story, span in windows], progress, "windows")
        self.rows = WindowRows([story for story, _ in windows], vectors)
        self.starts = np.cumsum([len(story.windows) for story in stories])[:-1]
        codes: dict[str | None, int] = {author: code for code, author in enumerate(self.authors)}
        self._labels = np.array([codes.get(story.author_of(s), _MIXED) for story, s in windows])
        self._names, self._prompts = np.unique([s.group for s, _ in windows], return_inverse=True)

    def reader(self, held_out: frozenset[str]) -> Reader:
        usable = (self._labels != _MIXED) & ~within(self.rows.stories, held_out)
        lots = deal(list(self._names[np.unique(self._prompts[usable])]), _INNER_FOLDS)
        inner = [(lot, self._fit(usable & ~within(self.rows.stories, lot))) for lot in lots]
        outer = self._fit(usable)
        scores = _cross_scores(outer, inner, self.rows)
        return Reader(_calibrated(scores[usable], self._labels[usable]), outer, inner)

    def _fit(self, chosen: Bools) -> Scorer:
        rows, known = self.rows.matrix[chosen], len(self.authors)
        return self._method.fit(rows, self._labels[chosen], self._prompts[chosen], known)


def _cross_scores(
    outer: Scorer, inner: Sequence[tuple[frozenset[str], Scorer]], rows: WindowRows
) -> Floats:
    scores = outer(rows.matrix)
    for lot, scorer in inner:
        chosen = within(rows.stories, lot)
        scores[chosen] = scorer(rows.matrix[chosen])
    return scores


def _log_odds(scores: Floats, sharpness: float) -> Floats:
    odds: Floats = special.log_softmax(sharpness * scores, axis=1)
    return odds


def _calibrated(scores: Floats, truth: Ints) -> float:
    """The factor that makes the true authors likeliest (temperature scaling)."""

    def surprise(sharpness: float) -> float:
        return -float(_log_odds(scores, sharpness)[np.arange(len(truth)), truth].sum())

    return float(optimize.minimize_scalar(surprise, bounds=_SHARPNESS, method="bounded").x)


def best_path(odds: Floats, penalty: float) -> tuple[list[int], float]:
    """The likeliest author of each window when every change costs `penalty`, and its score."""
    totals, came_from = odds[0], []
    for row in odds[1:]:
        switched = totals.max() - penalty
        came_from.append(np.where(totals >= switched, np.arange(len(row)), totals.argmax()))
        totals = np.maximum(totals, switched) + row
    path = [int(totals.argmax())]
    for previous in reversed(came_from):
        path.append(int(previous[path[-1]]))
    return path[::-1], float(totals.max())
