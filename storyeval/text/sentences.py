"""Sentences by rule, so that counts need no model and never change with one."""

import re
from collections.abc import Sequence

from storyeval.core import Span
from storyeval.text.paragraphs import paragraph_spans

ABBREVIATIONS = frozenset(
    {"mr", "mrs", "ms", "mx", "dr", "prof", "st", "mt", "jr", "sr", "rev", "fr", "hon", "messrs"}
    | {"capt", "cpt", "col", "gen", "lt", "maj", "sgt", "cpl", "pvt", "cmdr", "adm", "insp", "det"}
    | {"gov", "sen", "mme", "mlle", "vs", "e.g", "i.e", "a.m", "p.m"}
)

# The look-behind and possessive repeats keep a long run of dots from taking quadratic time.
_ENDING = re.compile(r"""(?<![.!?…])[.!?…]++["'”’“»)\]*_]*+(?=\s)|[。！？]++[”’」』]*+""")
_LAST_WORD = re.compile(r"(?<![\w.])[A-Za-z.]+$")
_LONGEST_ABBREVIATION = max(map(len, ABBREVIATIONS))


def sentence_spans(text: str, paragraphs: Sequence[Span] | None = None) -> list[Span]:
    """A sentence ends with its paragraph, or at . ! ? and any closing marks before a space."""
    sentences = []
    for paragraph in paragraph_spans(text) if paragraphs is None else paragraphs:
        endings = _ENDING.finditer(text, paragraph.start, paragraph.end)
        ends = [match.end() for match in endings if not _abbreviates(text, match)]
        start = paragraph.start
        for end in [*ends, paragraph.end]:
            piece = text[start:end]
            if any(map(str.isalnum, piece)):
                sentences.append(Span(end - len(piece.lstrip()), end))
            start = end
    return sentences


def _abbreviates(text: str, ending: re.Match[str]) -> bool:
    if ending[0] != ".":
        return False
    stop = ending.start()
    word = _LAST_WORD.search(text, max(0, stop - _LONGEST_ABBREVIATION), stop)
    return word is not None and word[0].lower() in ABBREVIATIONS
