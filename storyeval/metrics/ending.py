"""Whether a story stops in mid-flow, as one does that ran out of tokens."""

import regex

from storyeval.core import Span
from storyeval.metrics.metric import Located, Metric, Value
from storyeval.metrics.sample import Sample
from storyeval.text.sentences import ABBREVIATIONS

_TAIL = 120
_CLOSING_MARKS = "\"'”’“»」』"

# Emphasis, rules, emoji and end-of-text tokens may follow the last sentence.
_TRIMMINGS = regex.compile(
    r"(?r)(?:[\s*_#~`=\p{So}\p{Sk}\p{Cf}\ufe0f]|-{3,}|</\w{1,12}>|<\|\w{1,20}\|>)*+"
)
_FULL_STOP = regex.compile(
    rf"[\p{{Sentence_Terminal}}…][\s*_{_CLOSING_MARKS})\]]*$|[\w—–-][*_]*[\"”»」)\]]$|[—–-]['’]$"
)
_SIGN_OFF = regex.compile(
    r"(?:^|[\n.!?])\W*(?:(?:the )?end(?: of [\w ]{1,30})?|fin|finis|to be continued"
    r"|word count\W+[\d,]+(?: words)?)\W*$",
    regex.IGNORECASE,
)
_OPEN_QUOTE = regex.compile(r'(?<!\S)["“„«]\w[^"“”„«»]*$')
_LAST_ABBREVIATION = regex.compile(r"\b(\p{Lu}\p{Ll}+)\.$")
_MAY_END_A_SENTENCE = frozenset({"jr", "sr", "st"})


def cut_off(sample: Sample) -> Value:
    """1, with the last words, if the text ends inside a sentence or a quotation; else 0."""
    end = _TRIMMINGS.match(sample.text).start()
    start = max(0, end - _TAIL)
    tail = sample.text[start:end]
    if _SIGN_OFF.search(tail) or (_ends_sentence(tail) and not _leaves_quote_open(sample, end)):
        return 0
    first_whole_word = start + tail.find(" ") + 1 if start else 0
    return Located(1, (Span(first_whole_word, end),))


def _ends_sentence(tail: str) -> bool:
    title = _LAST_ABBREVIATION.search(tail)
    if title and title[1].lower() in ABBREVIATIONS - _MAY_END_A_SENTENCE:
        return False
    return bool(_FULL_STOP.search(tail))


def _leaves_quote_open(sample: Sample, end: int) -> bool:
    start = max(paragraph.start for paragraph in sample.paragraphs if paragraph.start < end)
    return bool(_OPEN_QUOTE.search(sample.text, start, end))


METRICS = (
    Metric(
        "cut_off",
        "1 if the text stops inside a sentence or a quotation",
        cut_off,
        "lower",
        yes_or_no=True,
    ),
)
