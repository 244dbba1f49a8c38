"""Rating stories on a rubric, alone or side by side.

Scores can be weighted by the probabilities of their tokens, as in G-Eval (Liu et al., 2023).
"""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, product
from statistics import fmean

from storyeval.judges.passages import JudgedPassage, Subject
from storyeval.judges.questions import LABELS, Question
from storyeval.judges.rows import (
    JudgeRows,
    RatingRow,
    VoteRow,
    Winner,
    add_coverage,
    find_quote,
    join_reasons,
    rating_row,
    vote_row,
)
from storyeval.judges.tasks import JudgeTask
from storyeval.judges.verdicts import JudgeVerdict, read_side_by_side, read_verdicts
from storyeval.llm import Reply
from storyeval.llm.messages import TokenProbabilities

_JSON_PUNCTUATION = ' \n\t"{}[]:,.'


def score_of(answer: str) -> float:
    return float({"no": 0, "partially": 0.5, "yes": 1}.get(answer, answer))


def can_weight(answers: Sequence[str]) -> bool:
    """Many tokenizers split 10 into 1 and 0, so its probability cannot be told from that of 1."""
    return all(len(answer) == 1 or answer in ("no", "yes") for answer in answers)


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
    if index == len(tokens) or not can_weight(answers) or _token_text(tokens[index][0]) != stated:
        return None
    odds = [(_token_text(token), math.exp(logprob)) for token, logprob in tokens[index][1].items()]
    odds = [(answer, chance) for answer, chance in odds if answer in answers]
    total = sum(chance for _, chance in odds)
    return sum(score_of(answer) * chance for answer, chance in odds) / total if total else None


def _token_text(token: str) -> str:
    return token.strip(_JSON_PUNCTUATION).casefold()


@dataclass(frozen=True, slots=True)
class PassageScore:
    """One criterion's score for one passage."""

    passage: JudgedPassage
    verdict: JudgeVerdict
    weighted: float | None


@dataclass(frozen=True, slots=True)
class RatingReply:
    scores: Sequence[dict[str, PassageScore]]
    """For each story shown, by criterion."""
    winner: str | None


@dataclass(frozen=True, slots=True)
class RatingTask(JudgeTask):
    weighted: bool = False

    def read(self, question: Question, reply: Reply) -> RatingReply:
        if question.is_side_by_side:
            stories, winner = read_side_by_side(reply.text, question)
        else:
            stories, winner = [read_verdicts(reply.text, question)], None
        scores: list[dict[str, PassageScore]] = [{} for _ in stories]
        for index, verdicts in enumerate(stories):
            for criterion in question.criteria:
                verdict, expected = verdicts[criterion.name], None
                if self.weighted:
                    label = [LABELS[index]] if question.is_side_by_side else []
                    path = [*label, criterion.name, question.answer_field]
                    answers = question.rubric.answers(criterion)
                    expected = weighted_score(reply.logprobs, path, verdict.answer, answers)
                passage = question.passages[index]
                scores[index][criterion.name] = PassageScore(passage, verdict, expected)
        return RatingReply(scores, winner)

    def rows(self, answers: Sequence[RatingReply]) -> JudgeRows:
        ratings = []
        for (index, subject), name in product(enumerate(self.subjects), self.criteria):
            scores = [each.scores[index][name] for each in answers if name in each.scores[index]]
            ratings.append(self._row(subject, name, scores))
        return JudgeRows(ratings, list(self._votes(answers)))

    def _row(self, subject: Subject, criterion: str, scores: Sequence[PassageScore]) -> RatingRow:
        expected = [score.weighted for score in scores if score.weighted is not None]
        is_weighted = len(expected) == len(scores)
        values = expected if is_weighted else [score_of(score.verdict.answer) for score in scores]
        passages = [score.passage for score in scores]
        # A story's parts count by their length; sampled chapters and sentences count alike.
        weights = [max(each.words, 1) if each.level == "story" else 1 for each in passages]
        row = rating_row(subject, criterion, round(fmean(values, weights), 6))
        row["reason"] = join_reasons([score.verdict.reason for score in scores])
        row["method"] = "weighted" if is_weighted else "stated"
        if self.questions[0].rubric.quotes:
            found = [find_quote(s.passage, s.verdict.quote) for s in scores if s.verdict.quote]
            row["evidence"] = [each for each in found if each]
            row["quotes_not_found"] = found.count(None)
        add_coverage(row, passages)
        return row

    def _votes(self, answers: Sequence[RatingReply]) -> Iterator[VoteRow]:
        """The winner of a group beats each other story. Two losers get no vote between them."""
        for number, (question, answer) in enumerate(zip(self.questions, answers, strict=True)):
            level = question.passages[0].level
            for left, right in combinations(range(len(self.subjects)), 2):
                sides: dict[str, Winner] = {
                    LABELS[left]: "left",
                    LABELS[right]: "right",
                    "Same": "tie",
                }
                if answer.winner in sides:
                    pair = self.subjects[left], self.subjects[right]
                    row = vote_row(*pair, level, sides[answer.winner])
                    row["pair_id"] += f"-{number}"
                    yield row
