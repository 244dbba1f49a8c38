"""Rating stories on a rubric, alone or side by side.

Scores weighted by the probabilities of their tokens, as in G-Eval (Liu et al., 2023).
"""

import json
import math
import random
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations
from statistics import fmean

from storyeval.judges.passages import Passage, Subject
from storyeval.judges.questions import LABELS, Question
from storyeval.judges.rows import (
    Row,
    Rows,
    coverage,
    evidence_in,
    joined_reasons,
    rating_row,
    vote_row,
)
from storyeval.judges.tasks import JudgeTask
from storyeval.judges.verdicts import JudgeVerdict, read_side_by_side, read_verdicts
from storyeval.llm import Reply
from storyeval.llm.messages import TokenProbabilities

_AROUND_AN_ANSWER = ' \n\t"{}[]:,.'


def score_of(answer: str) -> float:
    return float({"no": 0, "yes": 1}.get(answer, answer))


def can_weight(answers: Sequence[str]) -> bool:
    """Many tokenizers split 10 into 1 and 0, so its probability cannot be told from that of 1."""
    return all(len(answer) == 1 or answer.isalpha() for answer in answers)


def weighted_score(
    tokens: Sequence[TokenProbabilities], path: Sequence[str], stated: str, answers: Sequence[str]
) -> float | None:
    """The expected score at the JSON key that `path` leads to, or None if it cannot be had."""
    text = "".join(token for token, _ in tokens)
    position = 0
    for depth, key in enumerate(path):
        pattern = rf'(?<!\\){re.escape(json.dumps(key, ensure_ascii=False))}\s*:\s*"?'
        matches = list(re.compile(pattern, re.IGNORECASE).finditer(text, position))
        if not matches:
            return None
        # The outermost key's last use is in the final answer, after any thinking and drafts.
        position = matches[0 if depth else -1].end()
    index = bisect_right(list(accumulate(len(token) for token, _ in tokens)), position)
    if index == len(tokens) or not can_weight(answers) or _bare(tokens[index][0]) != stated:
        return None
    odds = [(_bare(token), math.exp(logprob)) for token, logprob in tokens[index][1].items()]
    odds = [(answer, chance) for answer, chance in odds if answer in answers]
    total = sum(chance for _, chance in odds)
    return sum(score_of(answer) * chance for answer, chance in odds) / total if total else None


def _bare(token: str) -> str:
    return token.strip(_AROUND_AN_ANSWER).casefold()


@dataclass(frozen=True, slots=True)
class Mark:
    """One criterion's score for one passage."""

    passage: Passage
    verdict: JudgeVerdict
    weighted: float | None


@dataclass(frozen=True, slots=True)
class RatingReply:
    marks: Sequence[dict[str, Mark]]
    """For each story shown, by criterion."""
    winner: str | None


@dataclass(frozen=True, slots=True)
class Rating(JudgeTask):
    weighted: bool = False

    def read(self, question: Question, reply: Reply) -> RatingReply:
        if question.is_side_by_side:
            stories, winner = read_side_by_side(reply.text, question)
        else:
            stories, winner = [read_verdicts(reply.text, question)], None
        marks: list[dict[str, Mark]] = [{} for _ in stories]
        for index, verdicts in enumerate(stories):
            for criterion in question.criteria:
                verdict, expected = verdicts[criterion.name], None
                if self.weighted:
                    label = [LABELS[index]] if question.is_side_by_side else []
                    path = [*label, criterion.name, question.answer_field]
                    answers = question.rubric.answers(criterion)
                    expected = weighted_score(reply.logprobs, path, verdict.answer, answers)
                marks[index][criterion.name] = Mark(question.passages[index], verdict, expected)
        return RatingReply(marks, winner)

    def rows(self, answers: Sequence[RatingReply]) -> Rows:
        ratings = [
            self._row(subject, name, [a.marks[index][name] for a in answers if name in a.marks[0]])
            for index, subject in enumerate(self.subjects)
            for name in self.criteria
        ]
        return Rows(ratings, list(self._votes(answers)))

    def _row(self, subject: Subject, criterion: str, marks: Sequence[Mark]) -> Row:
        expected = [mark.weighted for mark in marks if mark.weighted is not None]
        is_weighted = len(expected) == len(marks)
        scores = expected if is_weighted else [score_of(mark.verdict.answer) for mark in marks]
        passages = [mark.passage for mark in marks]
        # A story's parts count by their length; sampled chapters and sentences count alike.
        weights = [max(each.words, 1) if each.level == "story" else 1 for each in passages]
        row = rating_row(subject, criterion, round(fmean(scores, weights), 6))
        row["reason"] = joined_reasons([mark.verdict.reason for mark in marks])
        row["method"] = "weighted" if is_weighted else "stated"
        if self.questions[0].rubric.quotes:
            found = [evidence_in(m.passage, m.verdict.quote) for m in marks if m.verdict.quote]
            row["evidence"] = [each for each in found if each]
            row["quotes_not_found"] = found.count(None)
        return row | coverage(subject, passages)

    def _votes(self, answers: Sequence[RatingReply]) -> Iterator[Row]:
        """A named winner beats each of the others, who learn nothing about each other."""
        for number, (question, answer) in enumerate(zip(self.questions, answers, strict=True)):
            level = question.passages[0].level
            for left, right in combinations(range(len(self.subjects)), 2):
                sides = {LABELS[left]: "left", LABELS[right]: "right", "Same": "tie"}
                if answer.winner in sides:
                    pair = self.subjects[left], self.subjects[right]
                    row = vote_row(*pair, level, sides[answer.winner])
                    yield row | {"pair_id": f"{row['pair_id']}-{number}"}


def side_by_side_groups(subjects: Sequence[Subject], seed: int) -> list[tuple[Subject, ...]]:
    """One prompt's stories, shuffled, in groups of two or three."""
    shuffled = sorted(subjects, key=lambda subject: subject.story.id)
    random.Random(f"{seed}/{shuffled[0].story.prompt_id}").shuffle(shuffled)
    count = -(-len(shuffled) // len(LABELS))
    return [tuple(shuffled[start::count]) for start in range(count)]
