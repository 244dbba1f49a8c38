"""The probability that each known author wrote each short window of a story."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from storyeval.authorship.evaluation import in_prompts, make_folds
from storyeval.authorship.methods import Classifier, Matrix, Scorer
from storyeval.authorship.parts import WINDOW_WORDS, AuthoredStory
from storyeval.core import Progress
from storyeval.stats.arrays import Bools, Floats, Ints

FoldScorers = Sequence[tuple[frozenset[str], Scorer]]
"""Each fold's prompts, with a scorer that was trained without them."""

_INNER_FOLDS = 3
_MIXED = -1
_SCALE_BOUNDS = (0.01, 20.0)


@dataclass(frozen=True)
class CalibratedClassifier:
    """A classifier fitted without some prompts, with scores calibrated as probabilities."""

    scale: float
    outer: Scorer
    inner: FoldScorers

    def log_probs(self, matrix: Matrix) -> Floats:
        """Log-probabilities of each author, for text that is new to it."""
        return _log_softmax(self.outer(matrix), self.scale)

    def out_of_fold_log_probs(self, matrix: Matrix, stories: Sequence[AuthoredStory]) -> Floats:
        """The same for any rows, each from a scorer that was not trained on its story's prompt."""
        scores = _out_of_fold_scores(self.outer, self.inner, matrix, stories)
        return _log_softmax(scores, self.scale)


def why_untrainable(stories: Sequence[AuthoredStory], held_out: frozenset[str]) -> str | None:
    """Why no model can be fitted without these prompts, if none can."""
    trained = (story for story in stories if story.group not in held_out)
    pure = {(s.group, author) for s in trained for w in s.windows if (author := s.author_of(w))}
    if len({prompt for prompt, _ in pure}) < 2 or len({author for _, author in pure}) < 2:
        return f"too few stretches of about {WINDOW_WORDS} words are each by one author"
    return None


class Windows:
    """One method's features for every window of some stories."""

    def __init__(
        self, stories: Sequence[AuthoredStory], method: Classifier, progress: Progress
    ) -> None:
        self._method = method
        self.authors = sorted({part.author for story in stories for part in story.parts})
        windows = [(story, span) for story in stories for span in story.windows]
        texts = [story.one_line(span) for story, span in windows]
        self.matrix = method.vectors(texts, progress, "windows")
        self.stories = [story for story, _ in windows]
        self.starts = np.cumsum([len(story.windows) for story in stories])[:-1]
        codes: dict[str | None, int] = {author: code for code, author in enumerate(self.authors)}
        self._labels = np.array([codes.get(story.author_of(s), _MIXED) for story, s in windows])
        self._names, self._prompts = np.unique([s.group for s, _ in windows], return_inverse=True)

    def fit(self, held_out: frozenset[str]) -> CalibratedClassifier:
        usable = (self._labels != _MIXED) & ~in_prompts(self.stories, held_out)
        folds = make_folds(list(self._names[np.unique(self._prompts[usable])]), _INNER_FOLDS)
        inner = [(f, self._fit_scorer(usable & ~in_prompts(self.stories, f))) for f in folds]
        outer = self._fit_scorer(usable)
        scores = _out_of_fold_scores(outer, inner, self.matrix, self.stories)
        return CalibratedClassifier(_fit_scale(scores[usable], self._labels[usable]), outer, inner)

    def _fit_scorer(self, chosen: Bools) -> Scorer:
        rows, known = self.matrix[chosen], len(self.authors)
        return self._method.fit(rows, self._labels[chosen], self._prompts[chosen], known)


def _out_of_fold_scores(
    outer: Scorer, inner: FoldScorers, matrix: Matrix, stories: Sequence[AuthoredStory]
) -> Floats:
    scores = outer(matrix)
    for fold, scorer in inner:
        chosen = in_prompts(stories, fold)
        scores[chosen] = scorer(matrix[chosen])
    return scores


def _log_softmax(scores: Floats, scale: float) -> Floats:
    log_probs: Floats = special.log_softmax(scale * scores, axis=1)
    return log_probs


def _fit_scale(scores: Floats, truth: Ints) -> float:
    """The factor that makes the true authors likeliest (temperature scaling)."""

    def log_loss(scale: float) -> float:
        return -float(_log_softmax(scores, scale)[np.arange(len(truth)), truth].sum())

    return float(optimize.minimize_scalar(log_loss, bounds=_SCALE_BOUNDS, method="bounded").x)


def viterbi(log_probs: Floats, penalty: float) -> tuple[list[int], float]:
    """The likeliest author of each window when every change costs `penalty`, and its score."""
    totals, came_from = log_probs[0], []
    for row in log_probs[1:]:
        switched = totals.max() - penalty
        came_from.append(np.where(totals >= switched, np.arange(len(row)), totals.argmax()))
        totals = np.maximum(totals, switched) + row
    path = [int(totals.argmax())]
    for previous in reversed(came_from):
        path.append(int(previous[path[-1]]))
    return path[::-1], float(totals.max())
