"""Scores weighted by the probabilities of their tokens, as in G-Eval (Liu et al., 2023)."""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from storyeval.llm.messages import TokenOdds

_AROUND_AN_ANSWER = ' \n\t"{}[]:,.'


def score_of(answer: str) -> float:
    return float({"no": 0, "yes": 1}.get(answer, answer))


def can_weight(answers: Sequence[str]) -> bool:
    """Many tokenizers split 10 into 1 and 0, so its probability cannot be told from that of 1."""
    return all(len(answer) == 1 or answer.isalpha() for answer in answers)


def weighted_score(
    tokens: Sequence[TokenOdds], path: Sequence[str], stated: str, answers: Sequence[str]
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
