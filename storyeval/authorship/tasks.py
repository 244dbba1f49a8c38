"""The four tasks. Each gives a document with its scores, or with the reason why it has none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from storyeval.authorship.evaluation import Examples, Folds, score_task, within
from storyeval.authorship.methods import Classifier
from storyeval.authorship.parts import CONTEXT_WORDS, PASSAGE_WORDS, Authored, Boundary
from storyeval.authorship.windows import WindowRows, Windows, best_path, too_mixed
from storyeval.core import Progress, Span, silent
from storyeval.stats.arrays import Bools, Floats, Ints

Document = dict[str, Any]

TASKS = {
    "detection": "One author or several?",
    "count": "How many authors?",
    "verification": "The same author across a boundary?",
    "attribution": "Who wrote this part?",
}

_UNITS = {
    "detection": "story",
    "count": "story",
    "verification": "boundary",
    "attribution": "passage",
}
_PENALTIES = (1.0, 2.0, 4.0, 8.0)


@dataclass(frozen=True)
class Experiment:
    methods: Sequence[Classifier]
    folds: Folds
    passage_words: int = PASSAGE_WORDS
    context_words: int = CONTEXT_WORDS
    seed: int = 0
    progress: Progress = silent

    def attribution(self, stories: Sequence[Authored]) -> Document:
        passages = [(s, part) for s in stories for part in s.passages(self.passage_words)]
        examples = Examples.of(
            [story for story, _ in passages],
            [part.author for _, part in passages],
            [[story.words(part.span)] for story, part in passages],
        )
        if reason := self._obstacle(examples):
            return unanswered("attribution", reason)
        texts = [part.span.of(story.prose).strip() for story, part in passages]
        prompts = np.unique([story.group for story in examples.stories], return_inverse=True)[1]
        guesses = {method.name: examples.blank() for method in self.methods}
        for method in self.methods:
            rows = method.vectors(texts, self.progress, "passages")
            for fold in self.folds:
                test, known = within(examples.stories, fold), len(examples.classes)
                score = method.fit(rows[~test], examples.labels[~test], prompts[~test], known)
                guesses[method.name][test] = score(rows[test]).argmax(axis=1)
        return self._scored("attribution", examples, guesses)

    def comparisons(self, stories: Sequence[Authored], names: Sequence[str]) -> list[Document]:
        """The tasks that set one stretch of a story against another. They share their fits."""
        boundaries = list(self._boundaries(stories))
        tasks = {name: _examples(name, stories, boundaries) for name in names}
        mixed = next(filter(None, (too_mixed(stories, fold) for fold in self.folds)), None)
        reasons = {name: self._obstacle(examples) or mixed for name, examples in tasks.items()}
        possible = {name: examples for name, examples in tasks.items() if not reasons[name]}
        guesses = {n: {m.name: e.blank() for m in self.methods} for n, e in possible.items()}
        for method in self.methods if possible else ():
            asked = boundaries if "verification" in possible else []
            for fold, of_stories, of_boundaries in self._evidence(method, stories, asked):
                for name, examples in possible.items():
                    test = within(examples.stories, fold)
                    evidence = of_boundaries if name == "verification" else of_stories
                    guesses[name][method.name][test] = _classify(evidence, examples.labels, test)
        return [
            unanswered(name, reason) if reason else self._scored(name, tasks[name], guesses[name])
            for name, reason in reasons.items()
        ]

    def _boundaries(self, stories: Sequence[Authored]) -> Iterator[tuple[Authored, Boundary]]:
        """Seams that keep their author are the fairest controls; else, places inside parts."""
        seams = [(story, story.seams(self.context_words)) for story in stories]
        changes = [seam.is_handoff for _, found in seams for seam in found]
        lacks_controls = sum(changes) > 0.75 * len(changes)
        for story, found in seams:
            wanted = sum(1 if seam.is_handoff else -1 for seam in found)
            if lacks_controls and wanted > 0:
                found += story.inner_boundaries(self.context_words, wanted, self.seed)
            yield from ((story, boundary) for boundary in found)

    def _evidence(
        self,
        method: Classifier,
        stories: Sequence[Authored],
        boundaries: Sequence[tuple[Authored, Boundary]],
    ) -> Iterator[tuple[frozenset[str], Floats, Floats]]:
        windows = Windows(stories, method, self.progress)
        sides = [(s, span) for s, each in boundaries for span in (each.before, each.after)]
        texts = [story.flat(span) for story, span in sides]
        matrix = method.vectors(texts, self.progress, "boundaries") if texts else None
        for fold in self.folds:
            reader = windows.reader(fold)
            each_story = np.split(reader.honest_odds(windows.rows), windows.starts)
            of_boundaries = np.empty(0)
            if texts:
                odds = reader.honest_odds(WindowRows([story for story, _ in sides], matrix))
                of_boundaries = _pair_evidence(odds[::2], odds[1::2])
            yield fold, np.array([_story_evidence(odds) for odds in each_story]), of_boundaries

    def _obstacle(self, examples: Examples) -> str | None:
        if len(examples.classes) < 2:
            return "every example has the same answer" if examples.classes else "it has no examples"
        tests = [within(examples.stories, fold) for fold in self.folds]
        if len(np.unique(examples.labels[np.any(tests, axis=0)])) < 2:
            return "the test prompts do not have examples of two answers"
        for test in tests:
            prompts = {
                s.group for s, is_test in zip(examples.stories, test, strict=True) if not is_test
            }
            if len(prompts) < 2 or len(np.unique(examples.labels[~test])) < 2:
                return "too few of the training prompts have examples"
        return None

    def _scored(self, name: str, examples: Examples, guesses: dict[str, Ints]) -> Document:
        return unanswered(name, None) | score_task(examples, guesses, self.folds, self.seed)


def unanswered(name: str, reason: str | None) -> Document:
    about = {"task": name, "question": TASKS[name], "unit": _UNITS[name]}
    return about | {"reason": reason, "methods": []}


def _examples(
    name: str, stories: Sequence[Authored], boundaries: Sequence[tuple[Authored, Boundary]]
) -> Examples:
    if name == "verification":
        return Examples.of(
            [story for story, _ in boundaries],
            ["different" if each.is_handoff else "same" for _, each in boundaries],
            [[story.words(each.before), story.words(each.after)] for story, each in boundaries],
        )
    counts = [story.authors for story in stories]
    labels = counts if name == "count" else ["one" if n == 1 else "several" for n in counts]
    return Examples.of(stories, labels, [[s.words(Span(0, len(s.prose)))] for s in stories])


def _story_evidence(odds: Floats) -> list[float]:
    """At several costs of a change: how many authors fit best, and how much better than one."""
    alone, evidence = odds.sum(axis=0).max(), []
    for penalty in _PENALTIES:
        path, score = best_path(odds, penalty)
        evidence += [len(set(path)), np.sqrt(max(score - alone, 0) / len(odds))]
    return evidence


def _pair_evidence(before: Floats, after: Floats) -> Floats:
    same = special.logsumexp(before + after, axis=1)
    overlap = np.exp((before + after) / 2).sum(axis=1)
    return np.column_stack([same, overlap, before.max(axis=1) + after.max(axis=1)])


def _classify(evidence: Floats, labels: Ints, test: Bools) -> Ints:
    if not test.any():
        return labels[:0]
    classifier = LogisticRegression(class_weight="balanced", max_iter=500)
    model = make_pipeline(StandardScaler(), classifier).fit(evidence[~test], labels[~test])
    guesses: Ints = model.predict(evidence[test])
    return guesses
