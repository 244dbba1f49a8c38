"""Sentences by rule, so that counts need no model and never change with one."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from storyeval.core import Span
from storyeval.text.paragraphs import paragraph_spans

ABBREVIATIONS = frozenset(
    {"mr", "mrs", "ms", "mx", "dr", "prof", "st", "mt", "jr", "sr", "rev", "fr", "hon", "messrs"}
    | {"capt", "cpt", "col", "gen", "lt", "maj", "sgt", "cpl", "pvt", "cmdr", "adm", "insp", "det"}
    | {"gov", "sen", "mme", "mlle", "vs", "e.g", "i.e", "a.m", "p.m"}
)


def _ending() -> re.Pattern[str]:
    # A look-behind has one width, so there is one for each length of abbreviation.
    by_length = groupby(sorted(ABBREVIATIONS, key=lambda word: (len(word), word)), key=len)
    abbreviation = "|".join(
        rf"(?<=(?<![\w.])(?i:{'|'.join(map(re.escape, group))})\.)" for _, group in by_length
    )
    # Starting only at the first of a run of stops keeps a long run from taking quadratic time.
    spaced = rf"""(?<![.!?…].)(?!(?:{abbreviation})\s)[.!?…]*+["'“”‘’»)\]*_]*+(?=\s)"""
    return re.compile(rf"[.!?…。！？](?:(?<=[。！？])[。！？]*+[”’」』]*+|{spaced})")


_ENDING = _ending()


def sentence_ends(text: str, paragraphs: Sequence[Span]) -> list[int]:
    """Every offset at which a sentence may end, in order. Some end nothing but punctuation."""
    stops = [match.end() for match in _ENDING.finditer(text)]
    return sorted(stops + [paragraph.end for paragraph in paragraphs])


def sentence_spans(text: str, paragraphs: Sequence[Span] | None = None) -> list[Span]:
    """A sentence ends with its paragraph, or at . ! ? and any closing marks before a space."""
    sentences = []
    for paragraph in paragraph_spans(text) if paragraphs is None else paragraphs:
        ends = [match.end() for match in _ENDING.finditer(text, paragraph.start, paragraph.end)]
        for start, end in pairwise([paragraph.start, *ends, paragraph.end]):
            piece = text[start:end]
            if any(map(str.isalnum, piece)):
                sentences.append(Span(end - len(piece.lstrip()), end))
    return sentences
