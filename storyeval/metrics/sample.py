"""One story, analysed once for all the metrics and only as far as they ask."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from storyeval.core import Span, Story
from storyeval.text import ngrams
from storyeval.text.paragraphs import paragraph_spans
from storyeval.text.sentences import sentence_spans
from storyeval.text.words import WORD, normalise, word_spans, words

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
    def words(self) -> list[str]:
        return words(self.text)

    @cached_property
    def hashes(self) -> ngrams.Hashes:
        return ngrams.hash_words(self.words)

    @cached_property
    def trigrams(self) -> ngrams.Hashes:
        return ngrams.trigrams(self.hashes)

    @cached_property
    def distinct_trigrams(self) -> ngrams.Hashes:
        return ngrams.distinct(self.trigrams)

    @cached_property
    def prompt_trigrams(self) -> ngrams.Hashes:
        return ngrams.trigrams(ngrams.hash_words(words(self.story.prompt or "")))

    @cached_property
    def paragraphs(self) -> list[Span]:
        return paragraph_spans(self.text)

    @cached_property
    def sentences(self) -> list[Span]:
        return sentence_spans(self.text, self.paragraphs)

    @cached_property
    def openers(self) -> list[str]:
        """Each sentence's first word, without an ending such as 'll."""
        firsts = (WORD.search(self.text, each.start, each.end) for each in self.sentences)
        return [normalise(first[0]).partition("'")[0] for first in firsts if first]

    @cached_property
    def located(self) -> tuple[list[Span], ngrams.Hashes]:
        """Each word's place in the text, and its hash."""
        spans = word_spans(self.text)
        if len(spans) == len(self.words):
            return spans, self.hashes
        # Normalising can split a word, as it does ½, and the two lists must line up.
        return spans, ngrams.hash_words([normalise(span.of(self.text)) for span in spans])
