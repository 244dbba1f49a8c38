"""Whether a story is cut off, as when the model that wrote it ran out of tokens."""

import regex

from storyeval.core import Span
from storyeval.core.formatting import one_line
from storyeval.metrics.metric import Located, Metric, Value
from storyeval.metrics.sample import Sample
from storyeval.text.lines import line_spans
from storyeval.text.sentences import ABBREVIATIONS
from storyeval.text.typography import straighten

_TAIL_CHARACTERS = 120

# Emphasis, rules, emoji and end-of-text tokens may follow the last sentence.
_TRAILING_MARKUP = regex.compile(
    r"(?r)(?:[\s*_#~`=\p{So}\p{Sk}\p{Cf}\ufe0f]|-{3,}|</\w{1,12}>|<\|\w{1,20}\|>)*+"
)
_FULL_STOP = regex.compile(
    r"""\p{Sentence_Terminal}[\s*_"'»」』)\]]*$|[\w—–-][*_]*["»」)\]]$|[—–-]'$"""
)
_SIGN_OFF = regex.compile(
    r"(?:^|[.!?])\W*(?:(?:the )?end(?: of [\w ]{1,30})?|fin|finis|to be continued"
    r"|word count\W+[\d,]+(?: words)?)\W*$",
    regex.IGNORECASE,
)
_OPEN_QUOTE = regex.compile(r'(?<!\S)["“”„«]\w[^"“”„«»]*$')
_LAST_ABBREVIATION = regex.compile(r"\b(\p{Lu}\p{Ll}+)\.$")
_MAY_END_A_SENTENCE = frozenset({"jr", "sr", "st"})


def cut_off(sample: Sample) -> Value:
    """1, with the last words, if the text ends inside a sentence or a quotation; else 0."""
    end = _TRAILING_MARKUP.match(sample.text).start()
    start = max(0, end - _TAIL_CHARACTERS)
    tail = sample.text[start:end]
    if (_ends_sentence(tail) and not _leaves_quote_open(sample, end)) or _signs_off(sample, end):
        return 0
    first_space = regex.search(r"\s+", tail) if start else None
    return Located(1, (Span(start + (first_space.end() if first_space else 0), end),))


def _ends_sentence(tail: str) -> bool:
    tail = straighten(tail)
    title = _LAST_ABBREVIATION.search(tail)
    if title and title[1].lower() in ABBREVIATIONS - _MAY_END_A_SENTENCE:
        return False
    return bool(_FULL_STOP.search(tail))


def _leaves_quote_open(sample: Sample, end: int) -> bool:
    return bool(_OPEN_QUOTE.search(sample.text, _last_start(sample.paragraphs, end), end))


def _signs_off(sample: Sample, end: int) -> bool:
    """By the line as written: a wrap may leave "the end" of a cut sentence on a line of its own."""
    start = max(_last_start(line_spans(sample.text), end), end - _TAIL_CHARACTERS)
    return bool(_SIGN_OFF.search(one_line(straighten(sample.text[start:end]))))


def _last_start(spans: list[Span], end: int) -> int:
    return max((span.start for span in spans if span.start < end), default=0)


METRICS = (
    Metric(
        "cut_off",
        "1 if the text stops inside a sentence or a quotation",
        cut_off,
        "lower",
        is_binary=True,
    ),
)
