"""One story, analysed once for all the metrics and only as far as they ask."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from storyeval.core import Span, Story
from storyeval.text import ngrams
from storyeval.text.lines import LINE_END
from storyeval.text.paragraphs import paragraph_spans
from storyeval.text.sentences import sentence_ends

T = TypeVar("T")


class Sample:
    def __init__(self, story: Story) -> None:
        self.story = story
        self.text = story.prose
        self._shared: dict[Callable[[Sample], Any], Any] = {}

    def once(self, analyse: Callable[["Sample"], T]) -> T:
        """The result of an analysis that several metrics need, computed for the first."""
        if analyse not in self._shared:
            self._shared[analyse] = analyse(self)
        result: T = self._shared[analyse]
        return result

    @cached_property
    def unpadded(self) -> str:
        """The text with one space or blank line for each skipped segment. Offsets do not hold."""
        if self.text == self.story.text:
            return self.text

        def close(gap: re.Match[str]) -> str:
            if self.story.text.startswith(gap[0], gap.start()):
                return gap[0]
            return "\n\n" if LINE_END.search(gap[0]) else " "

        return re.sub(r"\s{2,}", close, self.text).strip()

    @cached_property
    def hashes(self) -> ngrams.Hashes:
        """The normalised words."""
        return ngrams.word_hashes(self.text)

    @cached_property
    def trigrams(self) -> ngrams.Hashes:
        return ngrams.trigrams(self.hashes)

    @cached_property
    def distinct_trigrams(self) -> ngrams.Hashes:
        return ngrams.distinct(self.trigrams)

    @cached_property
    def prompt_hashes(self) -> ngrams.Hashes:
        return ngrams.word_hashes(self.story.prompt or "")

    @cached_property
    def prompt_trigrams(self) -> ngrams.Hashes:
        return ngrams.distinct(ngrams.trigrams(self.prompt_hashes))

    @cached_property
    def paragraphs(self) -> list[Span]:
        return paragraph_spans(self.text)

    @cached_property
    def written(self) -> ngrams.Words:
        """The words as they stand in the text."""
        return ngrams.find_words(self.text)

    @cached_property
    def written_hashes(self) -> ngrams.Hashes:
        if len(self.written) == len(self.hashes):
            return self.hashes
        # Normalising can split a word, as it does ½, and these must line up with `written`.
        return ngrams.hash_each(
            self.written.span(i).of(self.text) for i in range(len(self.written))
        )

    @cached_property
    def openers(self) -> ngrams.Offsets:
        """The index in `written` of each sentence's first word."""
        following = self.written.starts.searchsorted(
            [0, *sentence_ends(self.text, self.paragraphs)]
        )
        firsts: ngrams.Offsets = following[np.append(True, following[1:] != following[:-1])]
        return firsts[firsts < len(self.written)]

    @cached_property
    def sentence_of(self) -> ngrams.Offsets:
        """The index of each written word's sentence."""
        lengths = np.diff(self.openers, append=len(self.written))
        return np.repeat(np.arange(len(lengths)), lengths)
