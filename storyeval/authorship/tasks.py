"""CollabStory's four tasks: detection, count, verification and attribution."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy import special

from storyeval.authorship.evaluation import (
    Examples,
    Folds,
    in_prompts,
    length_baseline,
    resampling_units,
    score_method,
)
from storyeval.authorship.methods import Classifier, logistic_regression
from storyeval.authorship.options import AuthorshipOptions
from storyeval.authorship.parts import AuthoredStory, Boundary
from storyeval.authorship.result import ScoredTask, TaskResult, UnscoredTask
from storyeval.authorship.windows import Windows, viterbi, why_untrainable
from storyeval.core import Context
from storyeval.stats.arrays import Floats, Ints

_SWITCH_PENALTIES = (1.0, 2.0, 4.0, 8.0)


@dataclass(frozen=True)
class TaskRunner:
    methods: Sequence[Classifier]
    folds: Folds
    options: AuthorshipOptions
    context: Context

    def run(
        self, stories: Sequence[AuthoredStory], spliced: Sequence[AuthoredStory]
    ) -> list[TaskResult]:
        """Attribution is scored on both. The other tasks use the spliced stories, if any."""
        names, is_spliced = self.options.tasks_to_run, bool(spliced)
        others = [name for name in names if name != "attribution"]
        results: list[TaskResult] = []
        if others and (spliced or any(story.author_count > 1 for story in stories)):
            results += self._comparisons(spliced or stories, others, is_spliced=is_spliced)
            if spliced and "attribution" in names:
                results.append(self._attribution(spliced, is_spliced=True))
        else:
            reason = "no story has two authors, and no prompt has stories by two to splice"
            results += [UnscoredTask(task=n, spliced=is_spliced, reason=reason) for n in others]
        if "attribution" in names:
            results.append(self._attribution(stories, is_spliced=False))
        return results

    def _attribution(self, stories: Sequence[AuthoredStory], *, is_spliced: bool) -> TaskResult:
        passages = [(s, part) for s in stories for part in s.passages(self.options.passage_words)]
        examples = Examples.of(
            [story for story, _ in passages],
            [part.author for _, part in passages],
            [[story.word_count(part.span)] for story, part in passages],
        )
        if reason := self._why_unscorable(examples):
            return UnscoredTask(task="attribution", spliced=is_spliced, reason=reason)
        texts = [part.span.of(story.prose).strip() for story, part in passages]
        prompts = np.unique([story.group for story in examples.stories], return_inverse=True)[1]
        predictions = {method.name: examples.blank() for method in self.methods}
        for method in self.methods:
            rows = method.vectors(texts, self.context.progress, "passages")
            for fold in self.folds:
                test, known = in_prompts(examples.stories, fold), len(examples.classes)
                score = method.fit(rows[~test], examples.labels[~test], prompts[~test], known)
                predictions[method.name][test] = score(rows[test]).argmax(axis=1)
        return self._score("attribution", examples, predictions, is_spliced=is_spliced)

    def _comparisons(
        self, stories: Sequence[AuthoredStory], names: Sequence[str], *, is_spliced: bool
    ) -> list[TaskResult]:
        """Detection, count and verification, which share one fit of each method on windows."""
        boundaries = list(self._boundaries(stories))
        tasks = {name: _examples(name, stories, boundaries) for name in names}
        mixed = next(filter(None, (why_untrainable(stories, fold) for fold in self.folds)), None)
        reasons = {
            name: self._why_unscorable(examples) or mixed for name, examples in tasks.items()
        }
        possible = {name: examples for name, examples in tasks.items() if not reasons[name]}
        predictions = {n: {m.name: e.blank() for m in self.methods} for n, e in possible.items()}
        for method in self.methods if possible else ():
            asked = boundaries if "verification" in possible else []
            for fold, of_stories, of_boundaries in self._features(method, stories, asked):
                for name, examples in possible.items():
                    test = in_prompts(examples.stories, fold)
                    features = of_boundaries if name == "verification" else of_stories
                    if test.any():
                        model = logistic_regression().fit(features[~test], examples.labels[~test])
                        predictions[name][method.name][test] = model.predict(features[test])
        return [
            UnscoredTask(task=name, spliced=is_spliced, reason=reason)
            if reason
            else self._score(name, tasks[name], predictions[name], is_spliced=is_spliced)
            for name, reason in reasons.items()
        ]

    def _boundaries(
        self, stories: Sequence[AuthoredStory]
    ) -> Iterator[tuple[AuthoredStory, Boundary]]:
        """Every segment boundary, plus places inside parts if too few keep their author."""
        words = self.options.context_words
        by_story = [(story, story.segment_boundaries(words)) for story in stories]
        changes = [each.is_handoff for _, found in by_story for each in found]
        lacks_controls = sum(changes) > 0.75 * len(changes)
        for story, found in by_story:
            wanted = sum(1 if each.is_handoff else -1 for each in found)
            if lacks_controls and wanted > 0:
                found += story.inner_boundaries(words, wanted, self.context.seed)
            yield from ((story, boundary) for boundary in found)

    def _features(
        self,
        method: Classifier,
        stories: Sequence[AuthoredStory],
        boundaries: Sequence[tuple[AuthoredStory, Boundary]],
    ) -> Iterator[tuple[frozenset[str], Floats, Floats]]:
        """Each fold, with the features of every story and of every boundary."""
        windows = Windows(stories, method, self.context.progress)
        sides = [(s, span) for s, each in boundaries for span in (each.before, each.after)]
        texts = [story.one_line(span) for story, span in sides]
        matrix = method.vectors(texts, self.context.progress, "boundaries") if texts else None
        for fold in self.folds:
            model = windows.fit(fold)
            log_probs = model.out_of_fold_log_probs(windows.matrix, windows.stories)
            of_stories = [_story_features(each) for each in np.split(log_probs, windows.starts)]
            of_boundaries = np.empty(0)
            if texts:
                log_probs = model.out_of_fold_log_probs(matrix, [story for story, _ in sides])
                of_boundaries = _boundary_features(log_probs[::2], log_probs[1::2])
            yield fold, np.array(of_stories), of_boundaries

    def _why_unscorable(self, examples: Examples) -> str | None:
        if len(examples.classes) < 2:
            return "every example has the same answer" if examples.classes else "it has no examples"
        tests = [in_prompts(examples.stories, fold) for fold in self.folds]
        if len(np.unique(examples.labels[np.any(tests, axis=0)])) < 2:
            return "the test prompts do not have examples of two answers"
        for test in tests:
            prompts = {story.group for story in compress(examples.stories, ~test)}
            if len(prompts) < 2 or len(np.unique(examples.labels[~test])) < 2:
                return "too few of the training prompts have examples"
        return None

    def _score(
        self, name: str, examples: Examples, predictions: dict[str, Ints], *, is_spliced: bool
    ) -> ScoredTask:
        tested = in_prompts(examples.stories, frozenset().union(*self.folds))
        truth, classes = examples.labels[tested], len(examples.classes)
        unit, units = resampling_units(list(compress(examples.stories, tested)))
        methods = predictions | {"length": length_baseline(examples, self.folds)}
        return ScoredTask(
            task=name,
            spliced=is_spliced,
            methods=tuple(
                score_method(method, truth, predicted[tested], units, classes, self.context.seed)
                for method, predicted in methods.items()
            ),
            n=len(truth),
            classes=tuple(examples.classes),
            # Guessing each class as often as it occurs gives each an F1 equal to its share.
            chance=1 / len(np.unique(truth)),
            resampled=unit,
            units=len(set(units)),
        )


def _examples(
    name: str,
    stories: Sequence[AuthoredStory],
    boundaries: Sequence[tuple[AuthoredStory, Boundary]],
) -> Examples:
    if name == "verification":
        answers = ["different" if at.is_handoff else "same" for _, at in boundaries]
        lengths = [[s.word_count(at.before), s.word_count(at.after)] for s, at in boundaries]
        return Examples.of([story for story, _ in boundaries], answers, lengths)
    counts = [story.author_count for story in stories]
    labels = counts if name == "count" else ["one" if n == 1 else "several" for n in counts]
    return Examples.of(stories, labels, [[s.word_at(len(s.prose))] for s in stories])


def _story_features(log_probs: Floats) -> list[float]:
    """For several switching penalties: how many authors fit best, and their gain over one."""
    alone, features = log_probs.sum(axis=0).max(), []
    for penalty in _SWITCH_PENALTIES:
        path, score = viterbi(log_probs, penalty)
        features += [len(set(path)), np.sqrt(max(score - alone, 0) / len(log_probs))]
    return features


def _boundary_features(before: Floats, after: Floats) -> Floats:
    same = special.logsumexp(before + after, axis=1)
    overlap = np.exp((before + after) / 2).sum(axis=1)
    return np.column_stack([same, overlap, before.max(axis=1) + after.max(axis=1)])
